"""A reducer changes the current value in place.

LangGraph applies a node's update once to show its router the new state, and once for good, so a mutating reducer
applies it twice. It also rewrites snapshots that were already streamed.

```diff
 def merge(current, update):
-    current.extend(update)
-    return current
+    return current + update

 class State(TypedDict):
     finds: Annotated[list[str], merge]

 builder = StateGraph(State).add_node("dig", lambda state: {"finds": ["coin"]}).add_edge(START, "dig")
 builder.add_conditional_edges("dig", lambda state: END)
 assert builder.compile().invoke({"finds": []}) == {"finds": ["coin"]}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.fields import Field
from flake8_stategraph.rules.fix_requests import ReplaceExpression
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_COPYING_OPERATORS = {
    "operator.iadd": "operator.add",
    "operator.iconcat": "operator.add",
    "operator.ior": "operator.or_",
}


def check_field(field: Field, analyses: Analyses) -> Iterator[Violation]:
    reducer = field.channel.active_reducer
    if not (reducer and reducer.is_valid and (mutation := reducer.mutation)) or reducer.returns_none:
        return
    message = (
        f"reducer {reducer.label!r} of {field.title} changes the current value in place, which applies an update "
        "twice before a router and rewrites streamed snapshots"
    )
    location = field.locate_part(reducer.location)
    if replacement := _COPYING_OPERATORS.get(reducer.qualified_name or ""):
        is_safe = analyses.fix_safety.can_replace_in_place_reducer(field, reducer)
        fix = ReplaceExpression(f"Use {replacement}", reducer.location, is_safe, f"{{{replacement}}}")
        yield Violation(f"{message}; use {replacement}", location, fix=fix)
    else:
        yield Violation(f"{message}; copy it first", location, related=(mutation, "changed here"))


RULE = Rule("SG107", "reducer-mutates", __doc__, FailureMode.SILENT, check_field=check_field)
