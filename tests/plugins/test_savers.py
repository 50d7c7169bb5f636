"""The tables of savers, connections and unserializable values agree with the real packages. Nothing connects."""

import asyncio
import contextlib
import inspect
import pkgutil

import pytest
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from support import check_file, get_codes

from flake8_stategraph.model.serialization import UNSERIALIZABLE_RESULTS
from flake8_stategraph.plugins.langgraph.savers import CLOSING_MANAGERS, SAVER_CLASSES, CallSupport

CONFIG = {"configurable": {"thread_id": "1"}}
PROGRAM = """
from {module} import {name}
from langgraph.graph import START, MessagesState, StateGraph
builder = StateGraph(MessagesState).add_node("reply", lambda state: None).add_edge(START, "reply")
config = {{"configurable": {{"thread_id": "1"}}}}
async def main():
    {keyword} {name}.from_conn_string("") as saver:
        graph = builder.compile(checkpointer=saver)
        {inside}
    {after}
asyncio.run(main())
"""
for_each_saver = pytest.mark.parametrize("name", SAVER_CLASSES)
for_each_database_saver = pytest.mark.parametrize(
    "name", [name for name, saver_class in SAVER_CLASSES.items() if saver_class.has_connection]
)


def load_saver_class(name):
    return pkgutil.resolve_name(f"{SAVER_CLASSES[name].module}:{name}")


async def find_call_support(saver_class, arguments):
    saver = saver_class(*arguments)
    try:
        with contextlib.suppress(AttributeError, TypeError):  # from the missing connection
            saver.get_tuple(CONFIG)
        await saver.aget_tuple(CONFIG)
    except asyncio.InvalidStateError:
        return CallSupport.EVENT_LOOP
    except NotImplementedError:
        return CallSupport.SYNC_ONLY
    return CallSupport.ANY


@for_each_saver
def test_call_support(name):
    entry = SAVER_CLASSES[name]
    assert asyncio.run(find_call_support(load_saver_class(name), [None] * entry.has_connection)) is entry.call_support


@for_each_saver
def test_constructor_parameters(name):
    saver_class, entry = load_saver_class(name), SAVER_CLASSES[name]
    parameters = inspect.signature(saver_class).parameters
    is_positional = parameters["serde"].kind is inspect.Parameter.POSITIONAL_OR_KEYWORD
    assert issubclass(saver_class, BaseCheckpointSaver)
    assert entry.serde_index == (list(parameters).index("serde") if is_positional else None)
    assert entry.has_connection == (next(iter(parameters)) == "conn") == hasattr(saver_class, "from_conn_string")


@for_each_database_saver
def test_from_conn_string_returns_a_context_manager(name):
    is_async = SAVER_CLASSES[name].call_support is CallSupport.EVENT_LOOP
    expected_class = contextlib.AbstractAsyncContextManager if is_async else contextlib.AbstractContextManager
    assert isinstance(load_saver_class(name).from_conn_string(""), expected_class)


@for_each_database_saver
@pytest.mark.parametrize("is_async_call", [False, True])
def test_each_database_saver_is_checked(project, name, is_async_call):
    entry = SAVER_CLASSES[name]
    is_async_saver = entry.call_support is CallSupport.EVENT_LOOP
    call = "await graph.aget_state(config)" if is_async_call else "graph.get_state(config)"
    fields = {"module": entry.module, "name": name, "keyword": "async with" if is_async_saver else "with"}
    inside, after = (
        get_codes(check_file(project.write_file("graph.py", "import asyncio" + PROGRAM.format(**fields, **calls))))
        for calls in ({"inside": call, "after": ""}, {"inside": "", "after": call})
    )
    assert inside == ([] if is_async_call == is_async_saver else ["SG606"])
    assert after == ["SG602", *inside]


@pytest.mark.parametrize("name", sorted(CLOSING_MANAGERS))
def test_a_closing_manager_calls_close_on_exit(name):
    factory = pkgutil.resolve_name("aiosqlite.Connection" if name == "aiosqlite.connect" else name)
    manager_class = getattr(factory, "__self__", factory)
    exit_method = getattr(manager_class, "__aexit__", None) or manager_class.__exit__
    assert ".close()" in inspect.getsource(exit_method)


@pytest.mark.parametrize(("name", "type_name"), UNSERIALIZABLE_RESULTS.items())
def test_the_default_serializer_rejects_the_result(name, type_name, project):
    path = project.write_file("table.csv", "count\n1\n")
    arguments = {"builtins.open": [path], "pandas.read_csv": [path], "sqlite3.connect": [":memory:"]}.get(name, [])
    value = pkgutil.resolve_name(name)(*arguments)
    with pytest.raises(TypeError, match="not msgpack serializable"):
        JsonPlusSerializer().dumps_typed(value)
    assert type_name in (type(value).__name__, "file")
    if name in ("builtins.open", "sqlite3.connect"):
        value.close()
