"""The code that a test expects to raise: what `pytest.raises` or `assertRaises` encloses or calls."""

import libcst as cst

from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.trees import walk_tree

_ASSERTIONS = ("raises", "RaisesGroup", "assertRaises", "assertRaisesRegex", "assertRaisesMessage", "assert_raises")


def find_expected_failures(source: Source) -> set[cst.CSTNode]:
    """Return the nodes inside such an assertion, and inside the functions of `source` that it calls."""
    if not any(map(source.index.has_name, _ASSERTIONS)):
        return set()
    blocks: list[cst.CSTNode] = []
    callees: list[cst.BaseExpression] = []
    for node in source.walk_nodes(*_ASSERTIONS):
        if isinstance(node, cst.With) and any(_is_assertion(item.item) for item in node.items):
            blocks.append(node.body)
        elif isinstance(node, cst.Call) and _is_assertion(node):
            blocks += node.args
            callees += [argument.value for argument in node.args[1:]]
    nodes = {node for block in blocks for node in walk_tree(block)}
    names = {*map(_get_last_name, callees), *(_get_last_name(node.func) for node in nodes if type(node) is cst.Call)}
    for node in source.walk_nodes(*filter(None, names)) if any(names) else ():
        if isinstance(node, cst.FunctionDef) and node.name.value in names:
            nodes.update(walk_tree(source.get_body(node)))
    return nodes


def _is_assertion(node: cst.BaseExpression) -> bool:
    return isinstance(node, cst.Call) and _get_last_name(node.func) in _ASSERTIONS


def _get_last_name(node: cst.BaseExpression) -> str:
    name = node.attr if isinstance(node, cst.Attribute) else node
    return name.value if isinstance(name, cst.Name) else ""
