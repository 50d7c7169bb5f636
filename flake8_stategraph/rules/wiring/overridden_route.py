"""A plain edge defeats a choice that the same node makes.

Plain edges, routers and gotos add up. The edge's target runs whatever is chosen, even after a goto to `END`.

```diff
 class State(TypedDict):
     sent: bool

 def guard(state: State):
     return Command(goto=END if not state.get("sent") else "send")

 builder = StateGraph(State).add_node(guard).add_node("send", lambda state: {"sent": True}).add_edge(START, "guard")
-builder.add_edge("guard", "send")
 assert builder.compile().invoke({"sent": False}) == {"sent": False}
```
"""

from collections.abc import Iterator

from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.conditions import split_condition
from flake8_stategraph.model.graphs import END, Graph, Node, RouteSource, find_reachable_nodes, format_node_name
from flake8_stategraph.rules.rule import FailureMode, Rule, Violation
from flake8_stategraph.syntax.locations import Location

_MAX_CASES = 16

type _Choice = tuple[list[str], Location]  # the nodes that one return starts


def check_graph(graph: Graph, analyses: Analyses) -> Iterator[Violation]:
    for edge in graph.edges:
        target, node = edge.target.text, graph.nodes.get(edge.source.text)
        sources: list[RouteSource] = [*([node] if node else []), *graph.branches_by_source.get(edge.source.text, ())]
        for source in sources if target in graph.nodes else ():
            if overridden := _find_overridden_choice(graph, source, target):
                name, location = overridden
                yield Violation(
                    f"this edge runs {target!r} even when {source.title} chooses {format_node_name(name)} "
                    f"({location.path_and_line}); remove the edge, and let the choice lead there",
                    edge.site.location,
                    edge.site,
                    related=(location, "the choice is made here"),
                )


def _find_overridden_choice(graph: Graph, source: RouteSource, target: str) -> tuple[str, Location] | None:
    choices = list(_find_choices(source))
    other_choices = [(names, location) for names, location in choices if target not in names]
    if other_choices and len(other_choices) < len(choices):
        names, location = other_choices[0]
        return names[0], location
    if not isinstance(source, Node) or not other_choices:
        return None
    # A goto to the node itself repeats it, and skips nothing.
    later_nodes = find_reachable_nodes([target], graph.plain_successors) - {END, source.name}
    skips = (
        (name, location) for names, location in other_choices for name in names if name in later_nodes or names == [END]
    )
    return next(skips, None)


def _find_choices(source: RouteSource) -> Iterator[_Choice]:
    for result in source.returns:
        routes = [
            route for route in result.routes if not route.payload and route.condition.intersects(source.build_condition)
        ]
        location = source.site.location if result.location.is_in_stub else result.location
        guards = (route.condition for route in routes)
        for condition in (
            split_condition(result.condition & source.build_condition, guards, _MAX_CASES)[0] if routes else ()
        ):
            destinations = [
                source.get_destinations(route) or [] for route in routes if condition.implies(route.condition)
            ]
            if len(destinations) == 1:
                yield from (([name], location) for name in destinations[0])
            elif destinations and all(len(names) == 1 for names in destinations):
                yield [names[0] for names in destinations], location


RULE = Rule("SG407", "defeated-choice", __doc__, FailureMode.SILENT, check_graph=check_graph)
