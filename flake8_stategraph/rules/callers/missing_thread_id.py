"""A graph with a checkpointer is called without a `thread_id`.

The checkpointer files each state under the `thread_id` of the config, which may also come from `with_config`. Only root
runs are checked, since a run inside a node or tool inherits the config of its parent.

```diff
 builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
 graph = builder.compile(checkpointer=InMemorySaver())
-graph.invoke({"messages": ["Hello"]})
+graph.invoke({"messages": ["Hello"]}, {"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.invocations import Invocation
from flake8_stategraph.model.run_settings import Presence
from flake8_stategraph.project.facts import Fact, FactKind
from flake8_stategraph.rules.messages import suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_invocation(invocation: Invocation, analyses: Analyses) -> Iterator[Violation]:
    if invocation.is_handled or not invocation.is_root or not invocation.config.lacks_key("thread_id"):
        return
    if invocation.checkpointer is not Presence.PRESENT:
        return
    keys, remedy = invocation.config.configurable, "pass {'configurable': {'thread_id': ...}} as its config"
    suggestions = (suggest_name(key.name, ["thread_id"], key.location, remedy) for key in keys)
    text, fix = next((suggestion for suggestion in suggestions if suggestion.fix), (remedy, None))
    error = "ValueError" if invocation.is_run and not keys else "KeyError"
    yield Violation(
        f"the graph has a checkpointer, but {invocation.method} gets no thread_id, so it raises {error}; {text}",
        invocation.location,
        fix=fix,
        refuted_by=(Fact(FactKind.ATTRIBUTE_ASSIGNED, invocation.creation_location.path, "checkpointer"),),
    )


RULE = Rule("SG603", "missing-thread-id", __doc__, FailureMode.RUN_ERROR, check_invocation=check_invocation)
