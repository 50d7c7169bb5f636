"""A research agent with five faults. LangGraph compiles it all the same."""

from langgraph.graph import END, START, StateGraph

from nodes import after_review, review, search_papers, search_web, write
from state import State

builder = StateGraph(State)
builder.add_node(search_web)
builder.add_node(search_papers)
builder.add_node(review)
builder.add_node(write)
builder.add_edge(START, "search_web")
builder.add_edge(START, "search_papers")
builder.add_edge(["search_web", "search_papers"], "review")
builder.add_conditional_edges("review", after_review, {"ready": "write"})
builder.add_edge("write", END)
graph = builder.compile()
