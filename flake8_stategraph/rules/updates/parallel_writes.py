"""Two writes to a key that takes one value can fall in one step.

Nodes that run in the same step need a reducer on each key that both write. Returning the whole state writes every key,
as does a subgraph; a `dict` schema is one single key. An `Overwrite` allows no other write beside it.

```diff
 class State(TypedDict):
-    verdicts: list[str]
+    verdicts: Annotated[list[str], operator.add]

 builder = StateGraph(State)
 builder.add_node("credit", lambda state: {"verdicts": ["solvent"]})
 builder.add_node("fraud", lambda state: {"verdicts": ["honest"]})
 builder.add_edge(START, "credit").add_edge(START, "fraud")
 builder.compile().invoke({})
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.write_conflicts import WriteConflict
from flake8_stategraph.model.composite_nodes import Subgraph
from flake8_stategraph.model.fields import ROOT
from flake8_stategraph.model.graphs import Graph, Node
from flake8_stategraph.rules.messages import format_names
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    conflicts = analyses.find_conflicts(graph)
    # A node that returns its whole state gets one finding, on that return.
    whole_state_returns = {later.update: later.location for _, later in conflicts if later.is_implicit}
    groups: dict[tuple[Node, Location], list[WriteConflict]] = {}
    for conflict in conflicts:
        location = whole_state_returns.get(conflict.later.update, conflict.later.location)
        groups.setdefault((conflict.later.node, location), []).append(conflict)
    for (node, location), group in groups.items():
        earlier, later = group[0]
        keys = format_names(conflict.later.key for conflict in group if conflict.earlier.node is earlier.node)
        timing = "twice in one step" if earlier.node is node else f"in the same step as {earlier.node.title}"
        consequence, failure_mode = "which raises InvalidUpdateError", FailureMode.RUN_ERROR
        if earlier.is_overwrite != later.is_overwrite:
            consequence, failure_mode = "and the Overwrite silently discards the other write", FailureMode.SILENT
        message = (
            f"{node.title} can write {'the state' if later.key == ROOT else keys} {timing} "
            f"({earlier.location.path_and_line}), {consequence}; {_select_remedy(group[0])}"
        )
        related = (earlier.location, f"{earlier.node.title} writes it here")
        yield Violation(message, location, node.site, failure_mode, related)


def _select_remedy(conflict: WriteConflict) -> str:
    if conflict.later.key == ROOT:
        return "use a TypedDict schema, or run them in sequence"
    if any(write.is_overwrite for write in conflict):
        return "run them in sequence"
    if any(write.is_implicit and isinstance(write.node, Subgraph) for write in conflict):
        return "give the subgraph an output_schema with only its own keys, or add a reducer"
    if any(write.is_implicit and write.node.callable.function for write in conflict):
        return "return only the keys that changed, not the whole state"
    return "add a reducer, or run them in sequence"


RULE = Rule("SG301", "parallel-writes", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph)
