"""A graph with a checkpointer writes a value that the default serializer rejects.

It takes built-in data, dataclasses, pydantic models, named tuples, enums and messages. It rejects an instance of a
plain class, a function, a coroutine, a data frame, a connection or a lock, also inside a list or dict. A key with an
`UntrackedValue` channel is not saved, and a saver with its own `serde` is not checked.

```diff
-class Failure:
-    def __init__(self, reason):
-        self.reason = reason
+@dataclass
+class Failure:
+    reason: str

 class State(TypedDict):
     failure: Failure

 builder = StateGraph(State).add_node("run", lambda state: {"failure": Failure("timeout")}).add_edge(START, "run")
 builder.compile(checkpointer=InMemorySaver()).invoke({}, {"configurable": {"thread_id": "1"}})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.channels import PLAIN, REDUCED
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.serialization import TYPE_TESTS
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

# A saver stores each write to these channels, before any reducer applies.
_SAVED_CHANNELS = (PLAIN, REDUCED, "AnyValue", "EphemeralValue", "LastValueAfterFinish", "Topic")


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    if not graph.compilation or not graph.compilation.persistence.serializes_each_write:
        return
    for node in graph.callable_nodes:
        writes = (write for update in node.updates if not update.incompleteness for write in update.writes)
        for write in writes:
            field = graph.table.fields.get(write.key)
            if field is None or field.channel.kind not in _SAVED_CHANNELS or field.channel.is_custom:
                continue
            type_name = write.find_unserializable_type(graph.build_condition)
            if type_name and (
                graph.build_condition.implies(write.condition) or not node.callable.may_reference(*TYPE_TESTS)
            ):
                yield Violation(
                    f"{node.title} writes a value of type {type_name!r} to {write.key!r}, which the checkpointer "
                    "cannot serialize, so the run raises TypeError; write plain data, a dataclass or a pydantic "
                    "model, or make the key an UntrackedValue",
                    write.value_location,
                    node.site,
                    related=(graph.compilation.site.location, "the graph gets its checkpointer here"),
                )


RULE = Rule(
    "SG607", "unserializable-value", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
