"""The channel that LangGraph makes of an annotation. Compare with `langgraph.graph.state._get_channel`."""

from collections.abc import Mapping
from dataclasses import field
from inspect import Signature
from typing import Any

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Origin
from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Class,
    Constant,
    Instance,
    LocatedValue,
    Subscripted,
    TypeAlias,
    Unknown,
    Value,
    Wrapper,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.hints import Hint
from flake8_stategraph.model.origins import find_origin
from flake8_stategraph.model.reducers import InspectedName, Reducer, create_inspected_reducer, create_reducer
from flake8_stategraph.model.signatures import (
    SignatureFailure,
    accepts_arguments,
    create_positional_signature,
    get_signature,
)
from flake8_stategraph.model.value_types import ValueType, get_value_type
from flake8_stategraph.plugins.langgraph.names import get_stub_bases
from flake8_stategraph.project.targets import Change
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

PLAIN, REDUCED, DELTA = "LastValue", "BinaryOperatorAggregate", "DeltaChannel"
MANAGED, UNKNOWN, INVALID = "managed", "unknown", "invalid"
_DEFAULT_OPTIONS: dict[str, dict[str, object]] = {
    "EphemeralValue": {"guard": True},
    "UntrackedValue": {"guard": True},
    "Topic": {"accumulate": False},
}


@define_frozen_record
class Channel:
    """What LangGraph stores for one key."""

    kind: str  # the name of LangGraph's class, or MANAGED, UNKNOWN or INVALID
    location: Location | None = None  # of the metadata that determines it
    reducer: Reducer | None = None
    options: Mapping[str, object] = field(default_factory=dict)  # None stands for an unknown value
    is_explicit: bool = False  # it is written as a channel, so LangGraph does not validate its reducer
    is_bare_class: bool = False  # it is written as a channel class, which LangGraph instantiates
    is_custom: bool = False  # a subclass, which may behave in any way
    is_inspected: bool = False  # run-time inspection determined it
    unknown_reason: str = ""
    unknown_origin: Origin | None = None

    @property
    def takes_one_value(self) -> bool:
        is_single = self.kind in (PLAIN, "LastValueAfterFinish") or self.options.get("guard") is True
        return is_single and not self.is_custom

    @property
    def active_reducer(self) -> Reducer | None:
        """The reducer that LangGraph calls with `(current, update)`."""
        return self.reducer if self.kind == REDUCED and not self.is_custom else None


def resolve_metadata(interpreter: Interpreter, value: Value, condition: Condition) -> Value:
    return interpreter.resolve_external_value(interpreter.resolve_single_value(value, condition))


def is_channel(interpreter: Interpreter, value: Value) -> bool:
    """Return whether `value` is a channel class or an instance of one."""
    return "BaseChannel" in get_stub_bases(interpreter, value, reads_installed=True)


def is_managed_value(interpreter: Interpreter, value: Value) -> bool:
    cls = value.origin if isinstance(value, Subscripted) else value
    return isinstance(cls, Class) and "ManagedValue" in get_stub_bases(interpreter, cls, reads_installed=True)


def read_channel(context: ModelContext, hint: Hint, condition: Condition) -> Channel:
    interpreter, inner = context.interpreter, hint.strip_requiredness()
    if managed := _find_managed_value(interpreter, hint, condition):
        channel = Channel(MANAGED, managed.metadata[-1].location)
        if managed is hint:
            return channel
        if found := _gate_channel(interpreter, hint, channel, Change.FINDS_NESTED_MANAGED_VALUES):
            return found
        inner = hint  # a version that does not find it does not unwrap `NotRequired` either
    channel = _read_annotated(context, inner, condition)
    if inner is hint or channel.location is None:
        return channel
    return _gate_channel(interpreter, hint, channel, Change.UNWRAPS_REQUIREDNESS) or Channel(PLAIN)


def _gate_channel(interpreter: Interpreter, hint: Hint, channel: Channel, change: Change) -> Channel | None:
    """Return `channel` if the target has the `change` that LangGraph needs to find it, and None if it lacks that."""
    # A stub describes the version that has it.
    match hint.location.is_in_stub or interpreter.resolver.target.has_change(change):
        case None:
            return Channel(UNKNOWN, channel.location, unknown_reason=change.unknown_reason)
        case is_found:
            return channel if is_found else None


def _read_annotated(context: ModelContext, hint: Hint, condition: Condition) -> Channel:
    interpreter = context.interpreter
    if not hint.metadata:
        is_unknown = hint.is_unknown and isinstance(hint.value, Unknown)
        return _create_unknown_channel(interpreter, hint.value, None) if is_unknown else Channel(PLAIN)
    *earlier, last = (item.with_value(resolve_metadata(interpreter, item.value, condition)) for item in hint.metadata)
    for metadata in earlier:
        if _may_be_channel(interpreter, metadata.value):
            channel = _read_metadata(context, hint, metadata, condition)
            if (channel.is_explicit or channel.kind == UNKNOWN) and (
                found := _gate_channel(interpreter, hint, channel, Change.FINDS_CHANNEL_BEFORE_OTHER_METADATA)
            ):
                return found
    return _read_metadata(context, hint, last, condition)


def convert_inspected_channel(
    interpreter: Interpreter, answer: dict[str, Any], metadata: LocatedValue, value_type: ValueType
) -> Channel:
    """Convert what the real `_get_channels` did with one field."""
    reducer = None
    if "named" in answer:
        count, name = answer["positional"], InspectedName(answer["name"], answer["named"])
        signature = SignatureFailure.UNREADABLE if count is None else create_positional_signature(count)
        reducer = create_inspected_reducer(interpreter, metadata.location, value_type, signature, name, metadata.value)
    return Channel(
        answer["kind"],
        metadata.location,
        reducer,
        answer.get("options", {}),
        is_explicit=answer.get("explicit", False),
        is_custom=answer.get("custom", False),
        is_inspected=True,
        unknown_reason="LangGraph could not evaluate it" if answer["kind"] == UNKNOWN else "",
    )


def _create_unknown_channel(interpreter: Interpreter, value: Value, location: Location | None) -> Channel:
    unknown = value.implementation if isinstance(value, Wrapper) else value
    reason = unknown.reason if isinstance(unknown, Unknown) else "its signature is not known"
    return Channel(UNKNOWN, location, unknown_reason=reason, unknown_origin=find_origin(interpreter, value))


def _may_be_channel(interpreter: Interpreter, value: Value) -> bool:
    cls = value.cls if isinstance(value, Instance) else value
    if not isinstance(cls, Class):
        return isinstance(value.implementation if isinstance(value, Wrapper) else value, Unknown)
    mro = classes.compute_mro(interpreter, cls, reads_installed=True)
    return is_channel(interpreter, cls) or bool(classes.find_unknown_attributes(interpreter, mro))


def _find_managed_value(interpreter: Interpreter, hint: Hint, condition: Condition) -> Hint | None:
    """Return the part of `hint` whose last metadata is a managed value."""
    if hint.metadata and is_managed_value(
        interpreter, resolve_metadata(interpreter, hint.metadata[-1].value, condition)
    ):
        return hint
    if hint.arguments and not isinstance(hint.value, TypeAlias):
        return _find_managed_value(interpreter, hint.arguments[0], condition)
    return None


def _read_metadata(context: ModelContext, hint: Hint, metadata: LocatedValue, condition: Condition) -> Channel:
    """Return the channel that `hint` would have if `metadata` were its only metadata."""
    interpreter, value, location = context.interpreter, metadata.value, metadata.location
    if isinstance(value, Class) and is_channel(interpreter, value):
        return _read_channel_class(interpreter, value, location)
    if isinstance(value, Instance) and is_channel(interpreter, value):
        return _read_channel_instance(interpreter, value, location, hint, condition)
    signature = get_signature(interpreter, value)
    if signature is SignatureFailure.NOT_CALLABLE:
        return Channel(PLAIN)
    if signature is not SignatureFailure.UNKNOWN:
        reducer = Reducer(location, get_value_type(interpreter, hint), signature, interpreter, value, condition)
        return Channel(REDUCED if reducer.is_valid else INVALID, location, reducer)
    if answer := context.inspect_value(value, "metadata"):
        return convert_inspected_channel(interpreter, answer, metadata, get_value_type(interpreter, hint))
    return _create_unknown_channel(interpreter, value, location)


def _read_channel_class(interpreter: Interpreter, cls: Class, location: Location) -> Channel:
    signature = get_signature(interpreter, cls)
    kind = INVALID if isinstance(signature, Signature) and not accepts_arguments(signature, 1) else cls.name
    options, is_custom = _DEFAULT_OPTIONS.get(cls.name, {}), not cls.location.source.is_stub
    return Channel(kind, location, None, options, is_explicit=True, is_bare_class=True, is_custom=is_custom)


def _read_channel_instance(
    interpreter: Interpreter, instance: Instance, location: Location, hint: Hint, condition: Condition
) -> Channel:
    kind, arguments = instance.cls.name, instance.arguments
    options = {}
    for name in _DEFAULT_OPTIONS.get(kind, ()):
        value = interpreter.resolve_single_value(
            instance.scope.get_latest_value(name) or Unknown("it is not set"), condition
        )
        options[name] = value.value if isinstance(value, Constant) else None
    reducer = None
    argument = arguments.get_argument(0, "reducer") if kind == DELTA else arguments.get_argument(1, "operator")
    if argument and kind in (REDUCED, DELTA):
        if kind == REDUCED and (declared := arguments.get_argument(0, "typ")):  # it need not be the field's type
            hint = Hint(interpreter.resolve_single_value(declared.value), declared.location)
        function = resolve_metadata(interpreter, argument.value, condition)
        reducer = create_reducer(interpreter, function, argument.location, get_value_type(interpreter, hint), condition)
    return Channel(
        kind, location, reducer, options, is_explicit=True, is_custom=not instance.cls.location.source.is_stub
    )
