"""How a caller uses what a call on a graph returns. Compare with `Pregel.invoke` and `pregel.main._output`."""

import enum
import types
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from flake8_stategraph.conditions import NEVER, Condition
from flake8_stategraph.interpreter.events import Region, RegionKind
from flake8_stategraph.interpreter.observations import ObservedValue, UseKind, ValueUse
from flake8_stategraph.interpreter.values import Collection, Constant, is_postponed_call
from flake8_stategraph.model.run_settings import Presence, RecordedCall
from flake8_stategraph.plugins.langgraph.events import AccessStyle, GraphRun
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.read_contexts import is_asserted_absent, may_read_other_value
from flake8_stategraph.syntax.text_index import GROWING_METHODS

_ITERATIONS = (UseKind.ITERATION, UseKind.ASYNC_ITERATION)
_DATA_USES = (UseKind.ITEM, UseKind.MEMBERSHIP, UseKind.UNPACKING, *_ITERATIONS)
_ITERATOR_METHODS = ("stream", "get_state_history")


class Payload(enum.Enum):
    """What the keys of a dict are."""

    OUTPUT = enum.auto()  # those of the output schema
    STATE = enum.auto()  # all the channels
    UPDATES = enum.auto()  # node names


@define_frozen_record
class ResultRead:
    payload: Payload
    key: str
    style: AccessStyle | None  # None for `key in item` and `name == key`
    location: Location
    key_location: Location
    _use: ValueUse
    _run: GraphRun

    @property
    def raises(self) -> bool:
        """Whether a missing key makes it raise."""
        return self.style not in (AccessStyle.GET, None)

    @property
    def may_be_intended(self) -> bool:
        """Whether it may be there for another value than this result, or to assert that the key is missing."""
        if self.raises and self._run.condition.implies(self._use.condition):
            return False
        stack = self._run.call_stack
        body = stack[-1].body.node if stack else self._run.location.source.module
        node = self.location.node
        return may_read_other_value(body, node) or (not self.raises and is_asserted_absent(body, node))

    def is_fallback_of(self, other: ResultRead) -> bool:
        """Return whether both are in one `a or b`, or in one `get(key, default)`."""
        events = self._run.context.events
        chains = (
            events[event.indexes]
            for event in events
            if isinstance(event, Region) and event.kind is RegionKind.FALLBACK_CHAIN
        )
        return any(self._use in chain and other._use in chain for chain in chains)


class Misuse(enum.Enum):
    NOT_AWAITED = enum.auto()  # a coroutine is used as its result
    DISCARDED = enum.auto()  # a coroutine or generator never starts
    NOT_ASYNC = enum.auto()  # `await` or `async for` on the result of a sync method
    NOT_ASYNC_ITERATED = enum.auto()  # `for` or `await` on an async generator
    NOT_A_STREAM = enum.auto()  # `async for` on a coroutine


class ItemMismatch(NamedTuple):
    """A stream item with the parts `part_names`, or a dict of updates if there are none, is used as something else."""

    location: Location
    part_names: Sequence[str]
    target_count: int | None  # None if it is read as a dict


class ResultUsage:
    def __init__(self, call: RecordedCall, run: GraphRun, get_default_mode: Callable[[], Hashable]) -> None:
        self._call = call
        self._run = run
        self._get_default_mode = get_default_mode
        self._sync_method = run.method.removeprefix("a")
        self._is_async = run.method != self._sync_method
        self.is_iterator = self._sync_method in _ITERATOR_METHODS

    @cached_property
    def misuse(self) -> Misuse | None:
        """How the result is treated as the wrong kind of object, on every path."""
        result, is_iterator = self._run.result, self.is_iterator
        if (
            result is None
            or self._sync_method == "stream_events"
            or _has_use(result, UseKind.MUTATION, UseKind.TYPE_TEST)
        ):
            return None
        uses = [use for use in result.uses if self._run.condition.implies(use.condition) and not use.is_handled]
        kinds = {use.kind for use in uses}
        if UseKind.DISCARD in kinds and len(result.uses) == 1 and (self._is_async or is_iterator):
            return Misuse.DISCARDED
        if not self._is_async:
            return Misuse.NOT_ASYNC if kinds & {UseKind.AWAIT, UseKind.ASYNC_ITERATION} else None
        if is_iterator:
            return Misuse.NOT_ASYNC_ITERATED if kinds & {UseKind.AWAIT, UseKind.ITERATION} else None
        if UseKind.ASYNC_ITERATION in kinds:
            return Misuse.NOT_A_STREAM
        is_read = any(
            use.kind in _DATA_USES or (use.name and not hasattr(types.CoroutineType, use.name)) for use in uses
        )
        return Misuse.NOT_AWAITED if is_read and not _has_use(result, UseKind.AWAIT) else None

    @cached_property
    def reads(self) -> list[ResultRead]:
        return [read for value, payload, guard in self._find_dicts() for read in self._read_dict(value, payload, guard)]

    def tests_presence(self, key: str) -> bool:
        """Return whether the caller tests `key in result`."""
        uses = (use for value, _, _ in self._find_dicts() for use in value.uses)
        return any(use.kind is UseKind.MEMBERSHIP and self._get_constant(use) == key for use in uses)

    @cached_property
    def item_mismatches(self) -> list[ItemMismatch]:
        if not self._items or (part_names := self._part_names) is None:
            return []
        items = (item for item in self._items if not _has_use(item, UseKind.TYPE_TEST))
        mismatches = []
        for use in (use for item in items for use in item.uses if not use.is_handled):
            # A dict of updates unpacks to its one key.
            if use.target_count not in (0, len(part_names) or 1) and self._get_constant(use) == 0:
                mismatches.append(ItemMismatch(use.location, part_names, use.target_count))
            elif part_names and self._is_dict_access(use):
                mismatches.append(ItemMismatch(use.location, part_names, None))
        return mismatches[:1]

    def _is_dict_access(self, use: ValueUse) -> bool:
        if use.kind is UseKind.ITEM:
            return isinstance(self._get_constant(use), str)
        return use.kind is UseKind.METHOD and use.name in ("get", "items", "keys", "values")

    @cached_property
    def _values(self) -> list[ObservedValue]:
        """The result, after `await` if it needs one. With other options than these, it has another format."""
        result, get_constant = self._run.result, self._call.get_constant
        if not (result and result.uses) or get_constant("version", "v1") != "v1" or get_constant("output_keys", None):
            return []
        needs_await = self._is_async and not self.is_iterator
        return _derive_values([result], UseKind.AWAIT) if needs_await else [result]

    @cached_property
    def _items(self) -> list[ObservedValue]:
        return _derive_values(self._values, *_ITERATIONS) if self._sync_method == "stream" else []

    @cached_property
    def _stream_mode(self) -> Hashable:
        """A mode, `list` for a list of modes, or `Presence.UNKNOWN`."""
        match self._call.get_alternatives(None, "stream_mode"):
            case [Collection(builtin_type=builtin_type)] if builtin_type is list:
                return list
        return self._call.get_constant("stream_mode", None) or self._get_default_mode()

    @cached_property
    def _part_names(self) -> Sequence[str] | None:
        """The parts of each stream item: none for a dict of updates, and None if they are not known."""
        mode, has_subgraphs = self._stream_mode, self._call.get_constant("subgraphs", False)
        if Presence.UNKNOWN in (mode, has_subgraphs):
            return None
        if prefix := [*(["namespace"] if has_subgraphs else []), *(["mode"] if mode is list else [])]:
            return [*prefix, "data"]
        return ("message", "metadata") if mode == "messages" else () if mode == "updates" else None

    def _find_dicts(self) -> Iterator[tuple[ObservedValue, Payload, Condition | None]]:
        """Yield each dict in the result, with the condition under which it has those keys, if it does not always."""
        values, method = self._values, self._sync_method
        if values and method in ("invoke", "batch") and self._call.get_constant("stream_mode", "values") == "values":
            outputs = values if method == "invoke" else _derive_values(values, UseKind.ITERATION, UseKind.ITEM)
            yield from ((output, Payload.OUTPUT, None) for output in outputs)
        elif method in ("get_state", "get_state_history"):
            snapshots = values if method == "get_state" else _derive_values(values, *_ITERATIONS)
            states = _derive_values(snapshots, UseKind.ATTRIBUTE, name="values")
            yield from ((state, Payload.STATE, None) for state in states)
        elif self._items and self._call.get_constant("subgraphs", False) is False:
            for mode, payload in (("values", Payload.STATE), ("updates", Payload.UPDATES)):
                if self._stream_mode == mode:
                    yield from ((item, payload, None) for item in self._items)
                elif self._stream_mode is list:
                    equals = self._call.interpreter.bdd.get_equality
                    yield from ((data, payload, equals(name.symbol, mode)) for name, data in _find_pairs(self._items))

    def _read_dict(self, value: ObservedValue, payload: Payload, guard: Condition | None) -> Iterator[ResultRead]:
        uses = [use for use in value.uses if guard is None or (use.condition & ~guard) is NEVER]
        tested_keys = {self._get_constant(use) for use in uses if use.kind is UseKind.MEMBERSHIP}
        get_conditions: dict[str, Condition] = {}
        has_type_test, may_be_modified = _has_use(value, UseKind.TYPE_TEST), False
        for use in uses:
            key = self._get_constant(use)
            may_be_modified |= use.kind is UseKind.MUTATION or use.name in GROWING_METHODS
            if use.name and not hasattr(dict, use.name):
                if not (has_type_test or use.is_handled):
                    style = AccessStyle.METHOD if use.kind is UseKind.METHOD else AccessStyle.ATTRIBUTE
                    yield self._create_read(payload, use.name, style, use)
            elif may_be_modified or not isinstance(key, str):
                continue
            elif use.kind is UseKind.MEMBERSHIP and payload is Payload.UPDATES:
                yield self._create_read(payload, key, None, use)
            elif key not in tested_keys and use.name == "get":
                get_conditions[key] = get_conditions.get(key, NEVER) | use.condition
                yield self._create_read(payload, key, AccessStyle.GET, use)
            elif key not in tested_keys and use.kind is UseKind.ITEM and not use.is_handled:
                # A subscript in a branch after `get` may depend on what `get` returned.
                get_condition = get_conditions.get(key, NEVER)
                if not use.condition.implies(get_condition) or get_condition.implies(use.condition):
                    yield self._create_read(payload, key, AccessStyle.SUBSCRIPT, use)
        if payload is Payload.UPDATES:
            for use in (use for name in _find_iterated_keys(uses) for use in name.uses):
                if use.kind is UseKind.EQUALITY and isinstance(key := self._get_constant(use), str):
                    yield self._create_read(payload, key, None, use)

    def _create_read(self, payload: Payload, key: str, style: AccessStyle | None, use: ValueUse) -> ResultRead:
        is_keyed = use.operand is not None and style is not AccessStyle.METHOD
        key_location = use.operand.location if use.operand and is_keyed else use.location
        # A test has no location of its own, and its constant may be defined elsewhere.
        location = use.location if style else use.location.narrow_to(key_location)
        return ResultRead(payload, key, style, location, location.narrow_to(key_location), use, self._run)

    def _get_constant(self, use: ValueUse) -> Hashable:
        if use.operand is None or is_postponed_call(use.operand.value):
            return None
        value = self._call.interpreter.resolve_single_value(use.operand.value, use.condition)
        return value.value if isinstance(value, Constant) else None


def _has_use(value: ObservedValue, *kinds: UseKind) -> bool:
    return any(use.kind in kinds for use in value.uses)


def _derive_values(values: Sequence[ObservedValue], *kinds: UseKind, name: str = "") -> list[ObservedValue]:
    return [
        use.result for value in values for use in value.uses if use.kind in kinds and use.name == name and use.result
    ]


def _find_pairs(values: Sequence[ObservedValue]) -> Iterator[tuple[ObservedValue, ObservedValue]]:
    """Yield the targets of each `first, second = value`."""
    for value in values:
        parts = [use.result for use in value.uses if use.target_count == 2 and use.result]
        yield from zip(parts[::2], parts[1::2], strict=False)


def _find_iterated_keys(uses: Sequence[ValueUse]) -> Iterator[ObservedValue]:
    for use in uses:
        if use.result and use.kind is UseKind.ITERATION:
            yield use.result
        elif use.result and use.name == "keys":
            yield from _derive_values([use.result], UseKind.ITERATION)
        elif use.result and use.name == "items":
            yield from (key for key, _ in _find_pairs(_derive_values([use.result], UseKind.ITERATION)))
