"""LangGraph and LangChain. The plugin records what the code does with them; the model gives that meaning."""
