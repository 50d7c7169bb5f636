"""On generated schemas, the inferred channels and build errors must match the real StateGraph's."""

import sys
import types
import warnings

from hypothesis import given, seed, settings
from hypothesis import strategies as st
from langgraph_runner import get_channel_kinds
from support import check_file

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.frontends.explain.description import describe_model
from flake8_stategraph.project.settings import Settings

PRELUDE = """\
import operator
from dataclasses import dataclass
from functools import partial, wraps
from typing import Annotated, List, Literal, NotRequired, Optional, ReadOnly, Required, TypedDict
from langgraph.channels import BinaryOperatorAggregate, EphemeralValue, LastValue, NamedBarrierValue, Topic
from langgraph.graph import StateGraph, add_messages
from langgraph.managed import RemainingSteps
from pydantic import BaseModel, Field
class Marker: pass
def keep(function):
    @wraps(function)
    def wrapper(*args): return function(*args)
    return wrapper
def make():
    def made(current, update): return update
    return made
"""
BUILD_ERROR_CODES = {"SG101", "SG102", "SG202", "SG203", "SG206", "SG210"}
METADATA = """operator.add operator.or_ add_messages add_messages(format='x') max len dict 'text' 3 Field()
Marker Marker() first second partial(first) partial(first,1) partial(second,b=1) keep(first) make()
Holder().method Holder.method
Holder() Holder Topic Topic(int) Topic(int,True) EphemeralValue EphemeralValue(int,guard=False) LastValue
NamedBarrierValue BinaryOperatorAggregate(list,second) List[int] Literal[1] (lambda*a:a)""".split()  # noqa: SIM905
COMMON_METADATA = ["operator.add", "operator.add", "add_messages", "(lambda a, b: b)", "make()", "'text'", "Topic"]

parameters = st.sampled_from(
    ["", "a", "a, b", "a, b", "a, b=1", "a, b, c=1", "a, /, b", "a, *b", "a, b, *, c=1", "a, *, b"]
)
metadata = st.lists(st.sampled_from(COMMON_METADATA) | st.sampled_from(METADATA), min_size=1, max_size=2)
base_types = st.sampled_from(["int", "list", "list[str]", "Optional[list]", "RemainingSteps"])
annotated_types = st.builds(lambda base, items: f"Annotated[{base}, {', '.join(items)}]", base_types, metadata)


@st.composite
def generate_program(draw):
    base = draw(st.sampled_from(["TypedDict", "TypedDict", "dataclass", "BaseModel", "object"]))
    wrappers = ["{}", "{}", "{}", "Optional[{}]", "list[{}]", '"{}"']
    wrappers += ["NotRequired[{}]", "Required[{}]", "ReadOnly[{}]"] if base == "TypedDict" else []
    lines = ["from __future__ import annotations"] if draw(st.booleans()) else []
    lines += [PRELUDE, f"def first({draw(parameters)}): return 1", f"def second({draw(parameters)}): return 1"]
    method = f"(self, {draw(parameters)}): return 1"
    lines += ["class Holder:", f"    def method{method}", f"    def __call__{method}"]
    for name in ("Other", "State"):
        inherits = name == "State" and draw(st.booleans())
        lines += ["@dataclass"] if base == "dataclass" else []
        lines.append(f"class {name}({'Other' if inherits else 'object' if base == 'dataclass' else base}):")
        for key in draw(st.lists(st.sampled_from("abc"), min_size=1, max_size=2, unique=True)):
            lines.append(f"    {key}: {draw(st.sampled_from(wrappers)).format(draw(base_types | annotated_types))}")
    return "\n".join([*lines, ""]), draw(st.sampled_from(["State", "State, output_schema=Other"]))


@seed(1)
@settings(max_examples=300, deadline=None, database=None)
@given(generate_program())
def test_channels_and_errors_match_langgraph(program):
    definitions, arguments = program
    module = sys.modules["generated"] = types.ModuleType("generated")
    with warnings.catch_warnings(action="ignore"):
        try:
            exec(definitions, vars(module))
        except Exception:
            return  # Python or pydantic rejects the definitions before StateGraph is called
        try:
            expected_channels = get_channel_kinds(eval(f"StateGraph({arguments})", vars(module)))
        except ValueError, TypeError, AttributeError:
            expected_channels = None
    text = f"{definitions}StateGraph({arguments})\n"
    (graph, *_) = Checker(Settings("off"), use_cache=False).query_model("/generated.py", text, describe_model)
    inferred_channels = {key.name: key.channel for key in graph.keys}
    build_errors = [
        diagnostic
        for diagnostic in check_file("/generated.py", text, runtime="off")
        if diagnostic.code in BUILD_ERROR_CODES and "update raises" not in diagnostic.message
    ]
    assert "unknown" not in inferred_channels.values()
    if expected_channels is None:
        assert build_errors or "Holder().method" in text  # typing may or may not merge two equal bound methods
    else:
        assert inferred_channels == expected_channels
        # A field that the graph does not use is still checked.
        if "output_schema" in arguments and "State(Other)" not in text:
            assert build_errors == []
