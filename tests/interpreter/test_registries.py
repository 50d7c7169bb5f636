"""Containers that other modules fill on import."""

import pytest
from support import check_file, get_codes

DECORATOR = """
NODES = {}
def register(name):
    def add_node(function):
        NODES[name] = function
        return function
    return add_node
"""
INSTANCE = """
class Registry:
    def __init__(self):
        self.nodes = {}
    def register(self, function):
        self.nodes[function.__name__] = function
        return function
registry = Registry()
"""
GRAPH = """
from langgraph.graph import START, MessagesState, StateGraph
import plugins.first
import registry

def build_graph():
    builder = StateGraph(MessagesState)
    for name, node in registry.{container}.items():
        builder.add_node(name, node)
    return builder.add_edge(START, "first").add_edge("first", "second").compile()
"""
FIRST = "from registry import register\n@register('first')\ndef first(state): ...\n"


def check_graph(project, registry, plugin, container="NODES"):
    project.write_file("registry.py", registry)
    project.write_file("plugins/first.py", plugin)
    return get_codes(check_file(project.write_file("graph.py", GRAPH.format(container=container))))


@pytest.mark.parametrize(
    ("registry", "plugin", "container"),
    [
        (DECORATOR, FIRST, "NODES"),
        (DECORATOR, "import registry\nregistry.register('first')(lambda state: None)\n", "NODES"),
        ("NODES = {}\n", "from registry import NODES\nNODES['first'] = lambda state: None\n", "NODES"),
        (INSTANCE, "from registry import registry\n@registry.register\ndef first(state): ...\n", "registry.nodes"),
    ],
)
def test_a_node_that_no_module_registers_is_missing(project, registry, plugin, container):
    assert check_graph(project, registry, plugin, container) == ["SG401"]


@pytest.mark.parametrize(
    "addition",
    [
        "@register('second')\ndef second(state): ...\n",
        "def set_up():\n    register('second')(lambda state: None)\n",
        "import importlib\nimportlib.import_module('other.second')\n",
        "from registry import register as add\n@add('second')\ndef second(state): ...\n",
    ],
)
def test_a_node_that_may_be_registered_is_not_missing(project, addition):
    assert check_graph(project, DECORATOR, FIRST + addition) == []


def test_a_plugin_that_the_application_may_import_leaves_the_registry_unknown(project):
    project.write_file("plugins/second.py", FIRST.replace("first", "second"))
    assert check_graph(project, DECORATOR, FIRST) == []
