"""What one result of a node, router, tool or hook means: its updates and routes."""

import enum
from collections.abc import Sequence

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.values import (
    Collection,
    Constant,
    Coroutine,
    Dict,
    Element,
    ExternalCallResult,
    Instance,
    LocatedValue,
    Unknown,
    Value,
    get_builtin_type,
    is_none,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.origins import describe_unknown_value
from flake8_stategraph.model.routes import Payload, Route
from flake8_stategraph.model.updates import Update, summarize_update
from flake8_stategraph.plugins.langgraph.names import HANDLER, is_stub_instance
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

_SCALAR_TYPES = (str, bool, int, float)


class ReturnKind(enum.Enum):
    DICT = enum.auto()
    STATE = enum.auto()  # the state argument itself
    COMMAND = enum.auto()
    OTHER = enum.auto()
    # A keyed state cannot take these from a node.
    MESSAGE = enum.auto()
    COROUTINE = enum.auto()
    SCALAR = enum.auto()
    COLLECTION = enum.auto()
    SEND_COLLECTION = enum.auto()


_UPDATE_KINDS = (ReturnKind.DICT, ReturnKind.STATE, ReturnKind.COMMAND, ReturnKind.OTHER)


@define_frozen_record
class ReturnSummary:
    """One value that one `return` can give."""

    location: Location
    condition: Condition
    kind: ReturnKind = ReturnKind.OTHER
    updates: Sequence[Update] = ()
    routes: Sequence[Route] = ()
    parent_returns: Sequence[ReturnSummary] = ()  # by `Command.PARENT`
    incompleteness: Incompleteness | None = None
    builtin_type: type | None = None
    literal: Location | None = None  # where a constant or a collection is written
    wrapped_update: Update | None = None  # the dict in a tuple of one element
    has_none_goto: bool = False  # `Command(goto=None)`, which LangGraph tries to iterate

    @property
    def is_valid_update(self) -> bool:
        return self.kind in _UPDATE_KINDS


class ReturnReader:
    """Summarises `value` as returned at `location` under `condition`. Call one `read_*` method, once."""

    def __init__(self, context: ModelContext, value: Value, location: Location, condition: Condition) -> None:
        self._context = context
        self._interpreter = context.interpreter
        self._value = value
        self._location = location
        self._condition = condition
        self._updates: list[Update] = []
        self._routes: list[Route] = []
        self._parent_returns: list[ReturnSummary] = []
        self._incompleteness: Incompleteness | None = None
        self._has_none_goto = False

    def read_router_result(self) -> ReturnSummary:
        self._add_routes(self._value, self._condition)
        return self._build_summary(self._classify_value())

    def read_tool_result(self, *, is_plain_data: bool = False) -> ReturnSummary:
        """Anything but commands becomes the content of a message. With `is_plain_data`, an unknown value is none."""
        value = self._value
        if isinstance(value, Instance) and self._is_instance(value, "Command"):
            self._add_command(value, self._condition)
            return self._build_summary(ReturnKind.COMMAND)
        if isinstance(value, Collection) and value.builtin_type is list:
            if any(self._is_instance(element.value, "Command") for element in value.elements):
                self._add_collection(value)
        elif not is_plain_data and self._is_unknown_result(value):
            self._mark_unknown(value)
        return self._build_summary(ReturnKind.OTHER)

    def read_model_result(self) -> ReturnSummary:
        value = self._value
        if isinstance(value, Instance) and self._is_instance(value, "ExtendedModelResponse"):
            argument = value.arguments.get_argument(1, "command")
            for guard, command in (
                self._interpreter.get_alternatives(argument.value, self._condition) if argument else ()
            ):
                if isinstance(command, Instance) and self._is_instance(command, "Command"):
                    self._add_command(command, guard)
                elif not is_none(command):
                    self._mark_unknown(command)
        elif self._is_unknown_result(value):
            self._mark_unknown(value)
        return self._build_summary(ReturnKind.OTHER)

    def read_prompt_result(self) -> ReturnSummary:
        return self._build_summary(ReturnKind.OTHER)

    def read_node_result(self) -> ReturnSummary:
        value, kind = self._value, self._classify_value()
        if isinstance(value, Collection) and value.builtin_type is not object:
            kind = self._add_collection(value)
        elif isinstance(value, Instance) and kind is ReturnKind.COMMAND:
            self._add_command(value, self._condition)
        elif self._is_instance(value, "Send"):
            self._add_routes(value, self._condition)
        elif self._may_be_runnable(value):
            self._mark_unknown(Unknown("it may be a Runnable, which LangGraph invokes"))
        elif kind in _UPDATE_KINDS and isinstance(value, Dict | Instance):
            self._add_update(value, self._condition)
        elif kind in _UPDATE_KINDS and not is_none(value):
            self._mark_unknown(value)
        return self._build_summary(kind)

    def _classify_value(self) -> ReturnKind:
        value = self._value
        if isinstance(value, Dict):
            return ReturnKind.DICT if type(value) is Dict else ReturnKind.STATE
        if isinstance(value, Coroutine):
            return ReturnKind.COROUTINE
        if self._is_instance(value, "Command"):
            return ReturnKind.COMMAND
        if self._is_instance(value, "BaseMessage"):
            return ReturnKind.MESSAGE
        return ReturnKind.SCALAR if get_builtin_type(value) in _SCALAR_TYPES else ReturnKind.OTHER

    def _build_summary(self, kind: ReturnKind) -> ReturnSummary:
        value, wrapped_update = self._value, None
        if isinstance(value, Collection) and value.builtin_type is tuple:
            match value.elements:
                case [Element(value=Dict() as inner)] if type(inner) is Dict:
                    wrapped_update = summarize_update(self._interpreter, inner, self._location, self._condition)
        return ReturnSummary(
            self._location,
            self._condition,
            kind,
            self._updates,
            self._routes,
            self._parent_returns,
            self._incompleteness,
            get_builtin_type(value),
            value.location if isinstance(value, Constant | Collection) else None,
            wrapped_update,
            self._has_none_goto,
        )

    def _is_instance(self, value: Value, class_name: str) -> bool:
        return is_stub_instance(self._interpreter, value, class_name)

    def _is_unknown_result(self, value: Value) -> bool:
        """What a handler returns is summarised with the tool or hook that it calls."""
        is_delegated = isinstance(value, ExternalCallResult) and value.callee_name == HANDLER
        return isinstance(value, Unknown) and value.builtin_type is None and not is_delegated

    def _mark_unknown(self, value: Value) -> None:
        self._incompleteness = describe_unknown_value(self._interpreter, "the result", value, self._location)

    def _add_collection(self, collection: Collection) -> ReturnKind:
        elements = [
            pair
            for element in collection.elements
            for pair in self._interpreter.get_alternatives(element.value, self._condition & element.condition)
        ]
        for _, value in elements if collection.builtin_type is not set else ():
            if self._may_be_command(value):
                self._mark_unknown(value)
        if not any(self._is_instance(value, "Command") for _, value in elements):
            if self._incompleteness:
                return ReturnKind.OTHER
            are_sends = elements and all(self._is_instance(value, "Send") for _, value in elements)
            return ReturnKind.SEND_COLLECTION if are_sends else ReturnKind.COLLECTION
        for condition, value in elements:
            if isinstance(value, Instance) and self._is_instance(value, "Command"):
                self._add_command(value, condition)
            elif isinstance(value, Dict):
                self._add_update(value, condition)
        return ReturnKind.OTHER

    def _may_be_runnable(self, value: Value) -> bool:
        if not isinstance(value, Instance):
            return False
        if self._is_instance(value, "RunnableLambda") or self._is_instance(value, "ToolNode"):
            return True
        mro = classes.compute_mro(self._interpreter, value.cls)
        has_invoke = classes.lookup_class_attribute(self._interpreter, mro, "invoke") is not None
        return has_invoke and classes.find_unknown_attributes(self._interpreter, mro) is not None

    def _may_be_command(self, value: Value) -> bool:
        if isinstance(value, Instance):
            mro = classes.compute_mro(self._interpreter, value.cls)
            return classes.find_unknown_attributes(self._interpreter, mro) is not None
        return isinstance(value, Unknown) and value.builtin_type is None

    def _add_command(self, command: Instance, condition: Condition) -> None:
        interpreter, arguments = self._interpreter, command.arguments
        if arguments.has_unknown_unpacking or not command.cls.location.source.is_stub:
            self._mark_unknown(Unknown("the arguments of the Command are not known"))
            return
        graph, update, goto = (arguments.get_argument(None, name) for name in ("graph", "update", "goto"))
        for guard, addressee in interpreter.get_alternatives(graph.value if graph else Constant(None), condition):
            if not isinstance(addressee, Constant):
                self._mark_unknown(addressee)
                continue
            reader = self if is_none(addressee) else ReturnReader(self._context, command, self._location, guard)
            for update_condition, value in interpreter.get_alternatives(update.value, guard) if update else ():
                reader._add_update(value, update_condition)
            if goto:
                reader._add_routes(goto.value, guard, ignores_none=True)
                self._has_none_goto |= self._is_certainly_none(goto, guard)
            if reader is not self:
                self._parent_returns.append(reader._build_summary(ReturnKind.COMMAND))

    def _is_certainly_none(self, argument: LocatedValue, condition: Condition) -> bool:
        """A variable may hold None only on paths that never run, unlike the argument's own expression."""
        values = [value for _, value in self._interpreter.get_alternatives(argument.value, condition)]
        literals = [value.location for value in values if isinstance(value, Constant) and value.value is None]
        return any(map(argument.location.contains, literals)) or 0 < len(literals) == len(values)

    def _add_update(self, value: Value, condition: Condition) -> None:
        if not is_none(value):
            self._updates.append(summarize_update(self._interpreter, value, self._location, condition))

    def _add_routes(self, value: Value, condition: Condition, *, ignores_none: bool = False) -> None:
        for guard, alternative in self._interpreter.get_alternatives(value, condition):
            if isinstance(alternative, Collection) and alternative.builtin_type in (list, tuple):
                elements = alternative.elements
            else:
                elements = [] if ignores_none and is_none(alternative) else [Element(alternative, self._location)]
            for element in elements:
                if element.condition.intersects(guard):
                    target = (
                        Unknown("it is unpacked from an unknown iterable") if element.is_unpacked else element.value
                    )
                    for route_condition, route in self._interpreter.get_alternatives(target, guard & element.condition):
                        self._add_route(route, route_condition, element.may_repeat)

    def _add_route(self, target: Value, condition: Condition, may_repeat: bool) -> None:
        argument, location = None, self._location
        if isinstance(target, Instance) and self._is_instance(target, "Send"):
            missing = LocatedValue(Unknown("the arguments of the Send are not known"), location)
            argument = target.arguments.get_argument(1, "arg") or missing
            target = (target.arguments.get_argument(0, "node") or missing).value
        for guard, name in self._interpreter.get_alternatives(target, condition):
            payload = Payload(self._context, argument, guard) if argument else None
            if isinstance(name, Constant):
                self._routes.append(Route(name.value, location, guard, None, name.location, payload, may_repeat))
            else:
                incompleteness = describe_unknown_value(self._interpreter, "the destination", name, location)
                self._routes.append(Route(None, location, guard, incompleteness, None, payload, may_repeat))
