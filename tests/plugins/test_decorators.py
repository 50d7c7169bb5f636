"""Each pass-through decorator is applied with its real package, and through the linter."""

import asyncio
import runpy

import pytest
from support import check_file, get_codes

from flake8_stategraph.plugins.decorators import DECORATOR_FACTORIES, DECORATORS

USES = {
    "backoff.on_exception": ["backoff.on_exception(backoff.expo, KeyError, max_tries=2)"],
    "backoff.on_predicate": ["backoff.on_predicate(backoff.expo, max_tries=2)"],
    "langfuse.observe": ["langfuse.observe", "langfuse.observe(name='step')"],
    "langsmith.run_helpers.traceable": ["langsmith.run_helpers.traceable"],
    "langsmith.traceable": ["langsmith.traceable", "langsmith.traceable('chain', name='step')"],
    "opentelemetry.trace.get_tracer.start_as_current_span": [
        "opentelemetry.trace.get_tracer(__name__).start_as_current_span('step')"
    ],
    "sentry_sdk.trace": ["sentry_sdk.trace"],
    "stamina.retry": ["stamina.retry(on=KeyError)"],
    "tenacity.retry": ["tenacity.retry", "tenacity.retry(stop=tenacity.stop_after_attempt(2))"],
}
GRAPH = """
{imports}
from typing import TypedDict
from langgraph.graph import START, StateGraph

class State(TypedDict):
    text: str

@{decorator}
{definition} write(state: State):
    return {{"text": state["text"] + "!", "extra": 1}}

graph = StateGraph(State).add_node(write).add_edge(START, "write").compile()
"""


def test_every_decorator_has_a_use():
    assert USES.keys() == DECORATORS | DECORATOR_FACTORIES


@pytest.mark.filterwarnings("ignore::DeprecationWarning:backoff")
@pytest.mark.parametrize("definition", ["def", "async def"])
@pytest.mark.parametrize("decorator", [use for uses in USES.values() for use in uses])
def test_a_decorated_node_is_analysed_as_it_runs(decorator, definition, tmp_path, monkeypatch):
    monkeypatch.setenv("LANGFUSE_TRACING_ENABLED", "false")
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    imports = f"import {decorator.partition('(')[0].rpartition('.')[0]}"
    path = tmp_path / "graph.py"
    path.write_text(GRAPH.format(imports=imports, decorator=decorator, definition=definition))
    assert asyncio.run(runpy.run_path(path)["graph"].ainvoke({"text": "a"})) == {"text": "a!"}
    assert get_codes(check_file(path)) == ["SG303"]


@pytest.mark.parametrize("decorator", ["vendor.traced", "tenacity.retry(retry_error_callback=print)"])
def test_another_decorator_hides_the_result(decorator, tmp_path):
    text = GRAPH.format(imports="import tenacity, vendor", decorator=decorator, definition="def")
    assert check_file(tmp_path / "graph.py", text) == []


@pytest.mark.parametrize(
    ("name", "imports", "decorator"),
    [
        ("vendor.traced", "from vendor import traced", "traced"),
        ("vendor.traced", "import vendor", "vendor.traced('step', level=1)"),
        ("vendor.Client.traced", "import vendor", "vendor.Client().traced('step')"),
        ("app.tracing.traced", "from app.tracing import traced", "traced"),
        ("app.traced", "from app import traced", "traced(level=1)"),
        ("app.tracing.Tracer.traced", "from app.tracing import Tracer", "Tracer().traced"),
    ],
)
def test_the_setting_makes_a_decorator_transparent(name, imports, decorator, project):
    project.write_file("app/__init__.py", "from .tracing import traced\n")
    project.write_file(
        "app/tracing.py",
        "import vendor\n"
        "def traced(*args, **kwargs):\n    return vendor.wrap(*args)\n"
        "class Tracer:\n    def traced(self, function):\n        return vendor.wrap(function)\n",
    )
    project.write_file("graph.py", GRAPH.format(imports=imports, decorator=decorator, definition="def"))
    assert project.run_check().codes == []
    project.write_file("pyproject.toml", f'[tool.stategraph]\ntransparent-decorators = ["{name}"]\n')
    assert project.run_check().codes == ["SG303"]
