# without: SG102
from typing import Annotated, TypedDict

from langgraph.graph import StateGraph


class State(TypedDict):
    toggled: Annotated[set, set.symmetric_difference]


StateGraph(State)
