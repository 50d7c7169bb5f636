"""Finds the exception handler that keeps a `GraphInterrupt` from reaching LangGraph."""

import enum
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.contexts import AllocationContext, ExecutionContext
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.handlers import ExceptionHandler, LibraryHandler, TryHandler
from flake8_stategraph.interpreter.references import find_reachable_names
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Class, Collection, ExternalName, Value
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_GENERAL_TYPES = ("builtins.Exception", "builtins.BaseException")
_INTERRUPT_TYPES = ("GraphInterrupt", "GraphBubbleUp")
# Code with such an identifier tells interrupts from errors, or pauses by itself.
_INTERRUPT_AWARE_NAME = re.compile(r"(?<!keyboard)interrupt|bubble_?up", re.IGNORECASE)

type _Clause = cst.ExceptHandler | cst.ExceptStarHandler


class CatcherKind(enum.Enum):
    EXCEPT_CLAUSE = enum.auto()
    CONTEXT_MANAGER = enum.auto()
    DECORATOR = enum.auto()


class Catcher(NamedTuple):
    """A handler for all exceptions that never re-raises a `GraphInterrupt`."""

    kind: CatcherKind
    location: Location  # of the clause's type, of a bare clause, or of the context manager or decorator
    block: Location | None  # the statement that it belongs to
    label: str
    indentation: str | None = None  # of an `except` clause whose type is one name


class _Match(enum.IntEnum):
    """How an exception type relates to `GraphInterrupt`. A tuple of types takes the greatest value."""

    UNRELATED = enum.auto()
    GENERAL = enum.auto()
    SPECIFIC = enum.auto()  # or unknown


def find_catcher(interpreter: Interpreter, handlers: Sequence[ExceptionHandler]) -> Catcher | None:
    """Return None if an interrupt may pass all `handlers`, or if one of them catches it on purpose."""
    for handler in reversed(handlers):
        if isinstance(handler, LibraryHandler):
            if (match := _match_types(interpreter, handler.caught_types)) is not _Match.UNRELATED:
                return _describe_library_handler(handler) if match is _Match.GENERAL else None
            continue
        matches = ((clause, _match_clause(interpreter, handler.scope, clause)) for clause in handler.node.handlers)
        clause, match = next((pair for pair in matches if pair[1] is not _Match.UNRELATED), (None, _Match.UNRELATED))
        if clause is None or _always_reraises(clause):
            continue
        is_accidental = match is _Match.GENERAL and not _may_propagate(interpreter, handler.scope, clause)
        return _describe_clause(handler, clause) if is_accidental else None
    return None


def _match_clause(interpreter: Interpreter, scope: Scope, clause: _Clause) -> _Match:
    return (
        _match_types(interpreter, [_evaluate_node(interpreter, scope, clause.type)]) if clause.type else _Match.GENERAL
    )


def _match_types(interpreter: Interpreter, types: Iterable[Value]) -> _Match:
    return max((_match_type(interpreter, value) for value in types), default=_Match.UNRELATED)


def _match_type(interpreter: Interpreter, value: Value) -> _Match:
    match interpreter.resolve_single_value(value):
        case Collection(builtin_type=builtin_type, elements=elements) if builtin_type is tuple:
            return _match_types(interpreter, (element.value for element in elements))
        case ExternalName(name=name) if name in _GENERAL_TYPES:
            return _Match.GENERAL
        case ExternalName(name=name) | Class(name=name) if not name.endswith(_INTERRUPT_TYPES):
            return _Match.UNRELATED
    return _Match.SPECIFIC


def _evaluate_node(interpreter: Interpreter, scope: Scope, node: cst.BaseExpression) -> Value:
    return interpreter.run_in_context(
        lambda: interpreter.evaluate_expression(scope, node), AllocationContext(ExecutionContext())
    )


def _always_reraises(clause: _Clause) -> bool:
    match clause.body.body[-1]:
        case cst.SimpleStatementLine(body=[*_, cst.Raise() as statement]) | (cst.Raise() as statement):
            return _may_reraise(statement)
    return False


def _may_reraise(node: cst.CSTNode) -> bool:
    """Return whether `node` is a `raise` of anything but a new exception."""
    if not isinstance(node, cst.Raise):
        return False
    exception = node.exc.func if isinstance(node.exc, cst.Call) else node.exc
    name = get_dotted_name(exception).rpartition(".")[2]
    return not name[:1].isupper() or name in _INTERRUPT_TYPES


def _may_propagate(interpreter: Interpreter, scope: Scope, clause: _Clause) -> bool:
    """Return whether `clause` may raise the exception again: itself, in a helper, or later through a variable."""
    nodes = list(walk_tree(clause.body))
    if any(map(_may_reraise, nodes)) or _is_interrupt_aware(scope.source.get_names(clause.body)):
        return True
    if scope.function and _stores_exception(clause, nodes):
        raises = (node for node in walk_tree(scope.function.body.node) if isinstance(node, cst.Raise) and node.exc)
        if any(map(_may_reraise, raises)):
            return True
    return any(_may_reraise_in_call(interpreter, scope, node) for node in nodes if isinstance(node, cst.Call))


def _stores_exception(clause: _Clause, nodes: list[cst.CSTNode]) -> bool:
    name = get_dotted_name(clause.name.name) if clause.name else None
    values = [node.value for node in nodes if isinstance(node, cst.Assign | cst.AnnAssign)]
    appends = (node for node in nodes if isinstance(node, cst.Call) and get_dotted_name(node.func).endswith(".append"))
    values += [argument.value for call in appends for argument in call.args]
    return any(isinstance(value, cst.Name) and value.value == name for value in values)


def _may_reraise_in_call(interpreter: Interpreter, scope: Scope, call: cst.Call) -> bool:
    if any(isinstance(node, cst.Call) for node in walk_tree(call.func)):
        return False  # evaluating the callee would repeat a call
    callee = _evaluate_node(interpreter, scope, call.func)
    if (function := unwrap_callable(interpreter, callee).original) is None:
        return "raise" in get_dotted_name(call.func)
    names = find_reachable_names(interpreter, callee)
    return any(map(_may_reraise, walk_tree(function.body.node))) or _is_interrupt_aware(names)


def _is_interrupt_aware(names: Iterable[str]) -> bool:
    return any(map(_INTERRUPT_AWARE_NAME.search, names))


def _describe_library_handler(handler: LibraryHandler) -> Catcher:
    kind = CatcherKind.CONTEXT_MANAGER if handler.block else CatcherKind.DECORATOR
    return Catcher(kind, handler.location, handler.block, handler.location.short_source)


def _describe_clause(handler: TryHandler, clause: _Clause) -> Catcher:
    locate_node = handler.scope.locate_node
    location, block = locate_node(clause.type or clause), locate_node(handler.node)
    label = f"except {location.short_source}" if clause.type else "except:"
    indentation = None
    if isinstance(clause, cst.ExceptHandler) and isinstance(clause.type, cst.Name) and not clause.type.lpar:
        span = locate_node(clause).span
        indentation = location.source.text.split("\n")[span.line - 1][: span.column]
    return Catcher(CatcherKind.EXCEPT_CLAUSE, location, block, label, indentation)
