"""Every identifier by which the interpreter and the prefilter recognise LangGraph code."""

from flake8_stategraph.interpreter.plugin import Keywords

PACKAGES = frozenset({"langgraph", "langchain", "langchain_core"})
FACTORIES = frozenset({"StateGraph", "create_agent", "create_react_agent", "create_deep_agent"})
HOOK_DECORATORS = tuple(
    "before_agent before_model after_model after_agent wrap_model_call wrap_tool_call dynamic_prompt".split()  # noqa: SIM905
)
WIRING_METHODS = frozenset(
    """add_node add_edge add_conditional_edges add_sequence set_entry_point set_conditional_entry_point
    set_finish_point set_node_defaults""".split()  # noqa: SIM905
)
BUILDER_METHODS = WIRING_METHODS | {"compile", "validate"}
RUN_METHODS = frozenset({"invoke", "ainvoke", "stream", "astream", "astream_events", "batch", "abatch"})
STATE_READ_METHODS = frozenset({"get_state", "aget_state", "get_state_history", "aget_state_history"})
STATE_UPDATE_METHODS = frozenset({"update_state", "aupdate_state"})
SCHEMA_ARGUMENT = "state_schema"
CONNECTION_FACTORY = "from_conn_string"  # of a database saver; it returns a context manager
APPLICATION_STATE = "app.state."  # of Starlette and FastAPI, where a lifespan stores its graphs
# Only a file with one of these substrings is worth a project-wide search for the graph that a constructor receives.
GRAPH_ATTRIBUTE_HINTS = ("CompiledStateGraph", "self.graph.", "self._graph.", "self.agent.", "self._agent.")

KEYWORDS = Keywords(
    packages=PACKAGES,
    factories=FACTORIES,
    setup_names=WIRING_METHODS | {"StateGraph"},
    tracked_methods=BUILDER_METHODS,
    observed_methods=RUN_METHODS | STATE_READ_METHODS | STATE_UPDATE_METHODS,
    read_only_methods=(RUN_METHODS - {"astream_events"})
    | {"bind_tools", "with_config", "format_messages", "from_messages", "with_structured_output"},
    package_prefixes=frozenset({"lang", "deepagents"}),
    factory_parameters=frozenset({SCHEMA_ARGUMENT}),
    holder_paths=frozenset({APPLICATION_STATE, *GRAPH_ATTRIBUTE_HINTS}),
    declaration_names=frozenset({"MessagesState", "AgentState", "RemainingSteps", "IsLastStep"})
    | {"AgentMiddleware", "ToolRuntime", "InjectedState", "InjectedToolCallId", *HOOK_DECORATORS}
    | {CONNECTION_FACTORY},
    metadata_names=frozenset({"add_messages", "operator.add", "langgraph.channels"}),
    metadata_modules=frozenset({"operator.", "operator import", "operator as", "langgraph"}),
)
