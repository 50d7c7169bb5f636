"""The state is read or assigned in the wrong style.

A dataclass or pydantic state arrives as an object, and a `TypedDict` state as a dict. A `Send` payload arrives as it
was sent, whatever the target's annotation says.

```diff
 @dataclass
 class State:
     moisture: int

 def water(state: State):
-    return {"moisture": state["moisture"] + 10}
+    return {"moisture": state.moisture + 10}

 StateGraph(State).add_node(water).add_edge(START, "water").compile().invoke({"moisture": 20})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.inputs import InputStyle, StateInput
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.model.accesses import AccessStyle, Assignment, Read
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for consumer in analyses.get_inputs(graph).consumers:
        reads = [read for read in consumer.reads if consumer.rejects_read(read)]
        if consumer.callable.accesses.tests_type or any(read.is_handled for read in reads):
            continue
        assignments = [
            assignment
            for assignment in consumer.callable.accesses.assignments
            if consumer.rejects_assignment(assignment) and assignment.condition.intersects(graph.build_condition)
        ]
        for access in reads or assignments:
            yield Violation(
                f"{consumer.title} {_describe_problem(consumer.inputs[0], access)}", access.location, consumer.site
            )


def _describe_problem(state: StateInput, access: Read | Assignment) -> str:
    key, verb = access.key, "reads" if isinstance(access, Read) else "assigns"
    if state.style is InputStyle.DICT:
        return (
            f"{verb} {key!r} as an attribute, but {state.title} is a dict, so it raises AttributeError; write [{key!r}]"
        )
    if access.style is AccessStyle.SUBSCRIPT:
        return f"{verb} {key!r} by subscript, but {state.title} is an object, so it raises TypeError; write .{key}"
    method = "get" if access.style is AccessStyle.GET else key
    return f"calls .{method}(), but {state.title} is not a dict, so it raises AttributeError; read its attributes"


RULE = Rule(
    "SG308", "wrong-access-style", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph, check_agent=check_graph
)
