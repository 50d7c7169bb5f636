"""A router can return a value that its path map lacks.

The path map is a dict or list, or else the router's `Literal` return annotation. `END` is not implied, and `None` is no
destination. Without a path map, a router must return node names, `Send`s or `END`, alone or in a list or tuple.

```diff
 class State(TypedDict):
     laps: int

 builder = StateGraph(State).add_node("swim", lambda state: {"laps": state["laps"] + 1}).add_edge(START, "swim")
-builder.add_conditional_edges("swim", lambda state: "swim" if state["laps"] < 3 else END, ["swim"])
+builder.add_conditional_edges("swim", lambda state: "swim" if state["laps"] < 3 else END, ["swim", END])
 builder.compile().invoke({"laps": 0})
```
"""

from collections.abc import Hashable, Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.analyses.routing import describe_route
from flake8_stategraph.model.graphs import START, Branch, Graph, format_node_name
from flake8_stategraph.model.returns import ReturnKind, ReturnSummary
from flake8_stategraph.model.value_types import NUMBER_TYPES
from flake8_stategraph.rules.messages import Suggestion, suggest_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation

_UPDATE_KINDS = {ReturnKind.COMMAND: "a Command", ReturnKind.DICT: "a dict"}


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for branch in graph.branches:
        yield from _check_result_types(branch)
        yield from _check_start(branch)
    missing_labels: set[tuple[Branch, Hashable]] = set()
    for branch, route in analyses.routing.find_unmapped_labels(graph):
        location = branch.callable.locate_route_name(route)
        subject = f"{branch.title} can return {format_node_name(route.name)}"
        if not branch.path_map:
            message = f"{subject}, which is not a destination, so it raises ValueError; return END to stop"
            yield Violation(message, location, branch.site)
            continue
        mapping = (
            "Literal annotation"
            if branch.is_path_map_annotation
            else f"path map ({branch.site.location.path_and_line})"
        )
        if labels := [label for label, name in branch.path_map.items() if name.text == route.name]:
            text, fix = Suggestion(f"return its label {format_node_name(labels[0])}")
        else:
            text, fix = suggest_name(route.name, branch.path_map, location, "add it there")
            if not fix and (branch, route.name) in missing_labels:
                continue  # one new entry serves every return of the label
            missing_labels.add((branch, route.name))
        message = f"{subject}, which its {mapping} lacks, so it raises KeyError; {text}"
        related = (branch.site.location, "the router is added here")
        yield Violation(
            message, location, branch.site, related=related, fix=fix, refuted_by=(describe_route(branch, route),)
        )


def _check_result_types(branch: Branch) -> Iterator[Violation]:
    if branch.may_have_path_map and not branch.path_map:
        return
    for result in branch.returns:
        if description := _UPDATE_KINDS.get(result.kind):
            remedy = f"return a {'label' if branch.path_map else 'node name'}, or make it a node"
        elif result.builtin_type is set:
            description, remedy = "a set", "return a list"
        elif result.builtin_type in NUMBER_TYPES and not branch.path_map and _is_certain(branch, result):
            description = "a bool" if result.builtin_type is bool else "a number"
            remedy = "return a node name, or add a path map"
        else:
            continue
        if branch.path_map:
            problem, failure_mode = "a label of its path map, so it raises an error", FailureMode.RUN_ERROR
        else:
            problem, failure_mode = "a node name, so that branch silently ends", FailureMode.SILENT
        message = f"{branch.title} returns {description}, which is not {problem}; {remedy}"
        yield Violation(message, result.location, branch.site, failure_mode)


def _is_certain(branch: Branch, result: ReturnSummary) -> bool:
    """A variable may hold a placeholder only on paths that never run."""
    alternatives = (other for other in branch.returns if other.location == result.location)
    return result.location.contains(result.literal) or all(other.builtin_type in NUMBER_TYPES for other in alternatives)


def _check_start(branch: Branch) -> Iterator[Violation]:
    for route in () if branch.may_have_path_map else branch.routes:
        if route.name == START and not route.payload:
            message = f"{branch.title} can return START, which raises ValueError; return the first node's name instead"
            yield Violation(message, branch.callable.locate_route_name(route), branch.site)


RULE = Rule("SG402", "unmapped-label", __doc__, FailureMode.RUN_ERROR, check_graph=check_graph)
