"""Recognises decorators whose wrapper passes its arguments on unchanged."""

import libcst as cst

from flake8_stategraph.interpreter.callables import unwrap_callable
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Function, Value
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_MAX_LAYERS = 8


def forwards_arguments(interpreter: Interpreter, entry: Function | None, target: Function) -> bool:
    """Return whether `target` receives exactly the arguments of `entry`, through any `functools.wraps` wrappers."""
    for _ in range(_MAX_LAYERS):
        if entry is None or entry is target:
            break
        wrapped = entry.attributes.get("__wrapped__")
        if wrapped is None or not _is_forwarding_wrapper(interpreter, entry, wrapped):
            return False
        entry = unwrap_callable(interpreter, wrapped).entry
    return entry is target


def _is_forwarding_wrapper(interpreter: Interpreter, wrapper: Function, wrapped: Value) -> bool:
    """Return whether `wrapper(*args, **kwargs)` uses its parameters only in calls `wrapped(*args, **kwargs)`."""
    match wrapper.node.params:
        case cst.Parameters(
            posonly_params=[],
            params=[],
            star_arg=cst.Param() as args,
            kwonly_params=[],
            star_kwarg=cst.Param() as kwargs,
        ) if not wrapper.is_generator:
            expected = [("*", args.name.value), ("**", kwargs.name.value)]
        case _:
            return False
    nodes = list(walk_tree(wrapper.body.node))
    calls = [
        node
        for node in nodes
        if isinstance(node, cst.Call)
        and (callee := wrapper.closure.get_latest_value(get_dotted_name(node.func)))
        and interpreter.force_value(callee) is interpreter.force_value(wrapped)
    ]
    use_count = sum(isinstance(node, cst.Name) and node.value in (args.name.value, kwargs.name.value) for node in nodes)
    return use_count == 2 * len(calls) > 0 and all(
        [(argument.star, get_dotted_name(argument.value)) for argument in call.args] == expected for call in calls
    )
