"""Inspects imported objects with the real LangGraph, in a child process."""
