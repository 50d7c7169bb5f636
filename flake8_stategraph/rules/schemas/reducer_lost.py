"""A reducer is lost to another declaration of its key.

A subclass that declares a key again replaces its whole annotation. Of several `TypedDict` bases the last wins.
`create_agent` lets each middleware's schema replace the earlier ones, and its own schema replace them all. A lambda
counts as equal to any earlier reducer. A subclass is not reported if a node returns the old value plus a new one, since
that node relies on replacement.

```diff
 class State(MessagesState):
-    messages: list[AnyMessage]
+    messages: Annotated[list[AnyMessage], add_messages]

 graph = StateGraph(State).add_node("reply", lambda state: {"messages": ["Hello"]}).add_edge(START, "reply").compile()
 assert len(graph.invoke({"messages": ["Hi"]})["messages"]) == 2
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import DELTA, PLAIN, REDUCED
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.model.tables import ChannelTable, RedeclarationKind
from flake8_stategraph.project.facts import FactKind, create_fact
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_CONSEQUENCE = "so each update replaces the value"


def check_schema(schema: Schema, analyses: Analyses) -> Iterator[Violation]:
    for inherited, replacement, subclass_name, subclass_location in schema.overrides:
        is_final = schema.fields[replacement.name] is replacement
        if not (
            is_final and _drops_reducer(inherited, replacement) and _determines_channel(schema, replacement, analyses)
        ):
            continue
        if replacement.location in analyses.project_facts.accumulated_fields:
            continue
        refuted_by = (create_fact(FactKind.ACCUMULATED, replacement.location),)
        related = (inherited.location, "the reducer is declared here")
        if subclass_location == replacement.owner_location:
            message = (
                f"{replacement.title} is declared again without the reducer of {inherited.title}, {_CONSEQUENCE}; "
                "repeat the reducer, or remove this line"
            )
            yield Violation(message, replacement.location, related=related, refuted_by=refuted_by)
        else:
            message = (
                f"in {subclass_name!r} the plain {replacement.title} overrides the reducer of {inherited.title}, "
                f"{_CONSEQUENCE}; swap the bases"
            )
            yield Violation(message, subclass_location, related=related, refuted_by=refuted_by)


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    for kind, first, second, use in table.redeclarations:
        kept, dropped = first.channel.reducer, second.channel.reducer
        if kind is RedeclarationKind.OVERRIDE and table.fields[first.name].location.is_in_stub:
            if _loses_to_library(first, final := table.fields[first.name]):
                message = (
                    f"{final.title} replaces {first.title} in the agent's state, so its reducer is not used; "
                    "declare it in the agent's own state_schema"
                )
                yield Violation(message, first.location, use.site)
            continue
        if kind is RedeclarationKind.OVERRIDE and table.fields[second.name] is second and _drops_reducer(first, second):
            message = (
                f"{second.title} replaces {first.title} and its reducer in the agent's state, {_CONSEQUENCE}; "
                "repeat the reducer, or remove this line"
            )
        elif kind is RedeclarationKind.LAMBDA and kept and dropped and kept.differs_from(dropped):
            message = (
                f"the reducer of {second.title} is dropped, because a lambda counts as equal to any reducer and "
                f"{first.title_with_location} comes first; give both the same function"
            )
        else:
            continue
        yield Violation(message, second.location, use.site, related=(first.location, "also declared here"))


def _drops_reducer(earlier: Field, later: Field) -> bool:
    # An explicit LastValue shows that the loss is intended.
    return later.channel.kind == PLAIN and not later.channel.is_explicit and earlier.channel.kind in (REDUCED, DELTA)


def _loses_to_library(field: Field, final: Field) -> bool:
    reducer = field.channel.active_reducer
    if reducer is None or field.location.is_in_stub or final.channel.kind == DELTA:
        return False
    final_reducer = final.channel.active_reducer
    return final.channel.kind == PLAIN or bool(
        final_reducer and final_reducer.is_add_messages and not reducer.is_add_messages
    )


def _determines_channel(schema: Schema, field: Field, analyses: Analyses) -> bool:
    """A plain key in a later schema of a graph leaves the earlier reducer in effect."""
    tables = [table for table in analyses.get_tables(schema) if table.fields]
    return not tables or any(table.fields.get(field.name) is field for table in tables)


RULE = Rule("SG208", "reducer-lost", __doc__, FailureMode.SILENT, check_schema=check_schema, check_table=check_table)
