"""Values that LangGraph's default serializer rejects. Compare with `_msgpack_default` in `serde/jsonplus.py`."""

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter import classes, dicts
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import (
    Collection,
    Coroutine,
    Dict,
    Function,
    Instance,
    Unknown,
    Value,
    is_none,
)
from flake8_stategraph.model.savers import get_called_name
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.langgraph.names import get_stub_bases

# By the qualified name of a callable, the type of its result.
UNSERIALIZABLE_RESULTS = {
    "asyncio.Event": "Event",
    "asyncio.Lock": "Lock",
    "asyncio.Queue": "Queue",
    "builtins.object": "object",
    "builtins.open": "file",
    "httpx.AsyncClient": "AsyncClient",
    "httpx.Client": "Client",
    "io.BytesIO": "BytesIO",
    "io.StringIO": "StringIO",
    "pandas.DataFrame": "DataFrame",
    "pandas.Series": "Series",
    "pandas.read_csv": "DataFrame",
    "queue.Queue": "Queue",
    "requests.Session": "Session",
    "sqlite3.connect": "Connection",
    "threading.Event": "Event",
    "threading.Lock": "lock",
    "types.SimpleNamespace": "SimpleNamespace",
}
# The serializer accepts an object with one of these; `arg` belongs to the protocol of `Send`.
_PROTOCOL_ATTRIBUTES = ("model_dump", "get_secret_value", "dict", "_asdict", "arg", "__getattr__", "__getattribute__")
# With these, code tells such a value from plain data. The interpreter may not know their result.
TYPE_TESTS = ("callable", "hasattr", "isinstance", "isawaitable", "isclass", "iscoroutine", "isfunction")
_MAX_DEPTH = 3


def find_unserializable_type(
    interpreter: Interpreter, value: Value, condition: Condition, depth: int = _MAX_DEPTH
) -> str | None:
    """Return the name of a type that the serializer rejects, if `value` is None or else certainly holds one."""
    type_names = [
        _get_rejected_type(interpreter, alternative) or _search_parts(interpreter, alternative, guard, depth)
        for guard, alternative in interpreter.get_alternatives(value, condition)
        if not is_none(alternative)
    ]
    return type_names[0] if type_names and all(type_names) else None


def _search_parts(interpreter: Interpreter, value: Value, condition: Condition, depth: int) -> str | None:
    type_names = (
        find_unserializable_type(interpreter, part, condition & guard, depth - 1)
        for guard, part in (_get_parts(value) if depth else ())
        if guard.intersects(condition)
    )
    return next(filter(None, type_names), None)


def _get_rejected_type(interpreter: Interpreter, value: Value) -> str | None:
    match value:
        case Function():
            return "function"
        case Coroutine():
            return "coroutine"
        case Instance():
            return value.cls.name if _is_plain_object(interpreter, value) else None
    return UNSERIALIZABLE_RESULTS.get(get_called_name(value))


def _is_plain_object(interpreter: Interpreter, instance: Instance) -> bool:
    if instance.is_synthetic_self or get_class_style(interpreter, instance.cls) is not ClassStyle.PLAIN:
        return False
    mro = classes.compute_mro(interpreter, instance.cls)
    if get_stub_bases(interpreter, instance):
        return False  # a stub omits the real bases
    return not any(
        name in instance.scope.bindings or classes.lookup_class_attribute(interpreter, mro, name)
        for name in _PROTOCOL_ATTRIBUTES
    )


def _get_parts(value: Value) -> list[tuple[Condition, Value]]:
    """Return the values that the container `value` certainly still holds."""
    if isinstance(value, Collection):
        has_escaped = any(element.is_unpacked and type(element.value) is Unknown for element in value.elements)
        elements = () if has_escaped else value.elements
        return [(element.condition, element.value) for element in elements if not element.is_unpacked]
    if isinstance(value, Dict) and not value.incompleteness:
        return [(condition, entry.value) for _, condition, entry in dicts.get_entries(value)]
    return []
