"""Evaluation and snapshots of call arguments."""

from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.conditions import NEVER
from flake8_stategraph.interpreter import dicts, sequences
from flake8_stategraph.interpreter.escapes import mark_escaped, mark_indirectly_read
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Arguments, Collection, Dict, LocatedValue, Unknown, Value

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

_CONTAINER_LITERALS = (cst.Dict, cst.List, cst.Set, cst.ListComp, cst.DictComp)


def evaluate_arguments(interpreter: Interpreter, scope: Scope, node: cst.Call) -> Arguments:
    arguments = Arguments(scope.locate_node(node))
    for argument in node.args:
        value, location = interpreter.evaluate_expression(scope, argument.value), scope.locate_node(argument.value)
        if type(argument.value) not in _CONTAINER_LITERALS and not argument.star:
            arguments.aliased.append(value)
        if argument.keyword:
            keyword_location = scope.locate_node(argument.keyword)
            arguments.keywords[argument.keyword.value] = LocatedValue(value, location, keyword_location)
        elif argument.star == "**":
            _unpack_keywords(interpreter, arguments, value)
        elif argument.star:
            _unpack_positional(interpreter, arguments, value)
        elif arguments.has_unknown_unpacking:
            mark_escaped(interpreter, value)  # its index is unknown
        else:
            arguments.positional.append(LocatedValue(value, location))
    return arguments


def snapshot_arguments(interpreter: Interpreter, arguments: Arguments) -> Arguments:
    """Return a copy of `arguments` that later changes to the lists and dicts among them do not affect."""
    return Arguments(
        arguments.location,
        [_snapshot_argument(interpreter, argument) for argument in arguments.positional],
        {name: _snapshot_argument(interpreter, argument) for name, argument in arguments.keywords.items()},
        arguments.has_unknown_unpacking,
    )


def _snapshot_argument(interpreter: Interpreter, argument: LocatedValue) -> LocatedValue:
    value = argument.value
    if type(value) is Collection and interpreter.charge_elements(len(value.elements)):
        return argument.with_value(Collection(value.builtin_type, value.location, value.allocation, value.elements))
    if type(value) is Dict and interpreter.charge_elements(len(value.entries)):
        copy = Dict(value.allocation, dict(value.entries), value.base, value.base_condition, value.incompleteness)
        return argument.with_value(copy)
    return argument.with_value(Unknown("it is too large")) if type(value) in (Collection, Dict) else argument


def _unpack_positional(interpreter: Interpreter, arguments: Arguments, iterable: Value) -> None:
    elements = None if arguments.has_unknown_unpacking else sequences.get_exact_elements(interpreter, iterable)
    if elements is None:
        mark_indirectly_read(interpreter, iterable)
        arguments.has_unknown_unpacking = True
    else:
        arguments.positional += [LocatedValue(element.value, element.location) for element in elements]
        arguments.aliased += [element.value for element in elements]


def _unpack_keywords(interpreter: Interpreter, arguments: Arguments, value: Value) -> None:
    mapping = interpreter.narrow_value(value)
    if not isinstance(mapping, Dict) or not interpreter.charge_elements(len(mapping.entries)):
        arguments.has_unknown_unpacking = True
        return
    mark_escaped(interpreter, mapping, may_mutate=False)
    arguments.has_unknown_unpacking |= bool(mapping.incompleteness) or mapping.base_condition is not NEVER
    for key, condition, entry in dicts.get_entries(mapping):
        if interpreter.path_condition.implies(condition):
            arguments.keywords[str(key)] = entry
        elif condition.intersects(interpreter.path_condition):
            arguments.has_unknown_unpacking = True
