"""Finds or adds the import by which a fix refers to a library object, using only the syntax tree."""

import sys
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import libcst as cst

from flake8_stategraph.diagnostics import Edit, Span
from flake8_stategraph.syntax.limits import ParseError
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

type _ImportNode = cst.Import | cst.ImportFrom | cst.LazyImport | cst.LazyImportFrom

_IMPORT_TYPES = (cst.Import, cst.ImportFrom, cst.LazyImport, cst.LazyImportFrom)
# Other public paths of the objects that fixes refer to.
_CANONICAL_NAMES = {
    "langgraph.constants.START": "langgraph.graph.START",
    "langgraph.constants.END": "langgraph.graph.END",
    "langgraph.graph.add_messages": "langgraph.graph.message.add_messages",
    "langchain_core.runnables.config.RunnableConfig": "langchain_core.runnables.RunnableConfig",
}


class _ImportBinding(NamedTuple):
    """`import a.b` binds the `name` a to the `target` a, and its `expression` a.b refers to `qualified_name` a.b."""

    name: str
    target: str
    expression: str
    qualified_name: str


class _ImportIndex:
    """The name bindings of one file, and the lines at which an import can be inserted."""

    def __init__(self, source: Source) -> None:
        # For each name, what module-level imports bind it to; None stands for any other binding, in any scope.
        self.targets: dict[str, set[str | None]] = {}
        # For each qualified name, its unconditional imports that no star import follows, with their last lines.
        self.reusable_imports: dict[str, dict[_ImportBinding, int]] = {}
        self.has_star_import = False
        self._index_bindings(source)
        self.stdlib_line, self.third_party_lines = _find_insertion_lines(source)

    def is_unambiguous(self, name: str, target: str) -> bool:
        """Return whether every binding of `name` is a module-level import of `target`."""
        return self.targets.get(name, set()) <= {target}

    def _index_bindings(self, source: Source) -> None:
        # Imports are indexed below. An annotation without a value binds nothing in a class body.
        skipped_nodes: set[cst.CSTNode] = set()
        for statement in source.module.body:
            imports = [node for node in walk_tree(statement, into_scopes=False) if isinstance(node, _IMPORT_TYPES)]
            skipped_nodes.update(imports)
            for binding in (binding for node in imports for binding in _get_import_bindings(node)):
                self.targets.setdefault(binding.name, set()).add(binding.target)
                if isinstance(statement, cst.SimpleStatementLine):
                    lines = self.reusable_imports.setdefault(binding.qualified_name, {})
                    lines.setdefault(binding, source.get_span(statement).end_line)
            if any(isinstance(node.names, cst.ImportStar) for node in imports):
                self.has_star_import = True
                self.reusable_imports.clear()
        for node in source.walk_nodes():
            if isinstance(node, cst.ClassDef):
                members = (member for line in node.body.body for member in walk_tree(line, into_scopes=False))
                skipped_nodes.update(
                    member for member in members if isinstance(member, cst.AnnAssign) and member.value is None
                )
            if node not in skipped_nodes:
                for name in _get_bound_names(node):
                    self.targets.setdefault(name, set()).add(None)


_indexes: WeakKeyDictionary[Source, _ImportIndex | None] = WeakKeyDictionary()


def resolve_reference(qualified_name: str, use: Location) -> tuple[str, list[Edit]] | None:
    """Return an expression for `qualified_name` that is valid at `use`, and the edits that import it.

    Return None if the import could shadow another binding, or be shadowed by one.
    """
    if (index := _get_index(use.source)) is None:
        return None
    module, _, member = qualified_name.rpartition(".")
    use_line = use.span.line
    for imported_name, suffix in ((qualified_name, ""), (module, f".{member}")):
        for binding, line in index.reusable_imports.get(imported_name, {}).items():
            if line < use_line and index.is_unambiguous(binding.name, binding.target):
                return binding.expression + suffix, []
    if module in sys.stdlib_module_names:
        name, target, expression, statement = module, module, qualified_name, f"import {module}\n"
        lines = [index.stdlib_line]
    else:
        name, target, expression, statement = member, qualified_name, member, f"from {module} import {member}\n"
        lines = index.third_party_lines
    insertion_line = next((line for line in lines if line is not None and line <= use_line), None)
    # A star import may bind any name.
    if insertion_line is None or index.has_star_import or not index.is_unambiguous(name, target):
        return None
    return expression, [Edit(Span(insertion_line, 0, insertion_line, 0), statement)]


def _get_index(source: Source) -> _ImportIndex | None:
    if source not in _indexes:
        try:
            _indexes[source] = _ImportIndex(source)
        except ParseError:  # a function body whose bindings are unknown
            _indexes[source] = None
    return _indexes[source]


def _get_import_bindings(node: _ImportNode) -> Iterator[_ImportBinding]:
    for alias in () if isinstance(node.names, cst.ImportStar) else node.names:
        path = qualified_name = get_dotted_name(alias.name)
        if isinstance(node, cst.ImportFrom | cst.LazyImportFrom):
            qualified_name = f"{'.' * len(node.relative)}{get_dotted_name(node.module)}.{path}"
            qualified_name = _CANONICAL_NAMES.get(qualified_name, qualified_name)
        expression = get_dotted_name(alias.asname.name) if alias.asname else path
        name = expression.partition(".")[0]
        yield _ImportBinding(name, qualified_name if name == expression else name, expression, qualified_name)


def _get_bound_names(node: cst.CSTNode) -> list[str]:
    """Return the names that `node` itself binds or deletes."""
    match node:
        case cst.Import() | cst.ImportFrom() | cst.LazyImport() | cst.LazyImportFrom():
            return [binding.name for binding in _get_import_bindings(node)]
        case cst.FunctionDef() | cst.ClassDef() | cst.Param() | cst.MatchAs() | cst.MatchStar():
            return _get_target_names(node.name)
        case cst.TypeAlias() | cst.TypeVar() | cst.TypeVarTuple() | cst.ParamSpec():
            return _get_target_names(node.name)
        case cst.AssignTarget() | cst.AnnAssign() | cst.AugAssign() | cst.NamedExpr():
            return _get_target_names(node.target)
        case cst.For() | cst.CompFor() | cst.Del():
            return _get_target_names(node.target)
        case cst.WithItem(asname=cst.AsName() as alias):
            return _get_target_names(alias.name)
        case cst.ExceptHandler(name=cst.AsName() as alias) | cst.ExceptStarHandler(name=cst.AsName() as alias):
            return _get_target_names(alias.name)
        case cst.MatchMapping():
            return _get_target_names(node.rest)
    return []


def _get_target_names(target: cst.CSTNode | None) -> list[str]:
    if isinstance(target, cst.Tuple | cst.List):
        return [name for element in target.elements for name in _get_target_names(element.value)]
    return [target.value] if isinstance(target, cst.Name) else []


def _find_insertion_lines(source: Source) -> tuple[int | None, list[int | None]]:
    """Return the line for a standard-library import, and the lines for any other import in order of preference."""
    body = source.module.body
    header_end = next((index for index, statement in enumerate(body) if not _is_header(statement, index)), len(body))
    if header_end == len(body):
        return None, []
    if not header_end:  # below a shebang and an encoding declaration, but above any decorators
        first_line = len(source.module.header) + len(body[0].leading_lines) + 1
    elif _is_import_line(body[header_end]):
        first_line = source.get_span(body[header_end]).line
    else:
        first_line = source.get_span(body[header_end - 1]).end_line + 1
    # Earlier statements may set up `sys.path` or the environment, so the block that imports LangGraph is preferred.
    langgraph_index = next((index for index, statement in enumerate(body) if _imports_langgraph(statement)), header_end)
    block_ends = [_find_block_end(source, start) for start in (langgraph_index, header_end)]
    return first_line, [*block_ends, first_line]


def _find_block_end(source: Source, start: int) -> int | None:
    """Return the line after the consecutive import lines that begin at statement index `start`, if there are any."""
    line = None
    for statement in source.module.body[start:]:
        if not _is_import_line(statement):
            break
        line = source.get_span(statement).end_line + 1
    return line


def _is_header(statement: cst.CSTNode, index: int) -> bool:
    """Return whether `statement` starts with the docstring or a `__future__` import, which no import may precede."""
    match statement:
        case cst.SimpleStatementLine(body=[cst.Expr(value=cst.SimpleString() | cst.ConcatenatedString()), *_]):
            return index == 0
        case cst.SimpleStatementLine(body=[cst.ImportFrom(module=cst.Name(value="__future__")), *_]):
            return True
    return False


def _is_import_line(statement: cst.CSTNode) -> bool:
    return isinstance(statement, cst.SimpleStatementLine) and all(
        isinstance(node, _IMPORT_TYPES) for node in statement.body
    )


def _imports_langgraph(statement: cst.CSTNode) -> bool:
    return _is_import_line(statement) and any(
        binding.qualified_name.partition(".")[0] == "langgraph"
        for node in walk_tree(statement)
        if isinstance(node, _IMPORT_TYPES)
        for binding in _get_import_bindings(node)
    )
