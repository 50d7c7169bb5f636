# with: SG410
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    text: str
    note: str


builder = StateGraph(State).add_node("work", lambda state: {"text": "a"}, timeout=5)
assert builder.add_edge(START, "work").compile().invoke({"text": ""}) == {"text": "a"}
