"""Finds faults in LangGraph state, reducers and wiring without running your code."""

__version__ = "0.1.0"
