"""String literals and string methods."""

import contextlib
import warnings
from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.interpreter import sequences
from flake8_stategraph.interpreter.escapes import mark_escaped
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    Collection,
    Constant,
    Operation,
    SymbolicExpression,
    SymbolicInput,
    Thunk,
    Unknown,
    Value,
)

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

MAX_STRING_LENGTH = 1_000  # of a computed constant
_MAX_ESCAPED_LENGTH = 200  # a longer literal is a prompt or a document, and not worth decoding
# No other common type has these, so they return a str whatever the receiver.
STRING_ONLY_METHODS = frozenset({"lower", "upper", "strip", "lstrip", "rstrip", "title", "capitalize", "casefold"})
_STRING_RETURNING_METHODS = STRING_ONLY_METHODS | {"format", "join", "replace", "removeprefix", "removesuffix"}
_EVALUATED_METHODS = _STRING_RETURNING_METHODS | {"split", "startswith", "endswith"}


def evaluate_simple_string(interpreter: Interpreter, scope: Scope, node: cst.SimpleString) -> Value:
    text = node.value
    if "\\" not in text and text[0] in "'\"":
        quote_length = 3 if text[:3] in ('"""', "'''") else 1
        return Constant(text[quote_length:-quote_length], scope.locate_node(node))
    if len(text) > _MAX_ESCAPED_LENGTH or "b" in node.prefix:
        return Unknown("it is a long string", bytes if "b" in node.prefix else str)
    try:
        with warnings.catch_warnings(action="ignore"):  # about invalid escape sequences
            return Constant(node.evaluated_value, scope.locate_node(node))
    except SyntaxError, ValueError:
        return Unknown("it has an invalid escape sequence", str)


def evaluate_composite_string(
    interpreter: Interpreter, scope: Scope, node: cst.ConcatenatedString | cst.FormattedString
) -> Value:
    if isinstance(node, cst.ConcatenatedString):
        parts = [interpreter.evaluate_expression(scope, side) for side in (node.left, node.right)]
    else:
        parts = [_evaluate_formatted_part(interpreter, scope, part) for part in node.parts]

    def concatenate_parts() -> Value:
        values = [interpreter.resolve_single_value(part, interpreter.path_condition) for part in parts]
        # How an enum member is formatted depends on its bases and on the Python version.
        texts = [str(value.value) for value in values if isinstance(value, Constant) and not value.member]
        if len(texts) == len(parts) and sum(map(len, texts)) < MAX_STRING_LENGTH:
            return Constant("".join(texts), scope.locate_node(node))
        return Unknown("it is a formatted string", str)

    if any(isinstance(part, SymbolicInput | SymbolicExpression) for part in parts):
        return SymbolicExpression(Operation.FORMAT, tuple(parts), str)
    if all(isinstance(part, Constant) for part in parts):
        return concatenate_parts()
    if all(isinstance(part, Constant) or (isinstance(part, Thunk) and part.is_call_free) for part in parts):
        return interpreter.create_thunk(concatenate_parts)
    return Unknown("it is a formatted string", str)


def _evaluate_formatted_part(interpreter: Interpreter, scope: Scope, part: cst.BaseFormattedStringContent) -> Value:
    if isinstance(part, cst.FormattedStringExpression):
        value = interpreter.evaluate_expression(scope, part.expression)
        mark_escaped(interpreter, value, may_mutate=False)
        return Unknown("it is converted") if part.conversion or part.format_spec or part.equal else value
    text = cst.ensure_type(part, cst.FormattedStringText).value
    return Unknown("it has an escape sequence") if any(mark in text for mark in "\\{}") else Constant(text)


def evaluate_template_string(interpreter: Interpreter, scope: Scope, node: cst.TemplatedString) -> Value:
    for part in node.parts:
        if type(part) is cst.TemplatedStringExpression:
            mark_escaped(interpreter, interpreter.evaluate_expression(scope, part.expression), may_mutate=False)
    return Unknown("it is a template string")


def call_string_method(interpreter: Interpreter, text: str, name: str, arguments: Arguments) -> Value:
    if name not in _EVALUATED_METHODS:
        return Unknown("it is returned by a string method")
    positional = [_get_concrete_value(interpreter, argument.value) for argument in arguments.positional]
    keywords = {key: _get_concrete_value(interpreter, argument.value) for key, argument in arguments.keywords.items()}
    # A format specification can allocate any amount of memory, or read attributes.
    is_safe = name != "format" or not any(mark in text for mark in ":.[")
    if is_safe and not arguments.has_unknown_unpacking and None not in (*positional, *keywords.values()):
        with contextlib.suppress(TypeError, ValueError, LookupError):
            result, location = getattr(text, name)(*positional, **keywords), arguments.location
            if isinstance(result, list):
                return sequences.create_collection(
                    interpreter, list, (Constant(part, location) for part in result), location
                )
            if len(str(result)) < MAX_STRING_LENGTH:
                return Constant(result, location)
    for value in arguments.values:
        mark_escaped(interpreter, value, may_mutate=False)
    return Unknown("it is returned by a string method", str if name in _STRING_RETURNING_METHODS else None)


def _get_concrete_value(interpreter: Interpreter, value: Value) -> object:
    """Return the real str, int or tuple that `value` stands for, or None."""
    if isinstance(value, Collection) and value.is_exact and interpreter.charge_elements(len(value.elements)):
        parts = tuple(_get_concrete_value(interpreter, element.value) for element in value.elements)
        return None if None in parts else parts
    if isinstance(value, Constant) and isinstance(value.value, str | int) and not value.member:
        return value.value
    return None
