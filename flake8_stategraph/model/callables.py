"""The summary of a node, router, tool or hook: its signature, and the effects of one simulated call."""

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.callables import UnwrappedCallable
from flake8_stategraph.interpreter.contexts import CALLBACK_POLICY, ExecutionContext, ProgramPoint
from flake8_stategraph.interpreter.entry_points import simulate_callback
from flake8_stategraph.interpreter.events import (
    FunctionReturn,
    PossibleException,
    PostponedCall,
    SkippedBranch,
    UnknownCall,
)
from flake8_stategraph.interpreter.references import find_reachable_names
from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Coroutine,
    Dict,
    ExternalCallResult,
    ExternalName,
    Instance,
    Unknown,
    Value,
)
from flake8_stategraph.model.accesses import StateAccesses, summarize_accesses
from flake8_stategraph.model.annotations import AnnotationReader, UninjectedParameter, UnresolvedName
from flake8_stategraph.model.callback_arguments import (
    POSITIONAL_PARAMETERS,
    CallableRole,
    create_hook_arguments,
    create_node_arguments,
    create_tool_arguments,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.interrupts import InterruptSources, summarize_interrupt_sources
from flake8_stategraph.model.origins import create_decorator_origin, find_origin
from flake8_stategraph.model.returns import ReturnReader, ReturnSummary
from flake8_stategraph.model.routes import Route
from flake8_stategraph.model.service_uses import Service, ServiceUses, summarize_service_uses
from flake8_stategraph.model.tool_parameters import ToolParameter, read_tool_parameter
from flake8_stategraph.plugins.langgraph.agent_values import AgentValue
from flake8_stategraph.plugins.langgraph.builders import CompiledGraph
from flake8_stategraph.plugins.langgraph.events import GraphRun, Interrupt
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

_DATA_TYPES = {"typing.Dict", *(f"builtins.{name}" for name in ("str", "int", "float", "bool", "dict", "tuple"))}
_PARENT_COMMAND_NAMES = frozenset({"PARENT", "create_handoff_tool"})


class FunctionInfo(NamedTuple):
    name: str
    location: Location
    is_async: bool


class ControlEffects(NamedTuple):
    """What a call can do other than return, in any helper that it calls."""

    interrupts: Sequence[Location]
    may_raise: bool  # on purpose
    runs_graph: bool  # whose interrupts and parent commands then pass through it


class _Simulation(NamedTuple):
    returns: Sequence[ReturnSummary]
    accesses: StateAccesses
    skips_branches: bool
    context: ExecutionContext
    service_uses: Mapping[Service, ServiceUses] = MappingProxyType({})


@define_frozen_record
class CallableSummary:
    """Each part is computed on first use, and does not depend on the order of use."""

    role: CallableRole
    location: Location  # of the expression that passes it to the graph
    name: str | None  # under which LangGraph registers it, if that is known
    is_runnable: bool  # it is inside a `RunnableLambda`
    _context: ModelContext
    _callee: Value
    _unwrapped: UnwrappedCallable
    _annotations: AnnotationReader
    _condition: Condition
    _program_point: ProgramPoint | None
    is_over_limit: bool = False  # its function was simulated too often in this file

    @property
    def function(self) -> FunctionInfo | None:
        """The function whose body runs first, or None if that is not known."""
        entry = self._unwrapped.entry
        return FunctionInfo(entry.name, entry.location, entry.is_async) if entry else None

    @property
    def is_async(self) -> bool:
        return self._unwrapped.entry is not None and self._unwrapped.entry.is_async

    @cached_property
    def incompleteness(self) -> Incompleteness | None:
        """Why its code is not known at all."""
        if self._unwrapped.entry:
            return None
        described = self._unwrapped.described
        reason = described.reason if isinstance(described, Unknown) else "it is not a function"
        if isinstance(described, Instance):
            reason = f"it is an instance of {described.cls.name}, which has no known __call__"
        origin = find_origin(self._context.interpreter, described)
        if self._unwrapped.is_decorated:
            origin = create_decorator_origin(described)
        return Incompleteness(f"the callable is unknown: {reason}", self.location, origin)

    @property
    def unresolved_name(self) -> UnresolvedName | None:
        return self._annotations.unresolved_name

    @property
    def uninjected_parameters(self) -> list[UninjectedParameter]:
        return [] if self.is_runnable else self._annotations.find_uninjected_parameters()

    @cached_property
    def tool_parameters(self) -> Sequence[ToolParameter]:
        """The parameters that are injected, if it is a tool."""
        parameters = self._annotations.read_parameters() if self.role is CallableRole.TOOL else ()
        return list(filter(None, (read_tool_parameter(self._context.interpreter, other) for other in parameters)))

    @property
    def returns(self) -> Sequence[ReturnSummary]:
        return () if self._is_stateless_tool else self._simulation.returns

    @property
    def accesses(self) -> StateAccesses:
        return StateAccesses() if self._is_stateless_tool else self._simulation.accesses

    @property
    def skips_branches(self) -> bool:
        """Whether a constant test ruled out some of its code."""
        return self._simulation.skips_branches

    @cached_property
    def control_effects(self) -> ControlEffects:
        interpreter, context = self._context.interpreter, self._simulation.context
        for event in context.events:  # grows as postponed calls are evaluated
            if isinstance(event, PostponedCall):
                interpreter.force_value(event.thunk)
        return ControlEffects(
            [event.location for event in context.select_events(Interrupt)],
            may_raise=bool(context.select_events(PossibleException)),
            runs_graph=any(map(self._may_run_graph, context.select_events(GraphRun))),
        )

    @cached_property
    def interrupt_sources(self) -> InterruptSources:
        return summarize_interrupt_sources(self._context, self._simulation.context)

    @property
    def may_exit(self) -> bool:
        """Whether it can end a run by an exception or an interrupt."""
        if self.incompleteness or any(self.control_effects):
            return True
        calls = self._simulation.context.select_events(UnknownCall)
        # A library may call back into the user's code, such as a tool.
        return any(map(_may_run_user_code, calls)) or (bool(calls) and self.may_reference("interrupt"))

    @property
    def is_overridable(self) -> bool:
        """Whether it is a public method of an object whose class may be a subclass in another file."""
        receiver = self._callee.receiver if isinstance(self._callee, BoundMethod) else None
        return isinstance(receiver, Instance) and receiver.is_synthetic_self and not (self.name or "").startswith("_")

    def mentions_name(self, *names: str) -> bool:
        """Return whether its own body has one of `names`, which is much cheaper to tell than what it does."""
        function = self._unwrapped.original
        return function is not None and not function.names.isdisjoint(names)

    def get_service_uses(self, service: Service) -> ServiceUses:
        if not self.mentions_name(service, f"get_{service}"):
            return ServiceUses()
        return self._simulation.service_uses.get(service, ServiceUses())

    def may_reference(self, *library_names: str) -> bool:
        """Return whether any code that it can reach, simulated or not, uses one of `library_names`."""
        return not self._reachable_names.isdisjoint(library_names)

    def locate_route_name(self, route: Route) -> Location:
        """Return where the name of `route` is written if that is in the function itself, and otherwise its return."""
        function = self._unwrapped.original
        is_own = route.location.contains(route.literal) or (function and function.body.contains(route.literal))
        return route.literal if route.literal and is_own else route.location

    @cached_property
    def _reachable_names(self) -> frozenset[str]:
        return find_reachable_names(self._context.interpreter, self._callee)

    def _may_run_graph(self, run: GraphRun) -> bool:
        is_injected = isinstance(run.receiver, Unknown) and run.receiver.is_parameter
        if is_injected and any(isinstance(value, Dict) for value in run.arguments.values[:1]):
            return True
        return any(
            isinstance(receiver, CompiledGraph | AgentValue)
            or (isinstance(receiver, Unknown) and self.may_reference(*_PARENT_COMMAND_NAMES))
            for _, receiver in self._context.interpreter.get_alternatives(run.receiver, self._condition)
        )

    @cached_property
    def _simulation(self) -> _Simulation:
        if self.incompleteness or self.is_over_limit:
            reason = self.incompleteness.reason if self.incompleteness else "too many agents of this file use it"
            unknown = ReturnReader(self._context, Unknown(reason), self.location, self._condition)
            accesses = StateAccesses(reads_all_keys=self.is_over_limit, replaces_state=self.is_over_limit)
            return _Simulation([self._read_result(unknown)], accesses, False, ExecutionContext(CALLBACK_POLICY))
        interpreter = self._context.interpreter
        # LangGraph runs a generator to its end, and takes the last item as its result.
        entry = self._unwrapped.entry
        generator = entry if entry and entry.is_generator and self.role is CallableRole.NODE else None
        result, context = simulate_callback(
            interpreter, self._callee, self._create_arguments, self._condition, self._program_point, generator
        )
        return_events = context.select_events(FunctionReturn)
        returns = [
            self._read_result(ReturnReader(self._context, value, location, condition & return_condition))
            for condition, value in self._await_result(result)
            for return_condition, location in self._find_return_statements(return_events, value, condition)
        ]
        accesses = summarize_accesses(interpreter, context.events)
        service_uses = summarize_service_uses(context, self._condition)
        return _Simulation(returns, accesses, bool(context.select_events(SkippedBranch)), context, service_uses)

    def _create_arguments(self) -> Arguments:
        interpreter = self._context.interpreter
        if self.role is CallableRole.TOOL:
            return create_tool_arguments(interpreter, self.tool_parameters, self.location)
        if self.role in POSITIONAL_PARAMETERS:
            return create_hook_arguments(interpreter, self.role, self.location)
        services = [service for service in Service if not self.is_runnable and self._annotations.is_injected(service)]
        return create_node_arguments(interpreter, self._annotations.parameter_names or [], services, self.location)

    def _read_result(self, reader: ReturnReader) -> ReturnSummary:
        match self.role:
            case CallableRole.ROUTER:
                return reader.read_router_result()
            case CallableRole.NODE | CallableRole.HOOK_FUNCTION:
                return reader.read_node_result()
            case CallableRole.TOOL if self._returns_plain_data:
                return reader.read_tool_result(is_plain_data=True)
            case CallableRole.TOOL | CallableRole.TOOL_WRAPPER:
                return reader.read_tool_result()
            case CallableRole.MODEL_WRAPPER:
                return reader.read_model_result()
            case CallableRole.PROMPT:
                return reader.read_prompt_result()

    @cached_property
    def _is_stateless_tool(self) -> bool:
        """Whether it neither receives the state nor returns a `Command`. Most tools then need no simulation."""
        function = self._unwrapped.entry
        if self.role is not CallableRole.TOOL or function is None or "Command" in function.names:
            return False
        return self._returns_plain_data and not self.tool_parameters

    @cached_property
    def _returns_plain_data(self) -> bool:
        """Whether its return annotation rules out a `Command`."""
        hint = None if self._unwrapped.is_decorated else self._annotations.read_return_hint()
        return hint is not None and all(member.name in _DATA_TYPES for member in hint.get_members())

    def _await_result(self, result: Value) -> list[tuple[Condition, Value]]:
        get_alternatives = self._context.interpreter.get_alternatives
        return [
            pair
            for condition, value in get_alternatives(result, self._condition)
            for pair in get_alternatives(
                value.result if self.is_async and isinstance(value, Coroutine) else value, condition
            )
        ]

    def _find_return_statements(
        self, events: list[FunctionReturn], value: Value, condition: Condition
    ) -> list[tuple[Condition, Location]]:
        """Return the statements that give `value`, preferably in the function below the decorators."""
        get_alternatives = self._context.interpreter.get_alternatives
        for function in dict.fromkeys((self._unwrapped.original, self._unwrapped.entry)):
            own = [event for event in events if event.function is function and event.condition.intersects(condition)]
            depth = min((event.stack_depth for event in own), default=0)
            statements = [
                (event.condition, event.location)
                for event in own
                if event.stack_depth == depth
                and any(returned is value for _, returned in get_alternatives(event.value, event.condition))
            ]
            if statements:
                return statements
        return [(condition, self.location)]


def _may_run_user_code(call: UnknownCall) -> bool:
    """An unresolved import may be one of the user's modules."""
    target = call.target
    if isinstance(target, ExternalName | ExternalCallResult):
        package = (target.name if isinstance(target, ExternalName) else target.callee_name).partition(".")[0]
        return package not in sys.stdlib_module_names and not package.startswith(("langchain", "langgraph", "pydantic"))
    return not any(hasattr(builtin_type, call.method) for builtin_type in (str, list, dict, set))
