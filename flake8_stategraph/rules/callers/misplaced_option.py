"""A run option is inside `configurable`, where it has no effect.

`recursion_limit`, `max_concurrency` and `callbacks` are top-level keys of the config. There is no finding if the
caller, the graph or a module that they import may read the key from `configurable` itself.

```diff
 def repeat(state: MessagesState):
     return Command(update={"messages": ["again"]}, goto="repeat" if len(state["messages"]) < 5 else END)

 graph = StateGraph(MessagesState).add_node(repeat).add_edge(START, "repeat").compile().with_config(recursion_limit=3)
-graph.invoke({"messages": []}, {"configurable": {"recursion_limit": 10}})
+graph.invoke({"messages": []}, {"recursion_limit": 10})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.project.facts import Fact, FactKind
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

# The other options, such as `tags` and `run_id`, are also plausible as data that is only meant for traces.
_OPTIONS = ("recursion_limit", "max_concurrency", "callbacks")


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    if not invocation.is_run or not invocation.graphs:
        return
    config, paths = invocation.config, dict.fromkeys([invocation.location.path, invocation.creation_location.path])
    for name, location in config.configurable:
        if name in _OPTIONS and all(option.name != name for option in invocation.own_config.options):
            yield Violation(
                f"{name!r} is inside 'configurable', so it is ignored; move it to the top level of the config",
                location,
                invocation.site,
                refuted_by=tuple(Fact(FactKind.CONFIGURABLE_READ, path, name) for path in paths),
            )


RULE = Rule("SG705", "misplaced-run-option", __doc__, FailureMode.SILENT, check_invocation=check_invocation)
