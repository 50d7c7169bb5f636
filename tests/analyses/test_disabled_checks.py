"""The checks that a gap lists are exactly those that it silences.

Each fault is injected into one program, which is then checked with and without the gap.
"""

from functools import cache
from typing import NamedTuple

import pytest
from support import HEADER, check_file, get_codes

from flake8_stategraph.analyses.coverage import gap_kinds as kinds
from flake8_stategraph.analyses.coverage.gaps import measure_coverage
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.project.settings import Settings

TEMPLATE = """\
import vendor
from dataclasses import dataclass
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware, before_model
from langchain.tools import InjectedToolArg, ToolRuntime
from langgraph.prebuilt import ToolNode
from langgraph.types import Command, Send
def merge(current, update):
    return current + update
async def merge_later(current, update):
    return current + update
def extend(current, update):
    current.extend(update)
    return current
{definitions}
{schema_definition}
{node_prefix}def work(state{node_parameters}):
    {node_statement}
    return {result}
{router_prefix}def route(state{router_parameters}):
    {router_statement}
    return {label}
def build():
    builder = StateGraph({schema})
    builder.add_node({name}, {action})
    builder.add_node("other", lambda state: {other_result})
    builder.add_node("last", lambda state: {last_result})
    {entry}
    builder.add_edge("work", {edge_target})
    builder.add_conditional_edges("other", {router}, {path_map})
    {wiring}
    graph = {compile}
    {late_wiring}
    graph.invoke({input})
    return {exports}
"""
DEFAULT_SLOTS = {
    "definitions": "",
    "schema_definition": "class State(TypedDict):\n    topic: str\n    notes: Annotated[{type}, {reducer}]",
    "type": "list",
    "reducer": "merge",
    "schema": "State",
    "node_prefix": "",
    "node_parameters": "",
    "node_statement": "pass",
    "result": "{update}",
    "update": "dict(topic='a')",
    "router_prefix": "",
    "router_parameters": "",
    "router_statement": "pass",
    "label": "'last' if state.get('topic') else END",
    "name": "'work'",
    "action": "work",
    "other_result": "None",
    "last_result": "None",
    "entry": "builder.add_edge(START, 'work')",
    "edge_target": "'other'",
    "router": "route",
    "path_map": "None",
    "wiring": "pass",
    "compile": "builder.compile()",
    "late_wiring": "pass",
    "input": "dict(topic='a')",
    "exports": "graph",
}
PARALLEL_WRITER = "builder.add_node('twin', lambda state: dict(notes=[])).add_edge(START, 'twin')"
ROUTED_WRITER = "builder.add_node('twin', lambda state: dict(topic='c')).add_edge('other', 'twin')"
FAN_OUT = "builder.add_conditional_edges(START, lambda state: [Send('work', dict(state)) for _ in state['topic']])"
GOTO = "Command(goto={goto})"

FAULTS = [
    ("SG101", {"reducer": "lambda notes: notes"}),
    ("SG102", {"reducer": "max"}),
    ("SG103", {"reducer": "merge_later"}),
    ("SG104", {"type": "Annotated[list, merge]", "reducer": "'a description'"}),
    ("SG105", {"reducer": "lambda current, update: None"}),
    ("SG106", {"reducer": "operator.or_"}),
    ("SG107", {"reducer": "extend"}),
    ("SG108", {"type": "int", "reducer": "operator.mul"}),
    ("SG109", {"type": "Optional[list]", "reducer": "lambda current, update: current + [update]"}),
    ("SG301", {"reducer": "'a description'", "update": "dict(notes=[])", "wiring": PARALLEL_WRITER}),
    ("SG301", {"last_result": "dict(topic='b')", "wiring": ROUTED_WRITER}),
    (
        "SG301",
        {"last_result": "dict(topic='b')", "edge_target": "'last'", "wiring": ROUTED_WRITER.replace("other", "work")},
    ),
    ("SG302", {"reducer": "'a description'", "update": "dict(notes=[])", "entry": FAN_OUT}),
    ("SG303", {"update": "dict(heading='a')"}),
    ("SG304", {"update": "dict(notes=state['notes'] + ['a'])"}),
    ("SG305", {"update": "dict(notes='a')"}),
    ("SG306", {"result": "'done'"}),
    ("SG307", {"node_statement": "print(state['heading'])"}),
    ("SG307", {"router_statement": "print(state['heading'])"}),
    ("SG308", {"node_statement": "print(state.topic)"}),
    ("SG308", {"router_statement": "print(state.topic)"}),
    ("SG309", {"node_statement": "state['notes'] = []"}),
    ("SG309", {"router_statement": "state['notes'] = []"}),
    ("SG310", {"input": "dict(heading='a')"}),
    ("SG311", {"node_parameters": ", config: dict"}),
    ("SG311", {"router_parameters": ", config: dict"}),
    ("SG401", {"result": GOTO, "goto": "'missing'"}),
    ("SG401", {"label": "'missing'"}),
    ("SG401", {"label": "'last'", "path_map": "dict(last='missing')"}),
    ("SG401", {"edge_target": "'missing'"}),
    ("SG402", {"label": "'missing'", "path_map": "['last']"}),
    ("SG403", {"entry": "pass"}),
    ("SG404", {"wiring": "builder.add_node('orphan', lambda state: None)"}),
    ("SG405", {"wiring": "builder.add_edge('other', 'work')"}),
    ("SG407", {"result": GOTO, "goto": "END"}),
    ("SG407", {"wiring": "builder.add_edge('other', 'last')"}),
    ("SG408", {"late_wiring": "builder.add_edge('last', END)"}),
    ("SG409", {"wiring": "builder.add_edge(START, 'other')"}),
    ("SG411", {"node_prefix": "async "}),
    ("SG411", {"router_prefix": "async "}),
]


class Scenario(NamedTuple):
    kind: kinds.GapKind
    gap: dict  # for each slot, a pattern in which `$` is the slot's code without the gap
    slots: dict = {}  # noqa: RUF012
    faults: tuple = ()  # in addition to `FAULTS`


HIDDEN = "vendor.value @ ($)"  # a call could also interrupt, which turns SG405 off
SEND = {"label": "Send({send_target}, {payload})", "send_target": "'last'", "payload": "dict(topic='a')"}
HANDOFF = {
    "definitions": "inner = StateGraph(MessagesState).add_node('step', lambda state: {handoff})\n"
    "inner = inner.add_edge(START, 'step').compile()",
    "handoff": "None",
    "action": "inner",
}
HANDOFF_FAULTS = (
    ("SG401", {"handoff": "Command(goto='missing', graph=Command.PARENT)"}),
    ("SG303", {"handoff": "Command(update=dict(heading='a'), graph=Command.PARENT)"}),
)
TOOLS = {
    "definitions": "{tool_prefix}def search(runtime: ToolRuntime{tool_parameters}):\n"
    "    {tool_statement}\n    return {tool_result}",
    "tool_prefix": "",
    "tool_parameters": "",
    "tool_statement": "pass",
    "tool_result": "'found'",
    "tools": "[search]",
    "action": "ToolNode({tools}, messages_key='topic')",
}
COMMAND = "Command(update=dict(topic=vendor.messages, {}))"
TOOL_FAULTS = (
    ("SG303", {"tool_result": COMMAND.format("heading='a'")}),
    ("SG304", {"tool_result": COMMAND.format("notes=runtime.state['notes'] + ['a']")}),
    ("SG305", {"tool_result": COMMAND.format("notes='a'")}),
    ("SG307", {"tool_statement": "print(runtime.state['heading'])"}),
    ("SG308", {"tool_statement": "print(runtime.state.topic)"}),
    ("SG309", {"tool_statement": "runtime.state['notes'] = []"}),
    ("SG401", {"tool_result": "Command(goto='missing')"}),
    ("SG411", {"tool_prefix": "async "}),
    ("SG501", {"tool_result": "Command(update=dict(notes=['a']))"}),
    ("SG502", {"tool_parameters": ", user: Annotated[str, InjectedToolArg]"}),
)
AGENT = {
    "definitions": "class Notes(MessagesState):\n    notes: Annotated[list, merge]\n"
    "{hook_prefix}def check(state{hook_parameters}):\n    {hook_statement}\n    return {hook_result}",
    "hook_prefix": "",
    "hook_parameters": ", runtime",
    "hook_statement": "pass",
    "hook_result": "None",
    "hook": "check",
    "compile": "builder.compile() and create_agent('model', middleware={middleware}, {options})",
    "middleware": "[before_model({hook})]",
    "options": "state_schema=Notes",
    "input": "dict(messages=[])",
}
HOOK_FAULTS = (
    ("SG303", {"hook_result": "dict(topic='a')"}),
    ("SG304", {"hook_result": "dict(notes=state['notes'] + ['a'])"}),
    ("SG305", {"hook_result": "dict(notes='a')"}),
    ("SG306", {"hook_result": "'done'"}),
    ("SG307", {"hook_statement": "print(state['heading'])"}),
    ("SG308", {"hook_statement": "print(state.notes)"}),
    ("SG309", {"hook_statement": "state['notes'] = []"}),
    ("SG312", {"hook_parameters": ""}),
    ("SG401", {"hook_result": "Command(goto='missing')"}),
    ("SG411", {"hook_prefix": "async "}),
    ("SG503", {"hook_result": "dict(jump_to='end')"}),
    ("SG504", {"middleware": "[AgentMiddleware]"}),
)
OBJECT_STATE = {
    "schema_definition": "@dataclass\nclass State:\n    topic: str = ''\n    notes: Annotated[{type}, {reducer}] = ()",
    "label": "'last'",
    "written_defaults": "notes=()",
}
DEEP_CALLS = "def call0(state): return work(state)" + "".join(
    f"\ndef call{depth + 1}(state): return call{depth}(state)" for depth in range(20)
)
MANY_ROUTERS = """for index in range(14):
        fork, left, right = f'fork{{index}}', f'left{{index}}', f'right{{index}}'
        for name in (fork, left, right):
            builder.add_node(name, lambda state: None)
            builder.add_conditional_edges(name, lambda state: state['topic'], [left, right])
        builder.add_edge('work', fork)
    $"""
LATE_CONFLICT = """builder.add_sequence([(f'step{{index}}', lambda state: None) for index in range(9)])
    builder.add_edge('other', 'step0').add_edge('step8', 'last').add_edge('step8', 'twin')
    builder.add_node('twin', lambda state: dict(topic='a'))"""

SCENARIOS = {
    "schema": Scenario(
        kinds.UNKNOWN_SCHEMA,
        {"schema_definition": "State = vendor.create_schema()"},
    ),
    "middleware": Scenario(kinds.UNKNOWN_MIDDLEWARE, {"middleware": HIDDEN}, AGENT, HOOK_FAULTS),
    "agent": Scenario(kinds.UNKNOWN_AGENT_STATE, {"options": "$, **vendor.options"}, AGENT, HOOK_FAULTS),
    "hook": Scenario(kinds.UNKNOWN_PART, {"hook": HIDDEN}, AGENT, HOOK_FAULTS),
    "channel": Scenario(kinds.UNKNOWN_CHANNEL, {"reducer": HIDDEN}),
    "node": Scenario(kinds.UNKNOWN_NODE, {"action": HIDDEN}),
    "unfollowed-node": Scenario(
        kinds.UNFOLLOWED_NODE, {"action": "call20"}, {"definitions": DEEP_CALLS, "action": "call0"}
    ),
    "result": Scenario(kinds.UNKNOWN_RESULT, {"result": HIDDEN}),
    "update": Scenario(kinds.UNKNOWN_UPDATE, {"update": "{{**vendor.value @ ($)}}"}),
    "object": Scenario(
        kinds.OBJECT_UPDATE,
        {"update": "State(**$)", "written_defaults": ""},
        OBJECT_STATE,
        (
            ("SG301", {"reducer": "'a description'", "update": "dict({written_defaults})", "wiring": PARALLEL_WRITER}),
            ("SG302", {"reducer": "'a description'", "update": "dict({written_defaults})", "entry": FAN_OUT}),
            ("SG309", {"node_statement": "state.notes = ()"}),
        ),
    ),
    "goto": Scenario(kinds.UNKNOWN_GOTO, {"goto": HIDDEN}, {"result": GOTO, "goto": "'other'"}),
    "tools": Scenario(kinds.UNKNOWN_TOOLS, {"tools": HIDDEN}, TOOLS, TOOL_FAULTS),
    "tool-result": Scenario(kinds.UNKNOWN_TOOL_RESULT, {"tool_result": HIDDEN}, TOOLS, TOOL_FAULTS),
    "handoff": Scenario(
        kinds.UNKNOWN_HANDOFF,
        {"handoff": HIDDEN},
        HANDOFF,
        HANDOFF_FAULTS,
    ),
    "agent-node": Scenario(
        kinds.UNKNOWN_AGENT_HANDOFF,
        {"tools": HIDDEN},
        TOOLS | {"action": "create_agent('model', {tools})", "tool_result": "{handoff}", "handoff": "None"},
        HANDOFF_FAULTS,
    ),
    "payload": Scenario(
        kinds.UNKNOWN_PAYLOAD,
        {"payload": HIDDEN},
        SEND,
        (
            ("SG307", {"last_result": "dict(topic=state['heading'])"}),
            ("SG308", {"last_result": "dict(topic=state.topic)"}),
        ),
    ),
    "router": Scenario(
        kinds.UNKNOWN_ROUTER, {"router": HIDDEN}, faults=(("SG303", {"other_result": "dict(heading=1)"}),)
    ),
    "destination": Scenario(kinds.UNKNOWN_DESTINATION, {"label": HIDDEN}),
    "send-target": Scenario(
        kinds.UNKNOWN_SEND_TARGET,
        {"send_target": HIDDEN},
        SEND,
        (
            (
                "SG302",
                {"label": "[Send({send_target}, {payload}) for _ in state['topic']]", "last_result": "dict(state)"},
            ),
            ("SG401", {"send_target": "'missing'"}),
        ),
    ),
    "path-map": Scenario(kinds.UNKNOWN_PATH_MAP, {"path_map": HIDDEN}, {"path_map": "['last', END]"}),
    "nodes": Scenario(kinds.UNKNOWN_NODES, {"name": HIDDEN}),
    "edges": Scenario(kinds.UNKNOWN_EDGES, {"edge_target": HIDDEN}),
    "not-compiled": Scenario(kinds.NOT_COMPILED, {"compile": "vendor.graph"}),
    "exposed": Scenario(kinds.EXPOSED_BUILDER, {"exports": "$, builder"}),
    "search": Scenario(
        kinds.SEARCH_LIMIT,
        {"wiring": MANY_ROUTERS},
        faults=(("SG301", {"wiring": LATE_CONFLICT, "last_result": "dict(topic='b')", "label": "END"}),),
    ),
}


def render_program(slots, gap):
    slots = DEFAULT_SLOTS | slots
    slots |= {name: pattern.replace("$", slots[name]) for name, pattern in gap.items()}

    class Slots(dict):
        def __missing__(self, name):
            return slots[name].format_map(self)

    return HEADER + "from langgraph.graph import MessagesState\n" + TEMPLATE.format_map(Slots())


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return str(tmp_path_factory.mktemp("project") / "graph.py")


@cache
def find_codes(path, program):
    return get_codes(check_file(path, program, runtime="off"))


def find_gaps(path, program):
    checker = Checker(Settings(runtime="off"), use_cache=False)
    graphs = checker.query_model(path, program, lambda model: measure_coverage(model, Analyses(model)))
    return [gap for graph in graphs for gap in graph.gaps]


def test_every_kind_of_gap_has_a_scenario():
    all_kinds = {value for value in vars(kinds).values() if isinstance(value, kinds.GapKind)}
    assert {scenario.kind for scenario in SCENARIOS.values()} == all_kinds


def test_every_fault_is_found_without_a_gap(path):
    assert find_codes(path, render_program({}, {})) == []
    assert [(code, slots) for code, slots in FAULTS if code not in find_codes(path, render_program(slots, {}))] == []


@pytest.mark.parametrize("scenario", SCENARIOS.values(), ids=SCENARIOS)
def test_a_gap_lists_the_checks_that_it_silences(path, scenario):
    kind, gap, slots, faults = scenario
    assert find_gaps(path, render_program(slots, {})) == []
    reported = {other.problem: other for other in find_gaps(path, render_program(slots, gap))}[kind.problem]
    assert set(reported.disabled_checks) == set(kind.disabled_checks.split())
    existing_codes = find_codes(path, render_program(slots, {}))
    silenced = {
        code
        for code, fault in (*FAULTS, *faults)
        if find_codes(path, render_program(slots | fault, {})).count(code) > existing_codes.count(code)
        and code not in find_codes(path, render_program(slots | fault, gap))
    }
    assert " ".join(reported.disabled_checks) == " ".join(sorted(silenced))
