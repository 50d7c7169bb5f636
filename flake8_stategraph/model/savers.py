"""What the value of a `checkpointer` argument is."""

import enum
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Constant,
    Coroutine,
    ExternalCallResult,
    ExternalName,
    Function,
    GuardedUnion,
    Instance,
    Subscripted,
    Value,
    is_none,
)
from flake8_stategraph.interpreter.with_blocks import EnteredValue, WithBlock
from flake8_stategraph.plugins.langgraph import savers
from flake8_stategraph.plugins.langgraph.keywords import CONNECTION_FACTORY
from flake8_stategraph.plugins.langgraph.savers import CallSupport
from flake8_stategraph.syntax.locations import Location

__all__ = ["CallSupport", "NonSaver", "NonSaverKind", "Saver", "ThreadBoundConnection", "read_non_saver", "read_saver"]

_SAVER_PACKAGE = "langgraph.checkpoint."
_CONTEXT_MANAGER_DECORATORS = ("contextlib.contextmanager", "contextlib.asynccontextmanager")
_CHECK_SAME_THREAD_INDEX = 4  # among the parameters of `sqlite3.connect`


class ThreadBoundConnection(NamedTuple):
    """A call of `sqlite3.connect` whose connection rejects every other thread."""

    location: Location
    option: Location | None  # the value of `check_same_thread`, if it is passed
    last_argument: Location | None


class Saver(NamedTuple):
    """An instance of `BaseCheckpointSaver`. The defaults describe a subclass, which may behave in any way."""

    class_name: str
    location: Location  # of the call that creates it
    call_support: CallSupport = CallSupport.ANY
    has_default_serializer: bool = False
    block: WithBlock | None = None  # its end closes the saver's connection
    thread_bound_connection: ThreadBoundConnection | None = None


class NonSaverKind(enum.Enum):
    CONTEXT_MANAGER = enum.auto()
    ASYNC_CONTEXT_MANAGER = enum.auto()
    CLASS = enum.auto()
    FUNCTION = enum.auto()
    COROUTINE = enum.auto()
    STRING = enum.auto()


class NonSaver(NamedTuple):
    kind: NonSaverKind
    origin: Location | None = None  # the call that returns the context manager
    is_from_library: bool = False  # the context manager is that of `from_conn_string`
    takes_no_arguments: bool = False  # calling the class without arguments gives a saver


def read_saver(interpreter: Interpreter, value: Value, condition: Condition) -> Saver | None:
    """Return None unless `value`, which is forced and no union, is certainly a saver."""
    if isinstance(value, Instance):
        is_saver = has_library_base(interpreter, value.cls, _SAVER_PACKAGE, "Saver")
        return Saver(value.cls.name, value.arguments.location) if is_saver else None
    if isinstance(value, EnteredValue):
        manager = interpreter.resolve_single_value(value.manager.value, condition)
        if not (isinstance(manager, ExternalCallResult) and (name := _get_opened_saver_name(manager))):
            return None
        has_default_serializer = _omits_serializer(interpreter, manager.arguments, None, condition)
        call_support = savers.SAVER_CLASSES[name].call_support
        return Saver(name, manager.arguments.location, call_support, has_default_serializer, value.block)
    if isinstance(value, ExternalCallResult) and (name := savers.get_saver_name(get_called_name(value))):
        return _read_construction(interpreter, name, value.arguments, condition)
    name = get_called_name(value)
    if isinstance(value, ExternalCallResult) and name.startswith(_SAVER_PACKAGE) and name.endswith("Saver"):
        return Saver(name.rpartition(".")[2], value.arguments.location)
    return None


def read_non_saver(value: Value) -> NonSaver | None:
    """Return None unless LangGraph certainly rejects `value` as a checkpointer."""
    match value:
        case ExternalCallResult() if name := _get_opened_saver_name(value):
            is_async = savers.SAVER_CLASSES[name].call_support is CallSupport.EVENT_LOOP
            return NonSaver(_get_manager_kind(is_async), value.arguments.location, is_from_library=True)
        case ExternalCallResult(callee=ExternalCallResult()) if value.callee_name in _CONTEXT_MANAGER_DECORATORS:
            is_async = value.callee_name == "contextlib.asynccontextmanager"
            return NonSaver(_get_manager_kind(is_async), value.arguments.location)
        case ExternalName() if name := savers.get_saver_name(value.name):
            return NonSaver(NonSaverKind.CLASS, takes_no_arguments=not savers.SAVER_CLASSES[name].has_connection)
        case Class():
            return NonSaver(NonSaverKind.CLASS)
        case Function():
            return NonSaver(NonSaverKind.FUNCTION)
        case Coroutine():
            return NonSaver(NonSaverKind.COROUTINE)
        case Constant(value=str(text)) if text:
            return NonSaver(NonSaverKind.STRING)
    return None


def may_be_database_saver(value: Value) -> bool:
    """Return whether `value` comes from a saver class that has a connection, without evaluating anything."""
    if isinstance(value, GuardedUnion):
        return any(may_be_database_saver(alternative) for _, alternative in value.alternatives)
    name = get_called_name(value.manager.value if isinstance(value, EnteredValue) else value)
    saver_name = savers.get_saver_name(name.removesuffix(f".{CONNECTION_FACTORY}"))
    return saver_name is not None and savers.SAVER_CLASSES[saver_name].has_connection


def get_called_name(value: Value) -> str:
    """Return the qualified name of the library object whose direct result `value` is, or else ""."""
    is_direct_result = isinstance(value, ExternalCallResult) and isinstance(value.callee, ExternalName)
    return value.callee_name if isinstance(value, ExternalCallResult) and is_direct_result else ""


def has_library_base(interpreter: Interpreter, cls: Class, prefix: str, suffix: str) -> bool:
    bases = (base.origin if isinstance(base, Subscripted) else base for base in classes.compute_mro(interpreter, cls))
    return any(
        isinstance(base, ExternalName) and base.name.startswith(prefix) and base.name.endswith(suffix) for base in bases
    )


def _get_manager_kind(is_async: bool) -> NonSaverKind:
    return NonSaverKind.ASYNC_CONTEXT_MANAGER if is_async else NonSaverKind.CONTEXT_MANAGER


def _get_opened_saver_name(call: ExternalCallResult) -> str | None:
    """Return the name of the saver class if `call` is its `from_conn_string`."""
    owner, _, method = get_called_name(call).rpartition(".")
    name = savers.get_saver_name(owner) if method == CONNECTION_FACTORY else None
    return name if name and savers.SAVER_CLASSES[name].has_connection else None


def _read_construction(interpreter: Interpreter, name: str, arguments: Arguments, condition: Condition) -> Saver:
    saver_class = savers.SAVER_CLASSES[name]
    has_default_serializer = _omits_serializer(interpreter, arguments, saver_class.serde_index, condition)
    saver = Saver(name, arguments.location, saver_class.call_support, has_default_serializer)
    if not saver_class.has_connection or (argument := arguments.get_argument(0, "conn")) is None:
        return saver
    connection = interpreter.resolve_single_value(argument.value, condition)
    if isinstance(connection, EnteredValue):
        block, connection = connection.block, interpreter.resolve_single_value(connection.manager.value, condition)
        saver = saver._replace(block=block if get_called_name(connection) in savers.CLOSING_MANAGERS else None)
    if isinstance(connection, ExternalCallResult) and get_called_name(connection) == savers.SQLITE_CONNECT:
        return saver._replace(thread_bound_connection=_read_connection(interpreter, connection.arguments, condition))
    return saver


def _read_connection(
    interpreter: Interpreter, arguments: Arguments, condition: Condition
) -> ThreadBoundConnection | None:
    option = arguments.get_argument(_CHECK_SAME_THREAD_INDEX, "check_same_thread")
    value = interpreter.resolve_single_value(option.value, condition) if option else Constant(True)
    if arguments.has_unknown_unpacking or "factory" in arguments.keywords:
        return None
    if not (isinstance(value, Constant) and value.value):
        return None
    return ThreadBoundConnection(
        arguments.location, option.location if option else None, _locate_last_argument(arguments.location)
    )


def _locate_last_argument(call: Location) -> Location | None:
    """Return the last argument of `call` if another one can be written directly after it."""
    last = call.node.args[-1] if isinstance(call.node, cst.Call) and call.node.args else None
    return Location(call.source, last.value) if last and not last.value.lpar else None


def _omits_serializer(interpreter: Interpreter, arguments: Arguments, index: int | None, condition: Condition) -> bool:
    sources = (arguments.location.source, interpreter.root_source)
    if arguments.has_unknown_unpacking or any("serde" in source.index.mutated_names.attributes for source in sources):
        return False
    argument = arguments.get_argument(index, "serde")
    return argument is None or is_none(interpreter.resolve_single_value(argument.value, condition))
