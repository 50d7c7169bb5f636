# without: SG301
from typing import Annotated, TypedDict

from langgraph.channels import Topic
from langgraph.graph import START, StateGraph


class State(TypedDict):
    events: Annotated[list, Topic(str), "what happened"]


builder = StateGraph(State).add_node("a", lambda state: {"events": "a"}).add_node("b", lambda state: {"events": "b"})
builder.add_edge(START, "a").add_edge(START, "b").compile().invoke({"events": "start"})
