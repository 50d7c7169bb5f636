# with: SG601
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

builder = StateGraph(MessagesState).add_node("work", lambda state: None).add_edge(START, "work")
builder.compile(checkpointer=InMemorySaver)
