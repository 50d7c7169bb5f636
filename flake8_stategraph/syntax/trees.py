"""Reads libcst nodes directly, which is many times faster than its visitors."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache

import libcst as cst

_FORMATTING_FIELDS = frozenset(
    """lpar rpar lbracket rbracket lbrace rbrace comma semicolon dot equal colon first_colon second_colon operator
    header footer leading_lines lines_after_decorators indent asynchronous""".split()  # noqa: SIM905
)
_SCOPES = (cst.FunctionDef, cst.Lambda, cst.ClassDef)


@cache
def _get_child_fields(node_type: type[cst.CSTNode]) -> tuple[str, ...]:
    if node_type in (cst.Name, cst.SimpleString):
        return ()
    return tuple(
        field.name
        for field in fields(node_type)
        if field.name not in _FORMATTING_FIELDS and "whitespace" not in field.name
    )


_NODE_TYPES = frozenset(
    node_type for node_type in vars(cst).values() if isinstance(node_type, type) and cst.CSTNode in node_type.__mro__
)


def walk_tree(root: cst.CSTNode, *, into_scopes: bool = True) -> Iterator[cst.CSTNode]:
    """Yield `root` and its descendants in no particular order, except whitespace and punctuation."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if not into_scopes and type(node) in _SCOPES:
            continue
        for name in _get_child_fields(type(node)):
            child = getattr(node, name)
            node_type = type(child)
            if node_type in _NODE_TYPES:
                pending.append(child)
            elif node_type is tuple or node_type is list:
                pending.extend(child)


def get_dotted_name(node: cst.CSTNode | None) -> str:
    """Return `a.b.c` for a chain of names, and only the trailing names for anything else."""
    if type(node) is cst.Name:
        return node.value
    if type(node) is cst.Attribute:
        return f"{get_dotted_name(node.value)}.{node.attr.value}"
    return ""


def is_empty_body(body: cst.CSTNode) -> bool:
    """Return whether a function only passes, raises, or returns None, a bare name or an empty collection."""
    for node in walk_tree(body):
        if type(node) is cst.Return and node.value and not _is_empty_value(node.value):
            return False
        if type(node) is cst.Expr and not isinstance(node.value, cst.BaseString | cst.Ellipsis):
            return False
        if isinstance(node, cst.BaseCompoundStatement | cst.Assign | cst.AnnAssign | cst.AugAssign):
            return False
    return True


def _is_empty_value(node: cst.BaseExpression) -> bool:
    if isinstance(node, cst.Name):
        return node.value not in ("True", "False")
    return isinstance(node, cst.Dict | cst.List | cst.Tuple) and not node.elements


def get_assigned_names(block: cst.CSTNode) -> dict[str, bool]:
    """Return the names that a block rebinds, each with whether it only does so by augmented assignment."""
    names: dict[str, bool] = {}
    for node in walk_tree(block, into_scopes=False):
        target: cst.CSTNode
        if type(node) is cst.AugAssign:
            if type(node.target) is cst.Name:
                names.setdefault(node.target.value, True)
            continue
        if type(node) in (cst.AssignTarget, cst.AnnAssign, cst.NamedExpr, cst.For):
            target = node.target  # type: ignore[attr-defined]
        elif type(node) in (cst.FunctionDef, cst.ClassDef, cst.AsName, cst.ImportAlias):
            target = node.name  # type: ignore[attr-defined]
        else:
            continue
        if type(target) not in (cst.Attribute, cst.Subscript):
            names.update((name.value, False) for name in walk_tree(target) if type(name) is cst.Name)
    return dict(sorted(names.items()))
