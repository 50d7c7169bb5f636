"""Converts a `FixRequest` to edits. A request that does not match the syntax at its location gives no fix."""

import re
from weakref import WeakKeyDictionary

import libcst as cst

from flake8_stategraph.diagnostics import Edit, Fix, Span
from flake8_stategraph.engine.fixes.imports import resolve_reference
from flake8_stategraph.rules.fix_requests import (
    AwaitCall,
    DeclareField,
    DeclareJump,
    FixRequest,
    LiftAnnotated,
    MoveMetadataLast,
    ReadBySubscript,
    RemoveTrailingComma,
    RenameIdentifier,
    ReplaceExpression,
    ReplaceString,
)
from flake8_stategraph.syntax.locations import Location, QuotedLocation
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_lines_by_source: WeakKeyDictionary[Source, list[str]] = WeakKeyDictionary()
_keywords_by_source: WeakKeyDictionary[Source, set[cst.Name]] = WeakKeyDictionary()


def create_fix(request: FixRequest) -> Fix | None:
    location, edits = request.location, []
    match request:
        case _ if isinstance(location, QuotedLocation):
            pass
        case ReplaceString() if not _is_plain_string(location.node):
            pass
        case ReplaceExpression():
            edits = _replace_expression(location, request.code)
        case RenameIdentifier():
            edits = _rename_identifier(location, request.old_name, request.new_name)
        case MoveMetadataLast():
            edits = _move_metadata_last(location, request.metadata)
        case LiftAnnotated():
            edits = _lift_annotated(location, request.annotated)
        case DeclareJump():
            edits = _declare_jump(request)
        case ReadBySubscript():
            edits = _read_by_subscript(location)
        case AwaitCall():
            edits = _await_call(location)
        case DeclareField():
            edits = _declare_field(location)
        case RemoveTrailingComma():
            edits = _remove_trailing_comma(location)
    return Fix(request.title, tuple(edits), request.is_safe) if edits else None


def _is_plain_string(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.SimpleString) and "b" not in node.prefix


def _replace_expression(location: Location, code: str) -> list[Edit]:
    import_edits = []
    for name in re.findall(r"\{([\w.]+)\}", code):
        if (reference := resolve_reference(name, location)) is None:
            return []
        code = code.replace(f"{{{name}}}", reference[0])
        import_edits += reference[1]
    return [Edit(location.span, code.replace("$0", _get_text(location))), *import_edits]


def _rename_identifier(location: Location, old_name: str, new_name: str) -> list[Edit]:
    for node in walk_tree(location.node):
        if isinstance(node, cst.SimpleString) and node.raw_value == old_name and re.fullmatch(r"[\w -]+", new_name):
            return [Edit(Location(location.source, node).span, f"{node.prefix}{node.quote}{new_name}{node.quote}")]
    # Keywords and attributes are renamed, but not a variable whose value is `old_name`.
    name = location.node.attr if isinstance(location.node, cst.Attribute) else location.node
    if (
        isinstance(name, cst.Name)
        and name.value == old_name
        and new_name.isidentifier()
        and (name is not location.node or name in _get_keywords(location.source))
    ):
        return [Edit(Location(location.source, name).span, new_name)]
    return []


def _move_metadata_last(annotated: Location, metadata: Location) -> list[Edit]:
    parts = [Location(annotated.source, node) for node in _get_subscripts(annotated.node)]
    if metadata not in parts[1:] or isinstance(metadata, QuotedLocation):
        return []
    moved, *following = parts[parts.index(metadata) :]
    lines = _get_lines(annotated.source)
    if all(_is_on_own_lines(part, lines) for part in (moved, *following[-1:])) and following:
        first_line, insertion_line = moved.span.line, following[-1].span.end_line + 1
        moved_text = "".join(f"{line}\n" for line in lines[first_line - 1 : moved.span.end_line])  # and comment
        return [
            Edit(Span(first_line, 0, moved.span.end_line + 1, 0), ""),
            Edit(Span(insertion_line, 0, insertion_line, 0), moved_text),
        ]
    return [Edit(old.span, _get_text(new)) for old, new in zip((moved, *following), (*following, moved), strict=True)]


def _is_on_own_lines(part: Location, lines: list[str]) -> bool:
    span = part.span
    before, after = lines[span.line - 1][: span.column], lines[span.end_line - 1][span.end_column :]
    return not before.strip() and bool(re.fullmatch(r",\s*(#.*)?", after))


def _lift_annotated(outer: Location, annotated: Location) -> list[Edit]:
    inner = annotated.node
    if not isinstance(inner, cst.Subscript) or not outer.contains(annotated) or len(_get_subscripts(inner)) < 2:
        return []
    base = Location(outer.source, _get_subscripts(inner)[0])
    if isinstance(base.node, cst.BaseString) and any(
        isinstance(node, cst.BinaryOperation) for node in walk_tree(outer.node)
    ):
        return []  # `str` does not support `|`
    # Both wrap the base type, so their prefixes and suffixes are swapped.
    outer_text, inner_text, base_text = _get_text(outer), _get_text(annotated), _get_text(base)
    outer_prefix, outer_suffix = _split_around(outer_text, outer.span, annotated.span, inner_text)
    inner_prefix, inner_suffix = _split_around(inner_text, annotated.span, base.span, base_text)
    return [Edit(outer.span, f"{inner_prefix}{outer_prefix}{base_text}{outer_suffix}{inner_suffix}")]


def _split_around(text: str, span: Span, part: Span, part_text: str) -> tuple[str, str]:
    """Return the prefix and the suffix that `text`, located at `span`, has around `part`."""
    preceding_lines = text.split("\n")[: part.line - span.line]
    start = sum(len(line) + 1 for line in preceding_lines) + part.column - (0 if preceding_lines else span.column)
    return text[:start], text[start + len(part_text) :]


def _declare_jump(request: DeclareJump) -> list[Edit]:
    location, literal = request.location, f'"{request.target}"'
    if isinstance(location.node, cst.List):
        return [_append_item(location, [element.value for element in location.node.elements], literal)]
    functions = (node for node in location.source.walk_nodes("jump_to") if isinstance(node, cst.FunctionDef))
    if (function := next((node for node in functions if node.name is location.node), None)) is None:
        return []
    keyword = f"can_jump_to=[{literal}]"
    decorators = [Location(location.source, node.decorator) for node in function.decorators]
    if request.decorator_name is None:
        if decorators or (reference := resolve_reference("langchain.agents.middleware.hook_config", location)) is None:
            return []
        line = location.span.line
        indent = re.sub(r"\S.*", "", _get_lines(location.source)[line - 1])
        return [Edit(Span(line, 0, line, 0), f"{indent}@{reference[0]}({keyword})\n"), *reference[1]]
    for decorator in decorators:
        node = decorator.node
        if get_dotted_name(node.func if isinstance(node, cst.Call) else node).endswith(request.decorator_name):
            if not isinstance(node, cst.Call):
                return _replace_expression(decorator, f"$0({keyword})")
            is_declared = any(get_dotted_name(argument.keyword) == "can_jump_to" for argument in node.args)
            return [] if is_declared else [_append_item(decorator, [argument.value for argument in node.args], keyword)]
    return []


def _append_item(brackets: Location, items: list[cst.BaseExpression], text: str) -> Edit:
    """Insert `text` after the last of `items`, or before the closing bracket of `brackets`."""
    line, column = (Location(brackets.source, items[-1]) if items else brackets).span[2:]
    column -= not items
    return Edit(Span(line, column, line, column), f", {text}" if items else text)


def _read_by_subscript(location: Location) -> list[Edit]:
    if not isinstance(node := location.node, cst.Attribute):
        return []
    line, column, _, end_column = Location(location.source, node.attr).span
    text = _get_lines(location.source)[line - 1]
    # Before Python 3.12, an f-string cannot contain its own quote.
    quote = next((quote for quote in "\"'" if not re.search(rf"\b[rR]?[fF][rR]?{quote}", text)), None)
    is_adjacent = text[:column].endswith(".") and text[: column - 1].strip()
    subscript = f"[{quote}{node.attr.value}{quote}]"
    return [Edit(Span(line, column - 1, line, end_column), subscript)] if quote and is_adjacent else []


def _await_call(location: Location) -> list[Edit]:
    _, _, end_line, end_column = location.span
    # `await` binds less tightly than a subscript or an attribute.
    has_trailer = _get_lines(location.source)[end_line - 1][end_column:].lstrip().startswith(("[", "."))
    return _replace_expression(location, "(await $0)" if has_trailer else "await $0")


def _declare_field(location: Location) -> list[Edit]:
    node = location.node
    if not isinstance(node, cst.Assign) or len(node.targets) != 1:
        return []
    name = Location(location.source, node.targets[0].target).span
    equals_match = re.match(r"[ \t]*=[ \t]*", _get_lines(location.source)[name.line - 1][name.end_column :])
    return (
        [Edit(Span(name.line, name.end_column, name.line, name.end_column + equals_match.end()), ": ")]
        if equals_match
        else []
    )


def _remove_trailing_comma(location: Location) -> list[Edit]:
    node = location.node
    if not isinstance(node, cst.Tuple) or len(node.elements) != 1 or not isinstance(node.elements[0].comma, cst.Comma):
        return []
    line, column = Location(location.source, node.elements[0].value).span[2:]
    has_adjacent_comma = _get_lines(location.source)[line - 1][column : column + 1] == ","
    return [Edit(Span(line, column, line, column + 1), "")] if has_adjacent_comma else []


def _get_subscripts(node: cst.CSTNode) -> list[cst.BaseExpression]:
    indexes = [element.slice for element in node.slice] if isinstance(node, cst.Subscript) else []
    values = [index.value for index in indexes if isinstance(index, cst.Index) and not index.star]
    return values if len(values) == len(indexes) else []


def _get_text(location: Location) -> str:
    """Return the source of `location` with its formatting and comments, but without enclosing parentheses."""
    span = location.span
    lines = _get_lines(location.source)[span.line - 1 : span.end_line]
    lines[-1] = lines[-1][: span.end_column]
    return "\n".join(lines)[span.column :]


def _get_lines(source: Source) -> list[str]:
    if source not in _lines_by_source:
        _lines_by_source[source] = source.text.split("\n")
    return _lines_by_source[source]


def _get_keywords(source: Source) -> set[cst.Name]:
    """Return the name nodes of all keyword arguments in `source`."""
    if source not in _keywords_by_source:
        _keywords_by_source[source] = {
            node.keyword for node in source.walk_nodes() if isinstance(node, cst.Arg) and node.keyword
        }
    return _keywords_by_source[source]
