"""SG605 reports a retry decorator exactly if its real package keeps an interrupt from pausing the graph."""

import pytest
from support import check_file, get_codes

PROGRAM = """
import backoff, stamina, tenacity
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

attempts = []

@{decorator}
def approve(state):
    attempts.append(1)
    if len(attempts) > 3:
        return None  # ends unlimited retries
    interrupt("Approve?")

graph = StateGraph(MessagesState).add_node(approve).add_edge(START, "approve").compile(InMemorySaver())
assert "__interrupt__" in graph.invoke({{"messages": []}}, {{"configurable": {{"thread_id": "1"}}}})
"""
STOP = "stop=tenacity.stop_after_attempt(2)"
NO_WAIT = "wait_initial=0, wait_jitter=0"


@pytest.mark.parametrize(
    ("decorator", "is_caught"),
    [
        ("tenacity.retry", True),
        ("tenacity.retry(reraise=True)", True),
        (f"tenacity.retry({STOP})", True),
        (f"tenacity.retry({STOP}, reraise=True)", False),
        (f"tenacity.retry({STOP}, retry=tenacity.retry_if_exception_type())", True),
        (f"tenacity.retry({STOP}, retry=tenacity.retry_if_exception_type((OSError, Exception)))", True),
        (f"tenacity.retry({STOP}, retry=tenacity.retry_if_exception_type(OSError))", False),
        (f"tenacity.retry({STOP}, retry=tenacity.retry_if_result(bool))", False),
        ("backoff.on_exception(backoff.constant, Exception, interval=0)", True),
        ("backoff.on_exception(backoff.constant, OSError, interval=0)", False),
        ("backoff.on_exception(backoff.constant, Exception, interval=0, max_tries=2)", False),
        ("backoff.on_exception(backoff.constant, Exception, interval=0, max_tries=2, raise_on_giveup=False)", True),
        (f"stamina.retry(on=Exception, attempts=2, {NO_WAIT})", False),
        (f"stamina.retry(on=Exception, attempts=None, timeout=None, {NO_WAIT})", True),
    ],
)
def test_a_retry_decorator(decorator, is_caught, project, run_on_langgraph):
    path = project.write_file("graph.py", PROGRAM.format(decorator=decorator))
    assert (run_on_langgraph(path).error is not None) == is_caught
    assert get_codes(check_file(path)) == ["SG605"] * is_caught
