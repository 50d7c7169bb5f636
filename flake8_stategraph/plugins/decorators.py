"""The plugin for pass-through decorators, whose result takes and returns what the decorated function does."""

import os
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.plugin import Plugin
lazy from flake8_stategraph.interpreter.values import (
    Arguments,
    BoundMethod,
    Class,
    ExternalCallResult,
    ExternalName,
    Function,
    Instance,
    Partial,
    Value,
    Wrapper,
)
lazy from flake8_stategraph.plugins.retries import read_retry_handler

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter

# Applied with or without options. A method is named after the function that returns its object.
DECORATORS = frozenset(
    {
        "langfuse.observe",
        "langsmith.run_helpers.traceable",
        "langsmith.traceable",
        "sentry_sdk.trace",
        "tenacity.retry",
    }
)
# Applied only after a call with options, among which there may be a function.
DECORATOR_FACTORIES = frozenset(
    {
        "backoff.on_exception",
        "backoff.on_predicate",
        "opentelemetry.trace.get_tracer.start_as_current_span",
        "stamina.retry",
    }
)
_RESULT_OPTION = "retry_error_callback"  # supplies the result once tenacity gives up


class DecoratorPlugin(Plugin):
    def call_function(
        self, interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
    ) -> Value | None:
        if isinstance(callee, ExternalName):
            return _apply_decorator(interpreter, callee, arguments) if _is_decorator(interpreter, callee.name) else None
        name = callee.callee_name
        if _RESULT_OPTION not in callee.arguments.keywords and (
            name in DECORATOR_FACTORIES or _is_decorator(interpreter, name)
        ):
            return _apply_decorator(interpreter, callee, arguments)
        return None

    def call_method(
        self, interpreter: Interpreter, receiver: ExternalCallResult, name: str, arguments: Arguments
    ) -> Value | None:
        qualified_name = f"{receiver.callee_name}.{name}"
        if qualified_name in DECORATOR_FACTORIES or _is_decorator(interpreter, qualified_name):
            return interpreter.call_value(ExternalName(qualified_name), arguments)
        return None

    def call_definition(self, interpreter: Interpreter, callee: Function | Class, arguments: Arguments) -> Value | None:
        for name in interpreter.resolver.settings.transparent_decorators:
            if _is_named(callee, name):
                is_method = isinstance(callee, Function) and callee.closure.cls is not None
                remaining = Arguments(arguments.location, arguments.positional[is_method:], arguments.keywords)
                return interpreter.call_value(ExternalName(name), remaining)
        return None


def _is_decorator(interpreter: Interpreter, name: str) -> bool:
    return name in DECORATORS or name in interpreter.resolver.settings.transparent_decorators


def _apply_decorator(
    interpreter: Interpreter, decorator: ExternalName | ExternalCallResult, arguments: Arguments
) -> Value | None:
    """Return None if `arguments` are only options."""
    if len(arguments.positional) != 1:
        return None
    target = interpreter.resolve_single_value(arguments.values[0], interpreter.path_condition)
    if isinstance(target, Class):
        return target
    if not isinstance(target, Function | Wrapper | BoundMethod | Partial | Instance):
        return None
    wrapper = Wrapper(target, target)
    wrapper.handler = read_retry_handler(interpreter, decorator, arguments)
    return wrapper


def _is_named(definition: Function | Class, qualified_name: str) -> bool:
    """`qualified_name` may go through a package that re-exports `definition`."""
    owner = definition.closure.cls if isinstance(definition, Function) else None
    suffix = f".{owner.name}.{definition.name}" if owner else f".{definition.name}"
    module_path = os.path.splitext(definition.location.path)[0].replace(os.sep, ".")
    return qualified_name.endswith(suffix) and f".{qualified_name.removesuffix(suffix)}." in f"{module_path}."
