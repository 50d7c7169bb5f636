# without: SG109
from typing import Annotated, NotRequired, TypedDict

from langgraph.graph import START, StateGraph


def append_item(current, update):
    return [*current, update]


class State(TypedDict):
    text: str
    items: Annotated[NotRequired[list], append_item]


graph = StateGraph(State).add_node("work", lambda state: {"items": "a"}).add_edge(START, "work").compile()
assert graph.invoke({"text": ""})["items"] == ["a"]
