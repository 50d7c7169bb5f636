# with: SG704
from dataclasses import dataclass

from langgraph.graph import START, MessagesState, StateGraph


@dataclass
class Context:
    user_id: str


def greet(state: MessagesState, runtime):
    return {"messages": [runtime.context["user_id"]]}


graph = StateGraph(MessagesState, Context).add_node(greet).add_edge(START, "greet").compile()
graph.invoke({"messages": []}, context={"user_id": "u1"})
