# Stubs of deepagents' own middleware and state. tests/plugins/test_middleware_stubs.py compares them with the package.
# ruff: noqa
# mypy: ignore-errors
from typing import Annotated, NotRequired

from langchain.agents.middleware.types import AgentMiddleware, AgentState, OmitFromOutput, PrivateStateAttr
from langgraph.channels import DeltaChannel, UntrackedValue

def _merge(left, right):
    return _unknown(left, right)

class DeepAgentState(AgentState):
    messages: Annotated[list, DeltaChannel(_merge)]

class FilesystemState(AgentState):
    files: NotRequired[Annotated[dict, DeltaChannel(_merge)]]
    _blob_payloads: NotRequired[Annotated[dict, UntrackedValue(dict, guard=False), PrivateStateAttr]]

class AsyncSubAgentState(AgentState):
    async_tasks: NotRequired[Annotated[dict, _merge]]

class MemoryState(AgentState):
    memory_contents: NotRequired[Annotated[dict, PrivateStateAttr]]

class RubricState(AgentState):
    rubric: NotRequired[str]
    _rubric_status: NotRequired[Annotated[object, PrivateStateAttr]]
    _rubric_iterations: NotRequired[Annotated[int, PrivateStateAttr]]
    _rubric_evaluations: NotRequired[Annotated[list, PrivateStateAttr]]
    _current_grading_run_id: NotRequired[Annotated[str, PrivateStateAttr]]
    _active_rubric: NotRequired[Annotated[str, PrivateStateAttr]]
    _rubric_criteria: NotRequired[Annotated[list, PrivateStateAttr]]

class SkillsState(AgentState):
    pinned_skills: NotRequired[Annotated[list, OmitFromOutput, _merge]]
    skills_metadata: NotRequired[Annotated[object, OmitFromOutput]]
    skills_load_errors: NotRequired[Annotated[list, PrivateStateAttr]]
    _skill_tools_disclosed: NotRequired[Annotated[dict, PrivateStateAttr]]

class SummarizationState(AgentState):
    _summarization_event: NotRequired[Annotated[object, PrivateStateAttr]]
    _summarization_session_id: NotRequired[Annotated[object, PrivateStateAttr]]

class MessageTimestampMiddleware(AgentMiddleware): ...
class PatchToolCallsMiddleware(AgentMiddleware): ...
class SubAgentMiddleware(AgentMiddleware): ...
class UnsupportedContentMiddleware(AgentMiddleware): ...

class AsyncSubAgentMiddleware(AgentMiddleware):
    state_schema = AsyncSubAgentState

class FilesystemMiddleware(AgentMiddleware):
    state_schema = FilesystemState

class MemoryMiddleware(AgentMiddleware):
    state_schema = MemoryState

class RubricMiddleware(AgentMiddleware):
    state_schema = RubricState

class SkillsMiddleware(AgentMiddleware):
    state_schema = SkillsState

class SummarizationMiddleware(AgentMiddleware):
    state_schema = SummarizationState
    @property
    def name(self):
        return _unknown

class SummarizationToolMiddleware(AgentMiddleware):
    state_schema = SummarizationState
