"""What a call on a graph is given: by `compile` or an agent factory, by `with_config`, and by its own arguments."""

import enum
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple

from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.interpreter import dicts, sequences
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Dict,
    Instance,
    LocatedValue,
    Value,
    is_none,
)
from flake8_stategraph.model.savers import read_saver
from flake8_stategraph.syntax.locations import Location

# `ensure_config` moves every other top-level key into `configurable`.
CONFIG_KEYS = frozenset(
    {"tags", "metadata", "callbacks", "run_name", "max_concurrency", "recursion_limit", "configurable", "run_id"}
)


class Presence(enum.Enum):
    ABSENT = enum.auto()
    PRESENT = enum.auto()
    UNKNOWN = enum.auto()


def merge_presences(presences: Iterable[Presence]) -> Presence:
    distinct = set(presences)
    return distinct.pop() if len(distinct) == 1 else Presence.UNKNOWN


class ConfigKey(NamedTuple):
    name: str
    location: Location


class RunConfig(NamedTuple):
    """The keys that any alternative of a config can have."""

    options: Sequence[ConfigKey] = ()  # those of `CONFIG_KEYS` at the top level
    configurable: Sequence[ConfigKey] = ()
    is_complete: bool = True

    @property
    def has_internal_key(self) -> bool:
        """Whether it passes a checkpointer or a runtime in the way that a parent graph or the server does."""
        return any(key.name.startswith("__pregel_") for key in self.configurable)

    def lacks_key(self, name: str) -> bool:
        """Return whether `configurable` certainly lacks `name`."""
        return self.is_complete and all(key.name != name for key in self.configurable)


def merge_configs(configs: Iterable[RunConfig]) -> RunConfig:
    configs = list(configs)
    return RunConfig(
        [key for config in configs for key in config.options],
        [key for config in configs for key in config.configurable],
        all(config.is_complete for config in configs),
    )


class RecordedCall(NamedTuple):
    """The arguments of a call, which are evaluated on demand."""

    interpreter: Interpreter
    arguments: Arguments
    condition: Condition

    def get_alternatives(self, index: int | None, name: str) -> list[Value] | None:
        """Return the values of an argument, none if it is not passed, or None if it may be passed by unpacking."""
        if (argument := self.arguments.get_argument(index, name)) is None:
            return None if self.arguments.has_unknown_unpacking else []
        return [value for _, value in self.interpreter.get_alternatives(argument.value, self.condition)]

    def get_presence(self, index: int | None, name: str) -> Presence:
        """Return whether an argument is an object, rather than missing, None or False."""
        values = self.get_alternatives(index, name)
        if values is None:
            return Presence.UNKNOWN
        return merge_presences(map(self._get_value_presence, values)) if values else Presence.ABSENT

    def get_constant(self, name: str, default: Hashable) -> Hashable:
        """Return a keyword argument, `default` if it is missing or None, or `Presence.UNKNOWN`."""
        match self.get_alternatives(None, name):
            case [] | [Constant(value=None)]:
                return default
            case [Constant(value=constant)]:
                return constant
        return Presence.UNKNOWN

    def read_strings(self, index: int | None, name: str) -> list[tuple[str, Location]]:
        """Return the known strings that an argument is, or that it lists."""
        argument = self.arguments.get_argument(index, name)
        parts = [argument] if argument else []
        for value in self.get_alternatives(index, name) or ():
            elements = sequences.get_elements(self.interpreter, value) if isinstance(value, Collection) else None
            parts += [LocatedValue(element.value, element.location) for element in elements or ()]
        values = ((self.interpreter.resolve_single_value(part.value, self.condition), part) for part in parts)
        return [
            (value.value, part.location)
            for value, part in values
            if isinstance(value, Constant) and isinstance(value.value, str)
        ]

    def read_config(self, index: int) -> RunConfig:
        values = self.get_alternatives(index, "config")
        return RunConfig(is_complete=False) if values is None else merge_configs(map(self._read_mapping, values))

    def read_bound_config(self) -> RunConfig:
        """Return the config of a `with_config` call, whose other keywords are keys too."""
        entries = [(name, argument) for name, argument in self.arguments.keywords.items() if name != "config"]
        keywords = RunConfig(is_complete=not self.arguments.has_unknown_unpacking)
        return merge_configs([self.read_config(0), keywords, *self._read_entries(entries)])

    def _get_value_presence(self, value: Value) -> Presence:
        if isinstance(value, Constant):
            return Presence.UNKNOWN if value.value else Presence.ABSENT
        is_object = isinstance(value, Instance | Dict) or read_saver(self.interpreter, value, self.condition)
        return Presence.PRESENT if is_object else Presence.UNKNOWN

    def _read_mapping(self, value: Value, *, is_nested: bool = False) -> RunConfig:
        if not isinstance(value, Dict):
            return RunConfig(is_complete=is_none(value))
        entries = [
            (str(key), entry) for key, guard, entry in dicts.get_entries(value) if guard.intersects(self.condition)
        ]
        own = RunConfig(is_complete=not value.incompleteness and value.base_condition is NEVER)
        return merge_configs([own, *self._read_entries(entries, is_nested=is_nested)])

    def _read_entries(self, entries: list[tuple[str, LocatedValue]], *, is_nested: bool = False) -> Iterator[RunConfig]:
        for name, entry in entries:
            keys = [ConfigKey(name, entry.key_location)]
            if is_nested or name not in CONFIG_KEYS:
                yield RunConfig(configurable=keys)
            elif name != "configurable":
                yield RunConfig(options=keys)
            else:
                alternatives = self.interpreter.get_alternatives(entry.value, self.condition)
                yield from (self._read_mapping(value, is_nested=True) for _, value in alternatives)


class GraphSetup(NamedTuple):
    """How one compiled graph or agent was made."""

    creation: RecordedCall  # of `compile`, or of the agent factory
    bindings: Sequence[RecordedCall] = ()  # of `with_config`
    checkpointer_index: int | None = None  # among the positional arguments of `creation`
