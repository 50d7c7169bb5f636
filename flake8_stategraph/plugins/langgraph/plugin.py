"""The plugin for LangGraph and LangChain."""

from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.plugin import Plugin
from flake8_stategraph.plugins.langgraph.keywords import (
    CONNECTION_FACTORY,
    FACTORIES,
    HOOK_DECORATORS,
    KEYWORDS,
    SCHEMA_ARGUMENT,
    WIRING_METHODS,
)
lazy from flake8_stategraph.plugins.langgraph import agent_values, call_hooks, names, runs, tools

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter
    from flake8_stategraph.interpreter.values import Arguments, Class, ExternalCallResult, ExternalName, Value

_ENTRY_NAMES = (
    FACTORIES
    | WIRING_METHODS
    | KEYWORDS.observed_methods
    | {SCHEMA_ARGUMENT, CONNECTION_FACTORY, "AgentMiddleware", *HOOK_DECORATORS}
)


class LangGraphPlugin(Plugin):
    keywords = KEYWORDS

    def resolve_name(self, interpreter: Interpreter, name: str) -> Value | None:
        return names.resolve_name(interpreter, name)

    def is_exported(self, module_name: str, name: str) -> bool | None:
        return names.is_exported(module_name, name)

    def is_fully_modelled(self, name: str) -> bool:
        return names.get_canonical_name(name) is not None

    def is_read_only(self, name: str) -> bool:
        return name.startswith(("langgraph.", "langchain", "deepagents.create_deep_agent"))

    def is_entry_point(self, names: frozenset[str]) -> bool:
        if not names.isdisjoint(_ENTRY_NAMES) or ("compile" in names and "re" not in names):
            return True
        if "Command" in names and not names.isdisjoint(("tool", "StructuredTool", "BaseTool")):
            return True
        defines_class = "class" in names or "TypedDict" in names
        return defines_class and any(name in ("Annotated", "TypedDict") or name.endswith("State") for name in names)

    def call_function(
        self, interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
    ) -> Value | None:
        return call_hooks.HOOKS.call_hook(interpreter, callee, arguments)

    def call_method(
        self, interpreter: Interpreter, receiver: ExternalCallResult, name: str, arguments: Arguments
    ) -> Value | None:
        if isinstance(receiver, agent_values.AgentValue) and name == "with_config":
            return receiver.bind_config(interpreter, arguments)
        return call_hooks.call_chat_model_method(interpreter, receiver, name, arguments)

    def load_attribute(self, interpreter: Interpreter, owner: ExternalCallResult, name: str) -> Value | None:
        return tools.load_tool_attribute(interpreter, owner, name)

    def observe_method_call(
        self, interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments
    ) -> Value | None:
        return runs.record_run(interpreter, receiver, name, arguments)

    def instantiate_class(self, interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
        return call_hooks.instantiate_builder_subclass(interpreter, cls, arguments)
