"""Rules about the code that runs a graph."""
