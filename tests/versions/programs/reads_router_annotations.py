# with: SG307
from typing import TypedDict

from langgraph.graph import END, START, StateGraph


class Question(TypedDict):
    question: str


class State(Question):
    intent: str


def route(state: Question):
    return "work" if state["intent"] == "work" else END


builder = StateGraph(State).add_node("work", lambda state: {"intent": "done"})
builder.add_edge(START, "work").add_conditional_edges("work", route).compile().invoke({"question": "a"})
