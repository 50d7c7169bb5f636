# without: SG104
from typing import TypedDict

from langgraph.graph import START, StateGraph
from langgraph.managed import IsLastStep


class State(TypedDict):
    text: str
    is_last_step: IsLastStep | None


def work(state):
    return {"text": str(state["is_last_step"])}


graph = StateGraph(State).add_node(work).add_edge(START, "work").compile()
assert graph.invoke({"text": ""}) == {"text": "False"}
