"""Valid Python that libcst rejects loses at most its own statement, and causes no finding."""

import textwrap

import libcst as cst
import pytest
from support import HEADER, IMPORTER_SOURCE, INVALID_REDUCER, SG101_SOURCE, check_file, get_codes

from flake8_stategraph.syntax.recovery import LIBCST_ERRORS, replace_rejected_code
from flake8_stategraph.syntax.source import MIN_LAZY_PARSE_CHARACTERS

REJECTED_CODE = [
    'x = t"a" t"b"',
    'x = (\n    t"é{a}"  # comment\n    t"{b!r:>{width}}"\n)',
    'x = t""t""',
    'x = f"{t"a" t"b"}"',
    'x = t"""{first}{second}\n{third}{fourth}""" t""',
    'x = a(*t"a" t"b", key=[t"a" t"b" for _ in b])',
    "x = " + "[" * 30 + 't"a" t"b"' + "]" * 30,
    'x[t"a" t"b"], y = 1, 2',
    'del x[t"a" t"b":]',
    "(x): int = 1",
    "(x):a=b",
    "(x.y): int",
    "(\n    x\n): int = (\n    1\n)",
    "() if 0 else(lambda:())",
    "assert(lambda:())",
    "x = a(b for b in(lambda:()))",
    "if(lambda:()): pass",
    'if a: pass\nelif t"a" t"b":  # comment\n    pass\nelse: t"a" t"b"',
    'for x in t"a" t"b": pass',
    'with a(t"a" t"b") as b: pass',
    'try: t"a" t"b"\nexcept a(t"a" t"b"): pass\nfinally: t"a" t"b"',
    'match t"a" t"b":\n    case 1 if t"a" t"b": pass',
    '@a(t"a" t"b")\ndef b[T: t"a" t"b"](c: t"a" t"b" = t"a" t"b") -> t"a" t"b": return t"a" t"b"',
    'class A(b(t"a" t"b")): pass',
    "\\\nx = 1",
    "if a:\n    \\\n    x = 1",
    "if a:\n    x = 1\n\\\n    y = 1",
    "if a:\n  \\\n \\\n        x = 1\n  y = 1",
    "if a:\n  \\\n@b\n  def c(): pass\n  \\\n      while d: pass",
    "if a:\n    x = 1\n    \\\n\n    (y): int = 1",
]
PADDING = "# " + "x" * MIN_LAZY_PARSE_CHARACTERS + "\n"
STATE = f"{HEADER}class State(TypedDict):\n    notes: Annotated[list, operator.add]\n    count: int\n"
WIRING = 'graph = StateGraph(State).add_node(review).add_edge(START, "review")\n'


def get_positions(diagnostics):
    return [(diagnostic.code, *diagnostic.span[:2]) for diagnostic in diagnostics]


@pytest.mark.parametrize("code", REJECTED_CODE)
def test_rejected_code_keeps_the_diagnostics_of_its_file(project, code):
    with pytest.raises(LIBCST_ERRORS):
        cst.parse_module(code + "\n")
    path = project.write_file("state.py", f"{code}\n{SG101_SOURCE}{code}")
    assert get_positions(check_file(path)) == [("SG101", 8 + code.count("\n"), 27)]


@pytest.mark.parametrize("padding", ["", PADDING], ids=["eager", "lazy"])
@pytest.mark.parametrize("code", REJECTED_CODE)
def test_rejected_code_keeps_the_diagnostics_of_its_function(project, code, padding):
    body = textwrap.indent(f"'{'docstring ' * 30}'\n{code}\n", "    ")
    prefix = f"{STATE}def review(state):\n{body}"
    path = project.write_file("graph.py", f'{prefix}    return {{"typo": 1}}\n{WIRING}graph.compile()\n{padding}')
    assert get_positions(check_file(path)) == [("SG303", prefix.count("\n") + 1, 12)]


def test_rejected_code_keeps_an_imported_file_readable(project):
    project.write_file("reducers.py", f'PROMPT = t"a" t"b"\n{INVALID_REDUCER}')
    assert get_codes(check_file(project.write_file("graph.py", IMPORTER_SOURCE), runtime="off")) == ["SG101"]


@pytest.mark.parametrize("prefix", ['é = t"é" t"😀"; ', 'if t"a" t"b": ', "(x): int = 1; ", 'x = (t"a"\n  t"b"); '])
def test_a_statement_on_the_same_line_keeps_its_column(project, prefix):
    text = f'{STATE}def review(state):\n    {prefix}return {{"typo": 1}}\n{WIRING}graph.compile()\n'
    (diagnostic,) = check_file(project.write_file("graph.py", text))
    assert text.split("\n")[diagnostic.span.line - 1][diagnostic.span.column : diagnostic.span.end_column] == '"typo"'


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ('x = f(1, t"{a.b}" t"")', "x=f(1,[](a))"),
        ("(x): int = y + 1", "x=[](y)"),
        ("x = 0 if a else(lambda b, c=c: b + d)", "x=[](a,c,d)"),
        ('x = t"{[a for a in b]}" t"{(c := 1)}"', "x=[](b,c:=[]())"),
        ('def f(): return t"{(yield)}" t""', "deff():return[]((yield))"),
    ],
)
def test_the_replacement_reads_and_binds_the_same_names(code, expected):
    assert replace_rejected_code(code).replace(" ", "") == expected


@pytest.mark.parametrize(
    "code",
    [
        'def review(state): return {"count": 1} if state else(lambda: 0)\n' + WIRING,
        'def review(state):\n    update = {"typo": 1}\n    (update): dict = {}\n    return update\n' + WIRING,
        'def review(state): state.update(new=t"a" t"b"); return {"count": state["new"]}\n' + WIRING,
        'class Other(State):\n    new: Annotated[str, t"a" t"b"]\n'
        'def review(state): return {"new": ""}\n' + WIRING.replace("(State)", "(Other)"),
        "graph = StateGraph(State).add_edge(START, 'a')\ngraph.add_node('a', print) if graph else(lambda: 0)\n",
    ],
)
def test_a_replacement_causes_no_diagnostic(project, code):
    assert check_file(project.write_file("graph.py", f"{STATE}{code}graph.compile()\n")) == []


def test_invalid_python_is_still_reported(project):
    assert get_codes(check_file(project.write_file("state.py", f'{SG101_SOURCE}x = t"a" t"b"\nx = = 1\n'))) == ["SG001"]
