# with: SG410
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    text: str


builder = StateGraph(State).add_node("work", lambda state: {"text": "a"}).add_node("close", lambda state: {"text": "b"})
builder.add_conditional_edges(START, lambda state: "work", ["work"], then="close")
assert builder.compile().invoke({"text": ""}) == {"text": "b"}
