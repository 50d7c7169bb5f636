"""What a rule is, and what it yields."""

import enum
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from flake8_stategraph.records import define_frozen_record

if TYPE_CHECKING:
    from flake8_stategraph.analyses.provider import Analyses
    from flake8_stategraph.model.agents import Agent
    from flake8_stategraph.model.fields import Field
    from flake8_stategraph.model.graphs import Graph
    from flake8_stategraph.model.invocations import Invocation
    from flake8_stategraph.model.parts import Part
    from flake8_stategraph.model.schemas import Schema
    from flake8_stategraph.model.served_graphs import ServedGraph
    from flake8_stategraph.model.tables import ChannelTable, UseSite
    from flake8_stategraph.model.tool_calls import ToolCall
    from flake8_stategraph.project.facts import Fact, FactKind
    from flake8_stategraph.rules.fix_requests import FixRequest
    from flake8_stategraph.syntax.locations import Location

type Check[T] = Callable[[T, Analyses], Iterable[Violation]]


class FailureMode(enum.Enum):
    BUILD_ERROR = enum.auto()  # it raises when the graph is built or compiled
    RUN_ERROR = enum.auto()
    SILENT = enum.auto()


class Violation(NamedTuple):
    """`message` names the subject, then what will happen, then what to do."""

    message: str
    location: Location  # of the faulty expression, in any file
    site: UseSite | None = None  # what brings it into the graph
    failure_mode: FailureMode | None = None  # if it differs from the rule's
    related: tuple[Location, str] | None = None
    fix: FixRequest | None = None
    refuted_by: tuple[Fact, ...] = ()  # it is withdrawn if another file establishes one of these


@define_frozen_record
class Rule:
    """`documentation` is a summary line, an explanation, and a diff from a faulty example to a correct one."""

    code: str
    name: str
    documentation: str | None
    failure_mode: FailureMode
    check_field: Check[Field] | None = None
    check_schema: Check[Schema] | None = None
    check_table: Check[ChannelTable] | None = None
    check_graph: Check[Graph] | None = None
    check_agent: Check[Agent] | None = None
    check_unwired_part: Check[Part] | None = None
    check_served_graph: Check[ServedGraph] | None = None
    check_tool_call: Check[ToolCall] | None = None
    check_invocation: Check[Invocation] | None = None
    # A violation of `check_graph` is withdrawn if another file establishes one of these about the graph.
    refuted_by: tuple[FactKind, ...] = ()
