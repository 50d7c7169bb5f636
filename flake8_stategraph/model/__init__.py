"""Immutable summaries of what LangGraph would make of the interpreted code. Interpreter values stay private."""
