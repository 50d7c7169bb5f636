# without: SG104
import operator
from typing import Annotated, NotRequired, TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    items: NotRequired[Annotated[list, operator.add]]


graph = StateGraph(State).add_node("work", lambda state: {"items": [2]}).add_edge(START, "work").compile()
assert graph.invoke({"items": [1]}) == {"items": [1, 2]}
