# with: SG311
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    text: str


def localize(state: State, config: dict):
    return {"text": config["configurable"]["language"]}


graph = StateGraph(State).add_node(localize).add_edge(START, "localize").compile()
graph.invoke({"text": ""}, {"configurable": {"language": "cy"}})
