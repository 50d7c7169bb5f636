# with: SG307
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    draft: str


def write(state: State):
    return {"draft": state["draft"] + "!"}


builder = StateGraph(State)


class State(TypedDict):
    score: int


builder.add_node(write).add_edge(START, "write").compile().invoke({"draft": "a"})
