# Stubs of LangChain's own middleware: its keys, whether its name is computed, and whether it has an `after_model`.
# tests/plugins/test_middleware_stubs.py compares them with the package.
# ruff: noqa
# mypy: ignore-errors
from typing import Annotated, NotRequired

from langchain.agents.middleware.types import AgentMiddleware, AgentState, OmitFromInput, PrivateStateAttr
from langgraph.channels import UntrackedValue

def _keep_first(left, right):
    return _unknown(left, right)

class _HumanInTheLoopState(AgentState):
    hitl_edited_tool_calls: NotRequired[Annotated[dict, PrivateStateAttr]]

class ModelCallLimitState(AgentState):
    thread_model_call_count: NotRequired[Annotated[int, PrivateStateAttr]]
    run_model_call_count: NotRequired[Annotated[int, UntrackedValue, PrivateStateAttr]]

class _ModelRouterState(AgentState):
    model_route: NotRequired[object]

class _PIIState(AgentState):
    pii_input_fingerprints: NotRequired[Annotated[dict, PrivateStateAttr]]

class ShellToolState(AgentState):
    shell_session_resources: NotRequired[Annotated[object, UntrackedValue, PrivateStateAttr]]

class PlanningState(AgentState):
    todos: Annotated[NotRequired[list], OmitFromInput]

class ToolCallLimitState(AgentState):
    thread_tool_call_count: NotRequired[Annotated[dict, PrivateStateAttr]]
    run_tool_call_count: NotRequired[Annotated[dict, UntrackedValue, PrivateStateAttr]]

class ToolSearchState(AgentState):
    tool_search_loaded: NotRequired[Annotated[dict, PrivateStateAttr, _keep_first]]

class AutoModeMiddleware(AgentMiddleware): ...
class ContextEditingMiddleware(AgentMiddleware): ...
class FilesystemFileSearchMiddleware(AgentMiddleware): ...
class LLMToolEmulator(AgentMiddleware): ...
class LLMToolSelectorMiddleware(AgentMiddleware): ...
class ModelFallbackMiddleware(AgentMiddleware): ...
class ModelRefusalMiddleware(AgentMiddleware): ...
class ModelRetryMiddleware(AgentMiddleware): ...
class ProviderToolSearchMiddleware(AgentMiddleware): ...
class SummarizationMiddleware(AgentMiddleware): ...
class ToolErrorMiddleware(AgentMiddleware): ...
class ToolRetryMiddleware(AgentMiddleware): ...

class HumanInTheLoopMiddleware(AgentMiddleware):
    state_schema = _HumanInTheLoopState
    def after_model(self, state, runtime):
        return _unknown(state)

class ModelCallLimitMiddleware(AgentMiddleware):
    state_schema = ModelCallLimitState
    def after_model(self, state, runtime):
        return _unknown(state)

class ModelRouterMiddleware(AgentMiddleware):
    state_schema = _ModelRouterState

class PIIMiddleware(AgentMiddleware):
    state_schema = _PIIState
    @property
    def name(self):
        return _unknown
    def after_model(self, state, runtime):
        return _unknown(state)

class ShellToolMiddleware(AgentMiddleware):
    state_schema = ShellToolState

# Its `after_model` is left out, since early releases lack it.
class TodoListMiddleware(AgentMiddleware):
    state_schema = PlanningState

class ToolCallLimitMiddleware(AgentMiddleware):
    state_schema = ToolCallLimitState
    @property
    def name(self):
        return _unknown
    def after_model(self, state, runtime):
        return _unknown(state)

class ToolSearchMiddleware(AgentMiddleware):
    state_schema = ToolSearchState
