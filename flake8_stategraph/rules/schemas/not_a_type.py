"""A schema is missing, is not a type, or is wrapped so that it loses its keys.

Anything but a class becomes one root value, or raises. That includes `Optional[State]`, `Annotated[State, "text"]`, a
`type` alias and a subscripted generic other than a pydantic model. `dict`, `list` and `Annotated[list, f]` are valid.

```diff
 class State(TypedDict):
     city: str

-StateGraph(State())
+StateGraph(State)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.graphs import BuilderErrorKind, Graph
from flake8_stategraph.model.schemas import NonSchemaKind
from flake8_stategraph.model.tables import ChannelTable, SchemaRole
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_UNHASHABLE_KINDS = {
    NonSchemaKind.DICT: "a dict",
    NonSchemaKind.COLLECTION: "a collection of values",
    NonSchemaKind.UNHASHABLE_INSTANCE: "an instance",
}
_KINDS_THAT_DENOTE_A_CLASS = (NonSchemaKind.STRING, NonSchemaKind.INSTANCE, NonSchemaKind.UNHASHABLE_INSTANCE)
_DESCRIPTIONS = {
    NonSchemaKind.HASHABLE_COLLECTION: " a collection of values,",
    NonSchemaKind.STRING: " a string,",
    NonSchemaKind.INSTANCE: " an instance,",
    NonSchemaKind.MODULE: " a module,",
    NonSchemaKind.FUNCTION: " a function,",
    NonSchemaKind.METHOD: " a method,",
    NonSchemaKind.PARTIAL: " a partial,",
}


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    for schema, role, site in table.uses:
        # A middleware's own definition is checked apart, and a caller of an imported factory may have mocked it.
        if table.is_agent and (role is SchemaRole.MIDDLEWARE or site.local_location != site.location):
            continue
        location, kind = site.location, schema.non_schema_kind
        subject = f"the {SchemaRole.INPUT if role is SchemaRole.NODE else role} schema {location.short_source}"
        remedy = "pass the class itself" if kind in _KINDS_THAT_DENOTE_A_CLASS else "pass a TypedDict class"
        if kind and kind in _UNHASHABLE_KINDS:
            message = f"{subject} is {_UNHASHABLE_KINDS[kind]}, so {table.factory} raises TypeError; {remedy}"
            yield Violation(message, location, site)
        elif kind:
            message = (
                f"{subject} is{_DESCRIPTIONS.get(kind, '')} not a state class, so the graph does not get its keys; "
                f"{remedy}"
            )
            yield Violation(message, location, site, FailureMode.RUN_ERROR)
        elif wrapped := schema.wrapped_class:
            name = wrapped.short_source.partition("[")[0]
            message = f"{subject} is taken as one single value, so its keys and reducers are lost; pass {name} itself"
            fix = (
                ReplaceExpression(f"Pass {name} itself", location, False, name) if location.contains(wrapped) else None
            )
            yield Violation(message, location, site, FailureMode.SILENT, fix=fix)


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for error in graph.errors:
        if error.kind is BuilderErrorKind.MISSING_SCHEMA:
            message = "StateGraph gets no state schema, so it raises TypeError; pass the state class first"
            yield Violation(message, error.site.location, error.site)


RULE = Rule(
    "SG201", "schema-not-a-type", __doc__, FailureMode.BUILD_ERROR, check_table=check_table, check_graph=check_graph
)
