"""A reducer without `__name__` is in two schemas of a graph.

LangGraph reads the name when it compares the two. A partial, a callable object and `add_messages(format=...)` have
none. `create_agent` always makes several schemas.

```diff
 def keep(current, update, *, limit=5):
     return (current + update)[-limit:]

 class Recent(TypedDict):
-    searches: Annotated[list[str], partial(keep, limit=5)]
+    searches: Annotated[list[str], keep]

 class State(Recent):
     shopper: str

 StateGraph(State, output_schema=Recent)
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.model.tables import ChannelTable, Factory, RedeclarationKind, SchemaUse
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_table(table: ChannelTable, analyses: Analyses) -> Iterator[Violation]:
    for kind, first, second, use in table.redeclarations:
        if kind is RedeclarationKind.NAMELESS_REDUCER:
            yield _create_violation(table, first if _has_nameless_reducer(first) else second, use)
    for use in table.uses if table.factory is Factory.CREATE_AGENT else ():
        for field in use.schema.fields.values():
            if table.fields[field.name] is field and _has_nameless_reducer(field) and not field.is_private:
                yield _create_violation(table, field, use)


def _has_nameless_reducer(field: Field) -> bool:
    reducer = field.channel.active_reducer
    return reducer is not None and reducer.dunder_name is None


def _create_violation(table: ChannelTable, field: Field, use: SchemaUse) -> Violation:
    return Violation(
        f"the reducer of {field.title_with_location} has no __name__ and is in two schemas, so {table.factory} raises "
        "AttributeError; wrap it in a def",
        use.site.location,
        use.site,
        related=(field.location, "declared here"),
    )


RULE = Rule("SG210", "nameless-reducer", __doc__, FailureMode.BUILD_ERROR, check_table=check_table)
