# Stubs of LangGraph and LangChain, reduced to what the model needs. The interpreter executes them like user code.
# names.py says which modules export them, and tests/plugins/test_langgraph_stubs.py compares both with the packages.
# ruff: noqa
# mypy: ignore-errors
from functools import partial
from typing import Annotated, Literal, NotRequired, TypedDict

from pydantic import BaseModel

START = "__start__"
END = "__end__"

def _add_messages(left, right, *, format=None): ...
def add_messages(left=None, right=None, **kwargs):
    return partial(_add_messages, **kwargs) if left is None else _unknown(left, right)

class ManagedValue: ...
class IsLastStepManager(ManagedValue): ...
class RemainingStepsManager(ManagedValue): ...

IsLastStep = Annotated[bool, IsLastStepManager]
RemainingSteps = Annotated[int, RemainingStepsManager]

class BaseChannel:
    def __init__(self, typ, key=""): ...

class LastValue(BaseChannel): ...
class LastValueAfterFinish(BaseChannel): ...
class AnyValue(BaseChannel): ...

class EphemeralValue(BaseChannel):
    def __init__(self, typ, guard=True):
        self.guard = guard

class UntrackedValue(BaseChannel):
    def __init__(self, typ, guard=True):
        self.guard = guard

class Topic(BaseChannel):
    def __init__(self, typ, accumulate=False):
        self.accumulate = accumulate

class NamedBarrierValue(BaseChannel):
    def __init__(self, typ, names): ...

class BinaryOperatorAggregate(BaseChannel):
    def __init__(self, typ, operator): ...

class DeltaChannel(BaseChannel):
    def __init__(self, reducer, typ=None): ...

class OmitFromSchema:
    def __init__(self, input=True, output=True):
        self.input, self.output = input, output

OmitFromInput = OmitFromSchema(True, False)
OmitFromOutput = OmitFromSchema(False, True)
PrivateStateAttr = OmitFromSchema(True, True)

class MessagesState(TypedDict):
    messages: Annotated[list, add_messages]

class AgentState(TypedDict):
    messages: Annotated[list, add_messages]
    jump_to: NotRequired[Annotated[object, EphemeralValue, PrivateStateAttr]]
    structured_response: NotRequired[Annotated[object, OmitFromInput]]

class ReactAgentState(TypedDict):
    messages: Annotated[list, add_messages]
    remaining_steps: NotRequired[RemainingSteps]

class LegacyReactAgentState(TypedDict):
    messages: Annotated[list, add_messages]
    is_last_step: IsLastStep
    remaining_steps: RemainingSteps

class AgentStatePydantic(BaseModel):
    messages: Annotated[list, add_messages]
    remaining_steps: RemainingSteps

class RunnableConfig(TypedDict):
    tags: list
    metadata: dict
    callbacks: object
    run_name: str
    max_concurrency: object
    recursion_limit: int
    configurable: dict
    run_id: object

class AgentMiddleware:
    state_schema = AgentState

def hook_config(*, can_jump_to=None):
    def mark_hook(func):
        if can_jump_to is not None:
            func.__can_jump_to__ = can_jump_to
        return func
    return mark_hook

class ModelRequest:
    def __init__(self, *, state=None):
        self.state = _unknown() if state is None else state
    def override(self, **overrides):
        return ModelRequest(state=overrides.get("state", self.state))

class ModelResponse: ...

class ExtendedModelResponse:
    def __init__(self, model_response, command=None): ...

class ToolCallRequest:
    def __init__(self, tool_call=None, tool=None, state=None, runtime=None):
        self.state, self.runtime = state, runtime
    def override(self, **overrides):
        return ToolCallRequest(state=overrides.get("state", self.state), runtime=self.runtime)

class ToolRuntime:
    def __init__(self, state):
        self.state = state

class InjectedToolArg: ...
class InjectedToolCallId(InjectedToolArg): ...
class InjectedStore(InjectedToolArg): ...

class InjectedState(InjectedToolArg):
    def __init__(self, field=None): ...

class Command:
    PARENT = "__parent__"
    def __init__(self, *, graph=None, update=None, resume=None, goto=()):
        self.graph, self.update, self.resume, self.goto = graph, update, resume, goto

class Send:
    def __init__(self, node, arg):
        self.node, self.arg = node, arg

class Overwrite:
    def __init__(self, value):
        self.value = value

class ToolNode:
    def __init__(self, tools, *, name="tools", messages_key="messages"): ...

class RunnableLambda:
    def __init__(self, func, afunc=None, name=None): ...

def tools_condition(state, messages_key="messages") -> Literal["tools", "__end__"]:
    return "tools" if _unknown else END

class BaseMessage: ...
class AIMessage(BaseMessage): ...
class HumanMessage(BaseMessage): ...
class SystemMessage(BaseMessage): ...
class ToolMessage(BaseMessage): ...
class RemoveMessage(BaseMessage): ...
