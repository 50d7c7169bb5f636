"""Rewrites of a fixture that keep its behaviour. Each maps a dict from relative path to text to another such dict.

All keep every column. A line that one inserts contains INSERTED_MARKER, so that line numbers can be mapped back.
"""

import ast
import builtins
import codecs
import io
import keyword
import re
import tokenize

from interpreter_adapter import get_lazy_parsing_thresholds

INSERTED_MARKER = "(inserted)"
_KEYWORDS = (
    "global KEY; Send(); Command(goto=END); patch(); interrupt(); self.x = 1; x.append(); StateGraph(); "
    "yield; globals(); .add_node(); .invoke(); langgraph"
)
_PHRASES_FOR_NAME = "global {0}; self.{0} = 1; {0}.append(1); {0}[0] = 1; StateGraph({0}); class Sub({0}): {0}()"
# LangGraph or LangChain supplies these parameters by name.
_INJECTED_PARAMETERS = {"config", "context", "error", "previous", "runtime", "store", "writer"}
_DEFINITIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def add_comments(files):
    """Mention keywords at the end of every statement, and each of the fixture's names at the end of every file."""
    trailer = "".join(f"# {line}\n" for line in _get_misleading_lines(files))
    return {path: f"{_append_to_statements(text, _KEYWORDS)}\n{trailer}" for path, text in files.items()}


def add_unused_string(files):
    literal = "\n".join(['"""', *_get_misleading_lines(files), '"""'])
    return {path: f"{text}\n{literal}\n" for path, text in files.items()}


def add_docstrings(files):
    """Give each function and class without a docstring one that mentions keywords and the definition's name."""
    return {path: _insert_docstrings(text) for path, text in files.items()}


def add_padding(files):
    """Make every file and every function body long enough to be parsed lazily."""
    file_size, body_size = get_lazy_parsing_thresholds()
    return {
        path: f"{_append_to_statements(text, '-' * body_size)}\n# {'-' * file_size}\n" for path, text in files.items()
    }


def rename_identifiers(files):
    new_names = get_new_names(files)

    def rename_in_text(text):
        lines = text.split("\n")
        for token in _tokenize(text):
            if token.type == tokenize.NAME and token.string in new_names:
                (row, start), (_, end) = token.start, token.end
                lines[row - 1] = lines[row - 1][:start] + new_names[token.string] + lines[row - 1][end:]
        return "\n".join(lines)

    return {path: rename_in_text(text) for path, text in files.items()}


def get_new_names(files):
    """Map each identifier that only the fixture's own code refers to, to a meaningless one of the same length."""
    nodes = _get_nodes(files)
    local_modules = {part.removesuffix(".py") for path in files for part in path.parts}
    reserved = {*dir(builtins), *keyword.kwlist, *keyword.softkwlist, *_INJECTED_PARAMETERS, *local_modules}
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if node not in docstrings or not isinstance(node, ast.Constant):
            reserved.update(_get_reserved_names(node, local_modules))
    defined = _get_defined_names(nodes)
    new_names = {name: _obfuscate_name(name) for name in defined - reserved if not name.startswith("__")}
    return {old: new for old, new in new_names.items() if new not in reserved and new not in defined}


def _get_reserved_names(node, local_modules):
    """Return the names in `node` that a library may read, or that the program refers to other than by a variable."""
    match node:
        case ast.Constant(value=str(text)):
            return re.findall(r"\w+", text)
        case ast.Attribute(attr=name) | ast.keyword(arg=name):
            return [name]
        case ast.Import():
            return [part for alias in node.names for part in alias.name.split(".")]
        case ast.ImportFrom(module=str(module), level=0) if module.split(".")[0] not in local_modules:
            return [*module.split("."), *(alias.name for alias in node.names)]
        case ast.ClassDef():  # state keys and overridden methods
            members = (
                [statement] if isinstance(statement, _DEFINITIONS) else ast.walk(statement) for statement in node.body
            )
            return _get_defined_names(inner for member in members for inner in member)
        case ast.Call(func=ast.Attribute(attr="add_node" | "add_sequence"), args=[first, *_]):  # node names
            return [descendant.id for descendant in ast.walk(first) if isinstance(descendant, ast.Name)]
    return []


def _obfuscate_name(name):
    stem = name.removesuffix("State")
    return codecs.encode(stem, "rot13") + name[len(stem) :]


def _get_nodes(files):
    return [node for text in files.values() for node in ast.walk(ast.parse(text))]


def _get_defined_names(nodes):
    names = set()
    for node in nodes:
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name) | ast.alias(asname=str(name)):
                names.add(name)
            case _ if isinstance(node, _DEFINITIONS):
                names.add(node.name)
    return names


def _get_misleading_lines(files):
    nodes = _get_nodes(files)
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    return [_KEYWORDS, *map(_PHRASES_FOR_NAME.format, sorted(_get_defined_names(nodes) | attributes))]


def _tokenize(text):
    return tokenize.generate_tokens(io.StringIO(text).readline)


def _append_to_statements(text, comment):
    lines = text.split("\n")
    for token in _tokenize(text):
        if token.type == tokenize.NEWLINE:
            lines[token.start[0] - 1] += f"  # {comment}"
    return "\n".join(lines)


def _insert_docstrings(text):
    lines = text.split("\n")
    definitions = [node for node in ast.walk(ast.parse(text)) if isinstance(node, _DEFINITIONS)]
    for node in sorted(definitions, key=lambda definition: definition.lineno, reverse=True):
        first = node.body[0]
        indentation = lines[first.lineno - 1][: first.col_offset]
        if indentation.isspace() and ast.get_docstring(node) is None:
            row = min(statement.lineno for statement in (first, *getattr(first, "decorator_list", ())))
            phrases = _PHRASES_FOR_NAME.format(node.name)
            lines.insert(row - 1, f'{indentation}"""{_KEYWORDS}; {phrases} {INSERTED_MARKER}"""')
    return "\n".join(lines)
