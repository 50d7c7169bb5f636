"""The qualified names of LangGraph and LangChain that have a stub or a call hook."""

import builtins
import os
import re
from functools import cache
from typing import NamedTuple

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.modules import load_stub
from flake8_stategraph.interpreter.values import Class, ExternalName, Instance, Value
from flake8_stategraph.plugins.langgraph.keywords import HOOK_DECORATORS, PACKAGES
from flake8_stategraph.project.files import read_text
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.source import Source

STATE_GRAPH = "langgraph.graph.StateGraph"
CREATE_AGENT = "langchain.agents.create_agent"
CREATE_REACT_AGENT = "langgraph.prebuilt.create_react_agent"
CREATE_DEEP_AGENT = "deepagents.create_deep_agent"
AGENT_STATE = "langchain.agents.middleware.types.AgentState"
REACT_AGENT_STATE = "langgraph.prebuilt.chat_agent_executor.AgentState"
RUNNABLE_CONFIG = "langchain_core.runnables.RunnableConfig"
TOOL_DECORATOR = "langchain_core.tools.tool"
BASE_TOOL = "langchain_core.tools.BaseTool"
TOOL_CONSTRUCTORS = ("langchain_core.tools.StructuredTool", "langchain_core.tools.StructuredTool.from_function")
TOOL_RUNTIME = "langgraph.prebuilt.tool_node.ToolRuntime"
TOOL_CALL_REQUEST = "langgraph.prebuilt.tool_node.ToolCallRequest"
MODEL_REQUEST = "langchain.agents.middleware.types.ModelRequest"
HANDLER = "langchain.<handler>"  # the second argument of a `wrap_*` hook
MIDDLEWARE_DECORATORS = tuple(f"langchain.agents.middleware.types.{hook}" for hook in HOOK_DECORATORS)
_LANGCHAIN_STUBS, _DEEPAGENTS_STUBS = "langchain_middleware.pyi", "deepagents_middleware.pyi"


class Exports(NamedTuple):
    """The `names` that `module` defines. Every module under `importers` that has one of them has the same object."""

    module: str
    names: str
    importers: tuple[str, ...]
    stub_file: str = "stubs.pyi"


_LANGGRAPH = ("langgraph", "langchain.agents", "langchain.tools")
EXPORTS = (
    Exports("langgraph.graph", "StateGraph START END MessagesState add_messages", _LANGGRAPH),
    Exports("langgraph.types", "Command Send Overwrite interrupt", _LANGGRAPH),
    Exports(
        "langgraph.channels",
        "BaseChannel LastValue LastValueAfterFinish AnyValue EphemeralValue UntrackedValue Topic NamedBarrierValue "
        "BinaryOperatorAggregate DeltaChannel",
        _LANGGRAPH,
    ),
    Exports("langgraph.managed.base", "ManagedValue", _LANGGRAPH),
    Exports(
        "langgraph.managed.is_last_step",
        "IsLastStep IsLastStepManager RemainingSteps RemainingStepsManager",
        _LANGGRAPH,
    ),
    Exports("langgraph.prebuilt", "ToolNode tools_condition", _LANGGRAPH),
    Exports("langgraph.prebuilt", "create_react_agent", ("langgraph",)),
    Exports("langgraph.prebuilt.chat_agent_executor", "AgentState AgentStatePydantic", ("langgraph",)),
    Exports("langchain.agents", "create_agent", ("langchain.agents",)),
    Exports(
        "langchain.agents.middleware.types",
        "AgentState AgentMiddleware OmitFromSchema OmitFromInput OmitFromOutput PrivateStateAttr hook_config "
        f"ModelRequest ModelResponse ExtendedModelResponse {' '.join(HOOK_DECORATORS)}",
        ("langchain.agents",),
    ),
    Exports(
        "langchain.agents.middleware",
        "AutoModeMiddleware ContextEditingMiddleware FilesystemFileSearchMiddleware HumanInTheLoopMiddleware "
        "LLMToolEmulator LLMToolSelectorMiddleware ModelCallLimitMiddleware ModelFallbackMiddleware "
        "ModelRefusalMiddleware ModelRetryMiddleware ModelRouterMiddleware PIIMiddleware ProviderToolSearchMiddleware "
        "ShellToolMiddleware SummarizationMiddleware TodoListMiddleware ToolCallLimitMiddleware ToolErrorMiddleware "
        "ToolRetryMiddleware ToolSearchMiddleware",
        ("langchain.agents",),
        _LANGCHAIN_STUBS,
    ),
    Exports("deepagents", "create_deep_agent", ("deepagents",)),
    Exports(
        "deepagents.middleware",
        "AsyncSubAgentMiddleware FilesystemMiddleware MemoryMiddleware MessageTimestampMiddleware RubricMiddleware "
        "SkillsMiddleware SubAgentMiddleware SummarizationMiddleware SummarizationToolMiddleware "
        "UnsupportedContentMiddleware",
        ("deepagents",),
        _DEEPAGENTS_STUBS,
    ),
    Exports("deepagents.middleware.patch_tool_calls", "PatchToolCallsMiddleware", ("deepagents",), _DEEPAGENTS_STUBS),
    Exports("langgraph.prebuilt.tool_node", "InjectedState InjectedStore ToolRuntime ToolCallRequest", _LANGGRAPH),
    Exports(
        "langchain_core.messages",
        "BaseMessage AIMessage HumanMessage SystemMessage ToolMessage RemoveMessage",
        tuple(PACKAGES),
    ),
    Exports("langchain_core.runnables", "RunnableConfig RunnableLambda", tuple(PACKAGES)),
    Exports(
        "langchain_core.tools",
        "tool BaseTool StructuredTool InjectedToolArg InjectedToolCallId",
        ("langchain_core.tools", "langchain.tools", "langchain.agents"),
    ),
)
_EXPORTED_NAMES = {name for exports in EXPORTS for name in exports.names.split()}


@cache
def find_exports(name: str) -> Exports | None:
    """Return the entry of `EXPORTS` that lists the object with the qualified `name`."""
    module, _, member = name.rpartition(".")
    for exports in EXPORTS if member in _EXPORTED_NAMES else ():
        is_imported_there = any(f"{module}.".startswith(f"{importer}.") for importer in exports.importers)
        if is_imported_there and member in exports.names.split():
            return exports
    return None


def get_canonical_name(name: str) -> str | None:
    exports = find_exports(name)
    return exports and f"{exports.module}.{name.rpartition('.')[2]}"


def get_stub_name(canonical_name: str) -> str:
    return "ReactAgentState" if canonical_name == REACT_AGENT_STATE else canonical_name.rpartition(".")[2]


def resolve_name(interpreter: Interpreter, name: str) -> Value | None:
    exports, canonical_name = find_exports(name), get_canonical_name(name)
    if exports is None or canonical_name is None:
        return None
    stub_name, target = get_stub_name(canonical_name), interpreter.resolver.target
    if canonical_name == REACT_AGENT_STATE and not target.has_change(Change.AGENT_STATE_LACKS_IS_LAST_STEP):
        stub_name = "LegacyReactAgentState"
    stub = load_stub(interpreter, _parse_stubs(exports.stub_file)).get_latest_value(stub_name)
    return stub or ExternalName(canonical_name)


def get_deepagents_stub(interpreter: Interpreter, name: str) -> Value:
    """Its states are not in `EXPORTS`, since their keys differ between releases."""
    return load_stub(interpreter, _parse_stubs(_DEEPAGENTS_STUBS)).bindings[name][-1].value


@cache
def get_library_keys() -> frozenset[str]:
    """Return the keys of `AgentState`, and of all the middleware of LangChain and deepagents."""
    text = "".join(map(_read_stubs, (_LANGCHAIN_STUBS, _DEEPAGENTS_STUBS)))
    return frozenset({"jump_to", "structured_response", *re.findall(r"(?m)^    (\w+): ", text)})


def is_exported(module_name: str, name: str) -> bool | None:
    if get_canonical_name(f"{module_name}.{name}"):
        return True
    return False if hasattr(builtins, name) and module_name.partition(".")[0] in PACKAGES else None


def get_stub_bases(interpreter: Interpreter, value: Value, *, reads_installed: bool = False) -> list[str]:
    """Return the names of the stub classes in the MRO of `value`, which is a class or an instance."""
    cls = value.cls if isinstance(value, Instance) else value
    mro = classes.compute_mro(interpreter, cls, reads_installed=reads_installed) if isinstance(cls, Class) else []
    return [base.name for base in mro if isinstance(base, Class) and base.location.source.is_stub]


def is_stub_instance(interpreter: Interpreter, value: Value, class_name: str) -> bool:
    return isinstance(value, Instance) and class_name in get_stub_bases(interpreter, value)


@cache
def _parse_stubs(file_name: str) -> Source:
    return Source("", _read_stubs(file_name))


def _read_stubs(file_name: str) -> str:
    return read_text(os.path.join(os.path.dirname(__file__), file_name))
