"""Compares the stubs, and the other assumptions about LangGraph, with the real packages."""

import importlib
import inspect
import pkgutil
import runpy
import sys
import typing

import pytest
from langgraph.graph import START, StateGraph
from langgraph_runner import get_channel_kinds
from support import REPOSITORY_ROOT, check_file

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.explain.description import describe_model
from flake8_stategraph.model.builder_keywords import BUILDER_KEYWORDS, DEPRECATED_KEYWORDS
from flake8_stategraph.model.fields import RESERVED_NAMES
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.project.settings import Settings

STUBS_PATH = REPOSITORY_ROOT / "flake8_stategraph" / "plugins" / "langgraph" / "stubs.pyi"
STUBS = runpy.run_path(str(STUBS_PATH))
CANONICAL_NAMES = [f"{exports.module}.{name}" for exports in names.EXPORTS for name in exports.names.split()]
STATES = [
    ("langgraph.graph", "MessagesState"),
    ("langchain.agents", "AgentState"),
    ("langgraph.prebuilt.chat_agent_executor", "AgentState"),
    ("langgraph.prebuilt.chat_agent_executor", "AgentStatePydantic"),
    ("langchain_core.runnables", "RunnableConfig"),
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CANONICAL_NAMES)
def test_every_module_that_has_an_exported_name_has_the_same_object(name):
    real, member = pkgutil.resolve_name(name), name.rpartition(".")[2]
    for module_name, module in list(sys.modules.items()):
        if names.get_canonical_name(f"{module_name}.{member}") == name:
            assert vars(module).get(member, real) == real, module_name


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [name for name in CANONICAL_NAMES if names.get_stub_name(name) in STUBS])
def test_a_stub_has_the_real_parameters(name):
    stub, real = STUBS[names.get_stub_name(name)], pkgutil.resolve_name(name)
    if isinstance(stub, str):
        assert stub == real
    elif inspect.isclass(stub) and "__init__" in vars(stub):
        expected, actual = (inspect.signature(cls.__init__).parameters.values() for cls in (real, stub))
        assert {parameter.name for parameter in actual} <= {parameter.name for parameter in expected}
        positional = [parameter.name for parameter in actual if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
        assert positional == [parameter.name for parameter in expected][: len(positional)]
    else:
        assert (inspect.isclass(stub), callable(stub)) == (inspect.isclass(real), callable(real))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("module", "name"), STATES)
def test_a_stub_state_has_the_real_channels(module, name, tmp_path):
    text = f"from langgraph.graph import StateGraph\nfrom {module} import {name}\nStateGraph({name})\n"
    (graph,) = Checker(Settings("off"), use_cache=False).query_model(str(tmp_path / "graph.py"), text, describe_model)
    real = StateGraph(getattr(importlib.import_module(module), name))
    assert {key.name: key.channel for key in graph.keys} == get_channel_kinds(real)


@pytest.mark.parametrize("key", sorted(RESERVED_NAMES))
def test_reserved_keys_are_rejected(key):
    builder = StateGraph(typing.TypedDict("State", {key: int})).add_node("idle", lambda state: None)
    with pytest.raises(ValueError, match="reserved"):
        builder.add_edge(START, "idle").compile()


@pytest.mark.parametrize("method", BUILDER_KEYWORDS)
def test_builder_keywords_match_the_signatures(method):
    parameters = set(inspect.signature(getattr(StateGraph, method)).parameters)
    assert parameters - {"self", "kwargs"} == set(BUILDER_KEYWORDS[method])
    assert ("kwargs" in parameters) == (method in DEPRECATED_KEYWORDS)


def test_every_real_keyword_of_state_graph_is_known(tmp_path):
    real = set(inspect.signature(StateGraph.__init__).parameters) - {"self", "kwargs"}
    arguments = ", ".join(f"{keyword}=dict" for keyword in sorted(real))
    assert check_file(tmp_path / "graph.py", f"from langgraph.graph import StateGraph\nStateGraph({arguments})\n") == []
