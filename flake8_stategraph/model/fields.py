"""The keys of a schema."""

from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter.entry_points import simulate_callback
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Collection,
    Constant,
    Dict,
    ExternalCallResult,
    Instance,
    LocatedValue,
    Unknown,
    Value,
)
from flake8_stategraph.model.channels import UNKNOWN, Channel, is_channel, read_channel
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.hints import Hint
from flake8_stategraph.model.ignored_reducers import IgnoredReducer, IgnoredReducerFinder
from flake8_stategraph.model.reducers import Reducer, create_reducer
from flake8_stategraph.model.value_types import ValueType, get_value_type
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

ROOT = "__root__"
RESERVED_NAMES = frozenset(
    """checkpoint_id checkpoint_map checkpoint_ns configurable langsmith:hidden __input__ __interrupt__ __resume__
    __error__ __no_writes__ __pregel_send __pregel_read __pregel_checkpointer __pregel_stream __pregel_resuming
    __pregel_task_id __pregel_push __pregel_pull""".split()  # noqa: SIM905
)
_FIELD_FUNCTIONS = ("pydantic.Field", "pydantic.v1.Field", "langchain_core.pydantic_v1.Field", "dataclasses.field")


class DefaultValue(NamedTuple):
    location: Location
    is_empty: bool | None  # falsy; None if that is not known


@define_frozen_record
class Field:
    name: str
    location: Location  # of the declaration
    _context: ModelContext
    _hint: Hint
    _owner: Class | None = None
    _condition: Condition = ALWAYS
    _assigned_value: LocatedValue | None = None
    _known_channel: Channel | None = None  # overrides the annotation
    unresolved_name: str | None = None  # makes the evaluation of its annotation fail

    @cached_property
    def channel(self) -> Channel:
        if self.unresolved_name:
            return Channel(UNKNOWN, unknown_reason=f"{self.unresolved_name} is not defined")
        return self._known_channel or read_channel(self._context, self._hint, self._condition)

    @property
    def title(self) -> str:
        if self.name == ROOT:
            return "the state"
        return repr(f"{self._owner.name}.{self.name}" if self._owner else self.name)

    @property
    def title_with_location(self) -> str:
        return self.title if self.location.is_in_stub else f"{self.title} ({self.location.path_and_line})"

    @property
    def annotation(self) -> Location:
        return self._hint.location

    @property
    def type_location(self) -> Location:
        """The annotation, without `Required` or `NotRequired`."""
        return self._hint.strip_requiredness().location

    @property
    def owner_location(self) -> Location | None:
        """The definition of the class that declares it."""
        return self._owner.location if self._owner else None

    @property
    def value_type(self) -> ValueType:
        return get_value_type(self._context.interpreter, self._hint)

    @property
    def has_assigned_value(self) -> bool:
        return self._assigned_value is not None

    @property
    def has_metadata(self) -> bool:
        return bool(self._hint.strip_requiredness().metadata)

    @property
    def is_class_variable(self) -> bool:
        return self._hint.name in ("typing.ClassVar", "typing.Final") or self.name == "model_config"

    @property
    def has_channel_as_type(self) -> bool:
        return is_channel(self._context.interpreter, self._hint.strip_requiredness().value)

    @cached_property
    def ignored_reducer(self) -> IgnoredReducer | None:
        finder = IgnoredReducerFinder(self._context.interpreter, self._hint, self._owner, self._condition)
        return finder.find_first(self.channel)

    @cached_property
    def default(self) -> DefaultValue | None:
        """The value that is assigned to it, or that `Field(...)` gives it."""
        assigned = [self._assigned_value] if self._assigned_value else []
        for candidate in (*assigned, *self._hint.strip_requiredness().metadata):
            value = self._context.interpreter.resolve_single_value(candidate.value)
            if isinstance(value, ExternalCallResult) and value.callee_name in _FIELD_FUNCTIONS:
                value = self._read_field_default(value.arguments)
            elif candidate is not self._assigned_value:
                continue
            if not (isinstance(value, Constant) and value.value is ...):
                return DefaultValue(candidate.location, _is_empty(value))
        return None

    def is_omitted(self, side: str) -> bool:
        """Return whether a marker may keep it out of an agent's "input" or "output" schema."""
        interpreter = self._context.interpreter
        for part in self._hint.walk_parts():
            for value in (interpreter.resolve_single_value(item.value) for item in part.metadata):
                if isinstance(value, Instance) and value.cls.name == "OmitFromSchema":
                    setting = value.scope.get_latest_value(side)
                    if not isinstance(setting, Constant) or setting.value:
                        return True
        return False

    @property
    def is_private(self) -> bool:
        return self.is_omitted("input") and self.is_omitted("output")

    def locate_part(self, part: Location | None) -> Location:
        """Return `part` if it is on the first line of the annotation, and otherwise the annotation."""
        inner = self.annotation.narrow_to(part)
        return inner if inner.span.line == self.annotation.span.line else self.annotation

    def create_candidate_reducer(self, qualified_name: str, location: Location) -> Reducer:
        """Return the library function `qualified_name` as it would behave as this key's reducer."""
        interpreter = self._context.interpreter
        function = interpreter.get_external_value(qualified_name)
        return create_reducer(interpreter, function, location, self.value_type, self._condition)

    def with_unknown_channel(self, reason: str) -> Field:
        hint, channel = Hint(Unknown(reason), self.annotation), Channel(UNKNOWN, unknown_reason=reason)
        return Field(self.name, self.location, self._context, hint, self._owner, self._condition, None, channel)

    def _read_field_default(self, arguments: Arguments) -> Value:
        interpreter = self._context.interpreter
        if factory := arguments.get_argument(None, "default_factory"):
            result, _ = simulate_callback(interpreter, factory.value, lambda: Arguments(self.location))
            return interpreter.resolve_single_value(result)
        default = arguments.get_argument(0, "default")
        return interpreter.resolve_single_value(default.value) if default else Constant(...)


def _is_empty(value: Value) -> bool | None:
    if isinstance(value, Constant):
        return not value.value
    if isinstance(value, Collection):
        return None if any(element.is_unpacked for element in value.elements) else not value.elements
    return not value.entries if isinstance(value, Dict) and not value.incompleteness else None
