"""What the code around `owner[key]` or `owner.get(key)` says about that read."""

import libcst as cst

from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_CHOICES = (cst.IfExp, cst.BooleanOperation)
_ABSENCE_ASSERTIONS = ("assertIsNone", "assertFalse", "assertNotIn")


def may_read_other_value(body: cst.CSTNode, read: cst.CSTNode) -> bool:
    """Return whether `read` is outside `body`, or its variable can also get its value from another branch of `body`."""
    nodes = list(walk_tree(body, into_scopes=False))
    if read not in nodes:
        return True
    owner = read.func if isinstance(read, cst.Call) else read
    name = get_dotted_name(owner.value) if isinstance(owner, cst.Attribute | cst.Subscript) else ""
    blocks = [node for node in nodes if name and isinstance(node, cst.Module | cst.IndentedBlock)]
    for block in blocks:
        if value := _find_reaching_value(block, name, read):
            return isinstance(value, _CHOICES)
    values = [value for node in nodes if name and (value := _get_assigned_value(node, name))]
    values = [value for value in values if get_dotted_name(value) != "None"]
    return len(values) > 1 or any(isinstance(value, _CHOICES) for value in values)


def is_asserted_absent(body: cst.CSTNode, read: cst.CSTNode) -> bool:
    """Return whether `read` is in an assertion that holds if the key is missing."""
    for node in walk_tree(body, into_scopes=False):
        match node:
            case cst.Assert(test=test) if read in walk_tree(test):
                return not _requires_value(test, read)
            case cst.Call(func=cst.Attribute(attr=method)) if method.value in _ABSENCE_ASSERTIONS:
                if read in walk_tree(node):
                    return True
    return False


def _find_reaching_value(
    block: cst.Module | cst.IndentedBlock, name: str, read: cst.CSTNode
) -> cst.BaseExpression | None:
    """Return the value that a statement of `block` itself assigns to `name`, if no other can reach `read`."""
    reaching = None
    for statement in block.body:
        nodes = list(walk_tree(statement, into_scopes=False))
        values = [value for node in nodes if (value := _get_assigned_value(node, name))]
        is_simple = isinstance(statement, cst.SimpleStatementLine)
        if read in nodes:
            return reaching if is_simple or not values else None
        if values:
            reaching = values[0] if is_simple and len(values) == 1 else None
    return None


def _get_assigned_value(statement: cst.CSTNode, name: str) -> cst.BaseExpression | None:
    match statement:
        case cst.Assign() if any(get_dotted_name(target.target) == name for target in statement.targets):
            return statement.value
        case cst.AnnAssign() if get_dotted_name(statement.target) == name:
            return statement.value
    return None


def _requires_value(test: cst.BaseExpression, read: cst.CSTNode) -> bool:
    match test:
        case cst.Comparison(left=left, comparisons=[cst.ComparisonTarget(operator=operator, comparator=right)]):
            if left is not read:
                return isinstance(operator, cst.In)
            if isinstance(operator, cst.IsNot):
                return get_dotted_name(right) == "None"
            return isinstance(operator, cst.Equal | cst.Is) and not _is_falsy_literal(right)
    return test is read


def _is_falsy_literal(node: cst.BaseExpression) -> bool:
    match node:
        case cst.Name(value="None" | "False") | cst.Integer(value="0") | cst.SimpleString(raw_value=""):
            return True
    return isinstance(node, cst.List | cst.Dict | cst.Tuple) and not node.elements
