# with: SG313
from typing import TypedDict

from langgraph.graph import START, StateGraph


class State(TypedDict):
    text: str
    note: str


builder = StateGraph(State)
builder.add_node("work", lambda state: {"text": str(state["note"])})
builder.add_edge(START, "work")
assert builder.compile().invoke({"text": ""})["text"] == "None"
