"""A declared default is not applied.

A `TypedDict` or plain class has no defaults for LangGraph. In a dataclass or pydantic model, a reducer key starts at
`type()` instead of its default. Other defaults of a dataclass or model do apply, but nodes then read attributes, and
`create_agent` and `MessagesState` need a `TypedDict`. An empty or false default, such as `None` or `[]`, is reported
only if a subscript can read the key before anything writes it.

```diff
 class State(TypedDict):
     amount: int
-    currency: str = "EUR"
+    currency: str

 def bill(state: State):
-    print(state["amount"], state["currency"])
+    print(state["amount"], state.get("currency", "EUR"))

 StateGraph(State).add_node(bill).add_edge(START, "bill").compile().invoke({"amount": 12})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import MANAGED
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import Factory
from flake8_stategraph.project.facts import FactKind, create_fact
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.key_mentions import is_only_read_by_subscript


def check_schema(schema: Schema, analyses: Analyses) -> Iterator[Violation]:
    ignores_defaults = schema.is_typed_dict or (schema.is_dict and not _may_be_mixin(schema, analyses))
    for field in schema.fields.values() if ignores_defaults or schema.is_object else ():
        if (default := field.default) is None or field.channel.kind == MANAGED or field.is_class_variable:
            continue
        location = field.location if field.has_assigned_value else field.locate_part(default.location)
        reducer = field.channel.active_reducer
        key_type = reducer.value_type.builtin_type if reducer and reducer.value_type.is_instantiable else None
        if key_type:
            # An instance that is passed as input writes its defaults.
            cls = schema.cls if schema.is_object else None
            if default.is_empty is False and not (cls and cls.is_instantiated):
                yield Violation(
                    f"the default of {field.title} is lost, because a key with a reducer starts at {key_type()!r}; "
                    "remove it and pass the value in the input",
                    location,
                    refuted_by=(create_fact(FactKind.INSTANTIATED, cls.location),) if cls else (),
                )
        elif ignores_defaults and (field.channel.location is None or default.is_empty is False):
            if default.is_empty and not _is_read_before_written(schema, field.name, analyses):
                continue
            yield Violation(
                f"the default of {field.title} is never applied, because the state is a "
                f"{'TypedDict' if schema.is_typed_dict else 'plain class'}, so the key is missing until it is written; "
                f"remove it and pass the value in the input, or read it with .get({field.name!r}, default)",
                location,
            )


def _is_read_before_written(schema: Schema, key: str, analyses: Analyses) -> bool:
    for graph in analyses.get_graphs(schema):
        if analyses.get_missing_values(graph).is_read_before_written(key, analyses.runs.get_passed_keys(graph)):
            return True
    # The order in which an agent runs its hooks and tools is not modelled.
    agents = (table for table in analyses.get_tables(schema) if table.factory is not Factory.STATE_GRAPH)
    sources = {use.site.location.source for table in agents for use in table.uses if use.schema is schema}
    return any(is_only_read_by_subscript(source, key) for source in sources)


def _may_be_mixin(schema: Schema, analyses: Analyses) -> bool:
    """A plain class that no graph uses may only be a base of a model."""
    return not analyses.get_tables(schema) and (not schema.name.endswith("State") or analyses.is_base_class(schema))


RULE = Rule("SG207", "default-not-applied", __doc__, FailureMode.SILENT, check_schema=check_schema)
