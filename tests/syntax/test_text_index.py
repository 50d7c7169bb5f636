"""The text index matches `ast`, regardless of comments, strings and formatting."""

import ast
import io
import re
import subprocess
import sys
import sysconfig
import tokenize
from pathlib import Path

import libcst as cst
import pytest
from support import FIXTURES_DIRECTORY

from flake8_stategraph.syntax import text_index
from flake8_stategraph.syntax.limits import MAX_ELIFS
from flake8_stategraph.syntax.source import MIN_LAZY_PARSE_CHARACTERS, Source
from flake8_stategraph.syntax.text_index import MUTATING_METHODS, DefinitionKind, Import, TextIndex, get_text_index
from flake8_stategraph.syntax.trees import walk_tree

UNUSUAL_SYNTAX = r'''
"""import in_docstring
class InDocstring(Base): pass
"""
import a . b as c, d; from . . e . f import (g as h,  # import in_comment
    i,)
if a: from.import j
else: lazy import k
from \
    l import *
text = f"{table["key"].one!r:>{width}} {{literal}} \N{EM DASH} {f'{nested}' # comment "
}" rf"\{raw}\N{two}" f"{three=}{(lambda: four)()}{five != six:{seven}d}"
template = t"""{eight.append(1)} ' " {nine:
}"""
été = ℘ = 1.e5 + 0xff + 1.j if"if"else b"bytes"
(first, [second.attribute, *third[0]]), fourth . fifth [0] [1] = sixth = 1
del removed[0], (owner.deleted, other.items[1])
chain = (rows
    .append(1))
(parenthesised).sort ()
(indexed)[0] = call(keyword.argument == 1, name=2)
callback = lambda parameter=owner.default, other=1: 0
counts[a == b] //= 2; flags |= 1; owner.power **= 2
owner.declared: int
owner.annotated: dict[str, int] = {}
for owner.loop, slots[0] in pairs: owner.body = 1
with (a as owner.managed, b as (left, right)): pass
while found := a.b <= 1: owner.after_walrus = 1
match subject:
    case {"key": 1} if a: owner.in_case = 1
type Alias[T] = list[T]
case: int = 1
class Outer:
    field = 1
    def __init__(
        self,
):
        self.constructed = """
unindented"""
# comment
        self.also_constructed = 1
    def method(self):
        global shared, \
            also_shared
        self.later = local = 1
try:
    async def conditional(): pass
except Exception:
    class conditional: pass
'''
STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
MODULES = ["dataclasses.py", "argparse.py", "tokenize.py", "asyncio/base_events.py", "annotationlib.py"]
TEXTS = {
    "unusual": [UNUSUAL_SYNTAX],
    "fixtures": [path.read_text("utf-8") for path in sorted(FIXTURES_DIRECTORY.rglob("*.py"))],
    **{name: [(STANDARD_LIBRARY / name).read_text("utf-8")] for name in MODULES},
}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def walk_until(root, is_boundary):
    """Yield the descendants of `root`, without entering comprehensions' targets or boundary nodes."""
    for child in ast.iter_child_nodes(root):
        if not (isinstance(root, ast.comprehension | ast.NamedExpr) and child is root.target):
            yield child
            if not is_boundary(child):
                yield from walk_until(child, is_boundary)


def get_last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)


def get_expected_imports(tree):
    statements = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    return [
        Import(node.level, node.module or "", alias.name, alias.asname or alias.name)
        if isinstance(node, ast.ImportFrom)
        else Import(0, alias.name, "", alias.asname or alias.name)
        for node in sorted(statements, key=lambda node: (node.lineno, node.col_offset))
        for alias in node.names
    ]


def get_expected_mutations(tree):
    variables, containers = set(), set()
    declarations = {node.target for node in ast.walk(tree) if isinstance(node, ast.AnnAssign) and not node.value}
    for node in ast.walk(tree):
        match node:
            case ast.Global() | ast.Nonlocal():
                variables.update(node.names)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in MUTATING_METHODS:
                containers.add(get_last_name(owner))
            case ast.AugAssign():
                containers.add(get_last_name(node.target))
            case ast.Subscript(ctx=ast.Store() | ast.Del()):
                while isinstance(node, ast.Subscript):
                    node = node.value
                containers.add(get_last_name(node))
    attributes = {
        node.attr
        for node in walk_until(tree, lambda node: getattr(node, "name", "") in ("__init__", "__post_init__"))
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load) and node not in declarations
    }
    return variables, attributes, containers - {None}


def get_expected_definitions(tree):
    nodes = list(walk_until(tree, lambda node: isinstance(node, (*FUNCTIONS, ast.ClassDef))))
    assigned = [node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
    assigned += [name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names]
    return (
        {node.name: DefinitionKind.FUNCTION for node in nodes if isinstance(node, FUNCTIONS)}
        | {node.name: DefinitionKind.CLASS for node in nodes if isinstance(node, ast.ClassDef)}
        | dict.fromkeys(assigned, DefinitionKind.ASSIGNMENT)
    )


def get_expected_names(text):
    tokens = list(tokenize.generate_tokens(io.StringIO(text).readline))
    return {
        token.string
        for previous, token in zip([tokens[-1], *tokens], tokens, strict=False)
        if token.type == tokenize.NAME and previous.string != "!"
    }


def assert_index_matches_ast(text):
    tree, index = ast.parse(text), TextIndex(text)
    names = get_expected_names(text)
    words = names | set(
        "".join(character if character.isalnum() or character == "_" else " " for character in text).split()
    )
    words -= {word for word in words - names if re.fullmatch(r"\d.*|e\d+|j", word)}  # parts of numbers
    assert {word for word in words if index.has_name(word)} == names
    assert index.imports == get_expected_imports(tree)
    assert index.mutated_names == get_expected_mutations(tree)
    kinds = {word: kind for word in words if (kind := index.get_definition_kind(word))}
    assert kinds == get_expected_definitions(tree)
    bases = [base for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for base in node.bases]
    assert {base.id for base in bases if isinstance(base, ast.Name)} <= index.class_references
    assert index.class_references == TextIndex(ast.unparse(tree)).class_references


@pytest.mark.parametrize("texts", TEXTS.values(), ids=TEXTS)
def test_index_matches_ast(texts):
    for text in texts:
        assert_index_matches_ast(text)


def test_class_references_include_quoted_types_but_no_other_strings():
    text = """
class One[T](
    package . Base,  # NotThis
    Generic["Argument"],
):
    "ignored: NotThis"
    quoted : "list['Inner']" = NotThis
    described: Annotated[
        "Described", "NotThis", Field(description="NotThis"), reducer
    ]
    choice: Literal["NotThis"]
    def method(self,
        parameter: NotThis
    ): pass
class Two: inline: Inline
top_level: NotThis
"""
    expected = "package.Base Generic Argument list Inner Annotated Described Field description reducer Literal Inline"
    assert TextIndex(text).class_references == set(expected.split())


@pytest.mark.parametrize("invalid", ['"', '"""', 'f"{', "(", ")", "f'{" * 1_000, "(" * 1_000 + ")" * 1_000 + " = 1"])
def test_code_before_invalid_syntax_is_indexed(invalid):
    index = TextIndex(f"import a\nclass B(C): pass\nd.e = 1\n{invalid}")
    assert (index.imports, index.class_references) == ([Import(0, "a", "", "a")], {"C"})
    assert (index.get_definition_kind("B"), index.mutated_names.attributes) == (DefinitionKind.CLASS, {"e"})


def test_indexes_are_cached_until_evicted():
    index = get_text_index("a = 1")
    assert get_text_index("a = 1") is index
    get_text_index("#" * text_index._MAX_CACHED_CHARACTERS)
    assert get_text_index("a = 1") is not index


def test_the_index_does_not_import_libcst():
    script = "import sys, flake8_stategraph.syntax.text_index; print('libcst' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


FUNCTION_BODIES = '''
class Owner:
    def first(self):
        """DOCSTRING"""
        print(f"{state["("]!r:{width}}", True)  # in_comment
        prompt = t"{user.name}" t"{other}"
        (annotated): Annotation = source.value
        match prompt:
            case [*_]: type Alias = int
        class Local: pass
def second():
    """DOCSTRING"""
    return needle
'''.replace("DOCSTRING", "state " * 50)
PADDING = "#" * MIN_LAZY_PARSE_CHARACTERS + "\n"


def test_names_are_the_same_in_eager_and_lazy_bodies():
    def get_names(source):
        kinds = cst.Module | cst.ClassDef | cst.FunctionDef
        nodes = [node for node in walk_tree(source.module) if isinstance(node, kinds)]
        return {getattr(node, "name", cst.Name("module")).value: source.get_names(node) for node in nodes}

    eager = get_names(Source("a.py", FUNCTION_BODIES))
    del eager["Local"]
    assert get_names(Source("a.py", PADDING + FUNCTION_BODIES)) == eager
    assert {"state", "width", "name", "class"} <= eager["first"]
    assert eager["second"] == {"needle"}


@pytest.mark.parametrize(
    ("names", "expected"),
    [((), {"state", "needle"}), (("needle", "absent"), {"needle"}), (("state",), {"state"}), (("need",), set())],
)
def test_nodes_skips_lazy_bodies_without_the_names(names, expected):
    nodes = Source("a.py", PADDING + FUNCTION_BODIES).walk_nodes(*names)
    assert {node.value for node in nodes if isinstance(node, cst.Name)} & {"state", "needle"} == expected


def test_comments_do_not_count_towards_limits():
    assert len(Source("a.py", "# elif\n" * (MAX_ELIFS + 1) + "a = 1\n").module.body) == 1
