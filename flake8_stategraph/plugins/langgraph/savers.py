"""LangGraph's savers, and the connections that they take. tests/plugins/test_savers.py checks each entry."""

import enum
from typing import NamedTuple


class CallSupport(enum.Enum):
    """Which methods of a saver work."""

    ANY = enum.auto()
    SYNC_ONLY = enum.auto()  # its async methods raise NotImplementedError
    EVENT_LOOP = enum.auto()  # its sync methods raise in the thread of the event loop that created it


class SaverClass(NamedTuple):
    module: str
    call_support: CallSupport
    serde_index: int | None = None  # of the parameter `serde`, unless that is keyword-only

    @property
    def has_connection(self) -> bool:
        """Whether it takes a connection first, and has the context manager `from_conn_string`."""
        return self.call_support is not CallSupport.ANY


SAVER_CLASSES = {
    "InMemorySaver": SaverClass("langgraph.checkpoint.memory", CallSupport.ANY),
    "MemorySaver": SaverClass("langgraph.checkpoint.memory", CallSupport.ANY),
    "SqliteSaver": SaverClass("langgraph.checkpoint.sqlite", CallSupport.SYNC_ONLY),
    "AsyncSqliteSaver": SaverClass("langgraph.checkpoint.sqlite.aio", CallSupport.EVENT_LOOP),
    "PostgresSaver": SaverClass("langgraph.checkpoint.postgres", CallSupport.SYNC_ONLY, 2),
    "AsyncPostgresSaver": SaverClass("langgraph.checkpoint.postgres.aio", CallSupport.EVENT_LOOP, 2),
}
SQLITE_CONNECT = "sqlite3.connect"
# Context managers that yield a connection or pool, and close it on exit. That of sqlite3 only ends a transaction.
CLOSING_MANAGERS = frozenset(
    {
        "aiosqlite.connect",
        "contextlib.closing",
        "psycopg.AsyncConnection.connect",
        "psycopg.Connection.connect",
        "psycopg.connect",
        "psycopg_pool.AsyncConnectionPool",
        "psycopg_pool.ConnectionPool",
    }
)


def get_saver_name(qualified_name: str) -> str | None:
    """Return the key of `SAVER_CLASSES` that `qualified_name` refers to."""
    name = qualified_name.rpartition(".")[2]
    return name if name in SAVER_CLASSES and qualified_name.startswith("langgraph.checkpoint.") else None
