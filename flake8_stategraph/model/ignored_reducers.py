"""Reducers and managed values that are written where LangGraph does not look."""

import enum
import re
from collections.abc import Iterator
from inspect import Signature
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.scopes import lookup_name
from flake8_stategraph.interpreter.values import (
    Class,
    Collection,
    Constant,
    ExternalName,
    Function,
    LocatedValue,
    Partial,
    TypeAlias,
    Value,
    Wrapper,
)
from flake8_stategraph.model.annotations import INJECTED_PARAMETERS
from flake8_stategraph.model.channels import INVALID, PLAIN, UNKNOWN, Channel, is_managed_value, resolve_metadata
from flake8_stategraph.model.hints import REQUIREDNESS, UNIONS, Hint
from flake8_stategraph.model.reducers import Reducer, create_reducer
from flake8_stategraph.model.signatures import count_positional_parameters, get_signature
from flake8_stategraph.model.value_types import get_value_type
from flake8_stategraph.plugins.stdlib.names import resolve_stdlib_object
from flake8_stategraph.project.targets import Change
from flake8_stategraph.syntax.locations import Location


class IgnoreCause(enum.Enum):
    SHADOWED = enum.auto()  # other metadata determines the channel
    NOT_LAST = enum.auto()
    NOT_METADATA = enum.auto()
    IN_TYPE_STATEMENT = enum.auto()
    IN_UNION_OPERATOR = enum.auto()
    IN_GENERIC = enum.auto()
    QUOTED = enum.auto()


class IgnoredReducer(NamedTuple):
    cause: IgnoreCause
    location: Location
    reducer: Reducer | None  # None for a managed value
    # Whether removing the cause would make exactly this the key's reducer.
    is_unambiguous: bool = False
    annotated: Location | None = None  # the `Annotated` that holds it
    wrapper: Location | None = None  # the type around `annotated`
    quoted_text: str = ""
    is_last: bool = False  # the string is the last metadata
    # What can replace the string: a qualified name, or the name of a function that is defined by then.
    replacement: str = ""


class IgnoredReducerFinder:
    def __init__(self, interpreter: Interpreter, hint: Hint, owner: Class | None, condition: Condition) -> None:
        self._interpreter = interpreter
        self._hint = hint.strip_requiredness()
        has_wrapped_metadata = self._hint is not hint and any(part.metadata for part in hint.walk_parts())
        if has_wrapped_metadata and interpreter.resolver.target.has_change(Change.UNWRAPS_REQUIREDNESS) is False:
            self._hint = hint
        self._owner = owner
        self._condition = condition

    def find_first(self, channel: Channel) -> IgnoredReducer | None:
        if channel.kind in (UNKNOWN, INVALID):
            return None
        found = next(self._find_misordered(channel), None)
        if found is None and channel.kind == PLAIN and not channel.is_explicit:
            found = next(self._find_nested(), None) or next(self._find_quoted(), None)
        return found

    def _find_misordered(self, channel: Channel) -> Iterator[IgnoredReducer]:
        metadata = self._hint.metadata
        active = {self._resolve_value(item.value) for item in metadata if item.location == channel.location}
        candidates = [
            item for item in metadata if self._resolve_value(item.value) not in active and self._is_candidate(item)
        ]
        for item in candidates:
            ignored = self._describe(IgnoreCause.SHADOWED if channel.location else IgnoreCause.NOT_LAST, item)
            if not (ignored.reducer and channel.reducer and ignored.reducer.is_identical_to(channel.reducer)):
                yield ignored._replace(is_unambiguous=len(candidates) == 1, annotated=self._hint.location)

    def _find_nested(self) -> Iterator[IgnoredReducer]:
        for part in self._hint.walk_parts():
            if part is not self._hint:
                yield from (self._describe_wrapped(part, item) for item in part.metadata if self._is_candidate(item))
            values = [*(self._resolve_value(item.value) for item in part.metadata), part.value]
            elements = [element for value in values if isinstance(value, Collection) for element in value.elements]
            misplaced = [LocatedValue(element.value, element.location) for element in elements]
            if isinstance(part.value, ExternalName | Function | Wrapper | Partial):
                misplaced.append(LocatedValue(part.value, part.location))
            yield from (
                self._describe(IgnoreCause.NOT_METADATA, item) for item in misplaced if self._is_reducer(item.value)
            )

    def _describe_wrapped(self, annotated: Hint, item: LocatedValue) -> IgnoredReducer:
        hint = self._hint
        outer = hint.arguments[0] if hint.metadata else hint
        if isinstance(outer.value, TypeAlias):
            return self._describe(IgnoreCause.IN_TYPE_STATEMENT, item)
        # Moving it out of a container would change what the reducer is applied to.
        is_movable = all(
            part.name in ("typing.ReadOnly", *REQUIREDNESS) or (part.name in UNIONS and len(part.get_members()) == 1)
            for part in outer.walk_parts()
            if part is not annotated and annotated in part.walk_parts()
        )
        cause = IgnoreCause.IN_UNION_OPERATOR if outer.name == "types.UnionType" else IgnoreCause.IN_GENERIC
        return self._describe(cause, item)._replace(
            is_unambiguous=is_movable and item is annotated.metadata[-1] and not hint.metadata,
            annotated=annotated.location,
            wrapper=outer.location,
        )

    def _find_quoted(self) -> Iterator[IgnoredReducer]:
        interpreter, owner = self._interpreter, self._owner
        for item in self._hint.metadata:
            text = item.value.value if isinstance(item.value, Constant) else None
            if owner is None or not isinstance(text, str) or not re.fullmatch(r"(operator\.)?[^\W\d]\w*", text):
                continue
            replacement, is_bound = "langgraph.graph.message.add_messages" if text == "add_messages" else text, True
            if "." in replacement:
                value = interpreter.get_external_value(replacement)
            else:
                value = interpreter.resolve_single_value(lookup_name(interpreter, owner.scope, text))
                if isinstance(value, ExternalName) and value.name.startswith("operator."):
                    replacement = value.name
                elif isinstance(value, Function):
                    replacement = text if value.sequence_number < owner.sequence_number else ""
                    # The import of a function from another file may be conditional, or follow the annotation.
                    is_bound = value.location.source is item.location.source
                else:
                    continue
            if self._is_reducer(value) and not self._is_node(value):
                yield self._describe(IgnoreCause.QUOTED, item.with_value(value))._replace(
                    is_unambiguous=is_bound and item is self._hint.metadata[-1],
                    quoted_text=text,
                    is_last=item is self._hint.metadata[-1],
                    replacement=replacement,
                )

    def _describe(self, cause: IgnoreCause, item: LocatedValue) -> IgnoredReducer:
        interpreter, value = self._interpreter, self._resolve_value(item.value)
        if is_managed_value(interpreter, value):
            return IgnoredReducer(cause, item.location, None)
        value_type = get_value_type(interpreter, self._hint)
        return IgnoredReducer(
            cause, item.location, create_reducer(interpreter, value, item.location, value_type, self._condition)
        )

    def _resolve_value(self, value: Value) -> Value:
        return resolve_metadata(self._interpreter, value, self._condition)

    def _is_candidate(self, item: LocatedValue) -> bool:
        value = self._resolve_value(item.value)
        return is_managed_value(self._interpreter, value) or self._is_reducer(value)

    def _is_reducer(self, value: Value) -> bool:
        """A class does not count: anywhere but last, it is far more likely to be a marker."""
        real = resolve_stdlib_object(value)
        is_type = isinstance(value, Class) or isinstance(real, type) or getattr(real, "__module__", "") == "typing"
        if is_type or (isinstance(value, ExternalName) and not callable(real)):
            return False
        return count_positional_parameters(get_signature(self._interpreter, value)) == 2

    def _is_node(self, value: Value) -> bool:
        """A key is often described by a word that is also the name of the node that writes it."""
        signature = get_signature(self._interpreter, value)
        return isinstance(signature, Signature) and not {"state", *INJECTED_PARAMETERS}.isdisjoint(signature.parameters)
