"""Compares the stubs of LangChain's and deepagents' own middleware, and the keys of agents, with the packages."""

import pkgutil
import runpy
import typing

import pytest
from langchain.agents.middleware import AgentMiddleware
from langgraph.graph import StateGraph
from langgraph_runner import get_channel_kinds
from support import REPOSITORY_ROOT

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.project.settings import Settings

STUB_DIRECTORY = REPOSITORY_ROOT / "flake8_stategraph" / "plugins" / "langgraph"
STUBS = {
    f"{exports.module}.{name}": runpy.run_path(str(STUB_DIRECTORY / exports.stub_file))[name]
    for exports in names.EXPORTS
    if exports.stub_file.endswith("_middleware.pyi")
    for name in exports.names.split()
}
AGENT_HEADER = """\
import operator
from typing import Annotated
from deepagents import create_deep_agent
from langchain.agents import AgentState, create_agent
from langchain.agents.middleware import ModelCallLimitMiddleware, TodoListMiddleware, before_model
from langchain.agents.middleware.types import PrivateStateAttr
from langchain_core.language_models import FakeListChatModel
model = FakeListChatModel(responses=["Done"])
class Appending(AgentState):
    notes: Annotated[list, operator.add]
class Plain(AgentState):
    notes: list
class Private(AgentState):
    notes: Annotated[list, PrivateStateAttr]
def declare(schema):
    return before_model(lambda state, runtime: None, state_schema=schema, name=schema.__name__)
"""


def describe_state(schema):
    """Return each key's channel and the markers that omit it from the input or output."""
    channels = get_channel_kinds(StateGraph(schema))
    markers = {}
    for key, hint in typing.get_type_hints(schema, include_extras=True).items():
        annotated = typing.get_args(hint)[0] if typing.get_origin(hint) is typing.NotRequired else hint
        markers[key] = [(item.input, item.output) for item in typing.get_args(annotated) if hasattr(item, "input")]
    return {key: (channel, markers[key]) for key, channel in channels.items()}


@pytest.mark.parametrize("name", STUBS)
def test_a_stub_has_the_real_state_name_and_hook(name):
    stub, real = STUBS[name], pkgutil.resolve_name(name)
    state_owner = real() if real.__name__ == "FilesystemMiddleware" else real  # it selects its state by its backend
    assert describe_state(stub.state_schema) == describe_state(state_owner.state_schema)
    assert ("name" in vars(stub)) == (real.name is not AgentMiddleware.name)
    assert "after_model" not in vars(stub) or real.after_model is not AgentMiddleware.after_model


@pytest.mark.parametrize("module_name", ["langchain.agents.middleware", "deepagents.middleware"])
def test_every_public_middleware_has_a_stub(module_name):
    module = pkgutil.resolve_name(module_name)
    members = {f"{module_name}.{name}": getattr(module, name) for name in module.__all__}
    classes = {
        name for name, value in members.items() if isinstance(value, type) and AgentMiddleware in value.__mro__[1:]
    }
    assert classes - STUBS.keys() == set()


def test_the_library_keys_are_those_of_the_stubs():
    keys = {key for stub in STUBS.values() for key in stub.state_schema.__annotations__}
    assert names.get_library_keys() == keys


@pytest.mark.parametrize(
    "call",
    [
        "create_agent(model, middleware=[TodoListMiddleware(), ModelCallLimitMiddleware(run_limit=1)])",
        "create_agent(model, middleware=[declare(Appending), declare(Plain)])",
        "create_agent(model, middleware=[declare(Private), declare(Appending)])",
        "create_agent(model, middleware=[declare(Appending)], state_schema=Plain)",
        "create_agent(model, state_schema=Private)",
        "create_deep_agent(model)",
        "create_deep_agent(model, skills=['/skills'], memory=['/memory.md'], state_schema=Appending)",
    ],
)
def test_an_agent_has_the_real_channels_input_and_output(call, tmp_path):
    path = tmp_path / "agent.py"
    path.write_text(f"{AGENT_HEADER}agent = {call}\n")

    def describe_agent(model):
        (agent,) = model.agents
        channels = {key: field.channel.kind for key, field in agent.table.fields.items()}
        return channels, *(set(agent.schemas[role].fields) for role in (SchemaRole.INPUT, SchemaRole.OUTPUT))

    real = runpy.run_path(str(path))["agent"].builder
    expected = get_channel_kinds(real), *(set(real.schemas[other]) for other in (real.input_schema, real.output_schema))
    assert (
        Checker(Settings("off"), use_cache=False).query_model(str(path), path.read_text(), describe_agent) == expected
    )
