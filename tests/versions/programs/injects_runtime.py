# with: SG604
from types import SimpleNamespace

from langgraph.graph import START, MessagesState, StateGraph

services = SimpleNamespace(store={})


def recall(state: MessagesState, runtime=services):
    runtime.store.get("preferences")


StateGraph(MessagesState).add_node(recall).add_edge(START, "recall").compile().invoke({"messages": []})
