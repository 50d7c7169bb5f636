"""The keywords that the methods of `StateGraph` take, including deprecated ones."""

from collections.abc import Mapping

BUILDER_KEYWORDS: Mapping[str, tuple[str, ...]] = {
    "__init__": ("state_schema", "context_schema", "input_schema", "output_schema"),
    "add_node": (
        "node",
        "action",
        "defer",
        "metadata",
        "input_schema",
        "retry_policy",
        "cache_policy",
        "error_handler",
        "destinations",
        "timeout",
        "trace_policy",
    ),
    "add_sequence": ("nodes",),
    "add_edge": ("start_key", "end_key"),
    "add_conditional_edges": ("source", "path", "path_map"),
    "set_entry_point": ("key",),
    "set_conditional_entry_point": ("path", "path_map"),
    "set_finish_point": ("key",),
    "compile": (
        "checkpointer",
        "cache",
        "store",
        "interrupt_before",
        "interrupt_after",
        "debug",
        "name",
        "transformers",
    ),
}
# These methods read them from `**kwargs`, and ignore every other unknown keyword.
DEPRECATED_KEYWORDS: Mapping[str, tuple[str, ...]] = {
    "__init__": ("config_schema", "input", "output"),
    "add_node": ("retry", "input"),
}
