"""The options with which a retry decorator never re-raises the exceptions that it catches."""

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.handlers import LibraryHandler
from flake8_stategraph.interpreter.values import Arguments, Constant, ExternalCallResult, ExternalName, Value
from flake8_stategraph.plugins.hook_table import Callee, get_callee_name


def read_retry_handler(interpreter: Interpreter, decorator: Callee, arguments: Arguments) -> LibraryHandler | None:
    """`decorator` is applied with `arguments`. Return None if its last attempt may raise the original exception."""
    options = decorator.arguments if isinstance(decorator, ExternalCallResult) else arguments
    reader = _CAUGHT_TYPE_READERS.get(get_callee_name(decorator))
    caught_type = reader(interpreter, options) if reader and not options.has_unknown_unpacking else None
    return LibraryHandler(options.location, [caught_type]) if caught_type else None


def _read_tenacity_type(interpreter: Interpreter, options: Arguments) -> Value | None:
    """By default it retries on `Exception`, and raises `RetryError` after the last attempt."""
    if "stop" in options.keywords and not _has_option(interpreter, options, "reraise", (False, None), default=False):
        return None
    general_type = interpreter.get_external_value("builtins.Exception")
    if (option := options.get_argument(None, "retry")) is None:
        return general_type
    test = interpreter.resolve_single_value(option.value, interpreter.path_condition)
    if not isinstance(test, ExternalCallResult) or not isinstance(test.callee, ExternalName):
        return None
    if not (test.callee_name.startswith("tenacity.") and test.callee_name.endswith(".retry_if_exception_type")):
        return None
    listed = test.arguments.get_argument(0, "exception_types")
    return listed.value if listed else general_type


def _read_backoff_type(interpreter: Interpreter, options: Arguments) -> Value | None:
    """It re-raises when it gives up, unless `raise_on_giveup` is false."""
    limits = ("max_tries", "max_time", "giveup")
    is_unlimited = all(_has_option(interpreter, options, name, (None,), default=None) for name in limits)
    is_silent = _has_option(interpreter, options, "raise_on_giveup", (False,), default=True)
    listed = options.get_argument(1, "exception")
    return listed.value if listed and (is_unlimited or is_silent) else None


def _read_stamina_type(interpreter: Interpreter, options: Arguments) -> Value | None:
    """It re-raises after the last attempt, and has limits by default."""
    is_unlimited = all(_has_option(interpreter, options, name, (None,), default=1) for name in ("attempts", "timeout"))
    listed = options.get_argument(None, "on")
    return listed.value if listed and is_unlimited else None


def _has_option(
    interpreter: Interpreter, options: Arguments, name: str, expected: tuple[object, ...], *, default: int | None
) -> bool:
    """Return whether the keyword `name`, or `default` in its absence, is certainly one of `expected`."""
    option = options.get_argument(None, name)
    value = interpreter.resolve_single_value(option.value, interpreter.path_condition) if option else Constant(default)
    return isinstance(value, Constant) and value.value in expected


_CAUGHT_TYPE_READERS = {
    "backoff.on_exception": _read_backoff_type,
    "stamina.retry": _read_stamina_type,
    "tenacity.retry": _read_tenacity_type,
}
