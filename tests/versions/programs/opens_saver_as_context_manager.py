# with: SG601
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import StateGraph


class State(TypedDict):
    text: str


builder = StateGraph(State)
builder.add_node("work", lambda state: {"text": "a"})
builder.set_entry_point("work")
builder.set_finish_point("work")
graph = builder.compile(checkpointer=SqliteSaver.from_conn_string(":memory:"))
assert graph.invoke({"text": ""}, {"configurable": {"thread_id": "1"}}) == {"text": "a"}
