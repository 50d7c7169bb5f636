"""Generates snippets from `snippet_grammar`, and runs them on both Python and the abstract interpreter."""

import ast
import itertools
import random
import re
import textwrap
import warnings
from typing import NamedTuple

from interpreter_adapter import evaluate_global, includes_value
from snippet_grammar import CORE, FEATURES, INITIALIZATION, RESULT, TERMINALS

INPUT_DOMAINS = {
    "flag": [False, True],
    "other_flag": [False, True],
    "number": [0, 1, 2],
    "word": ["", "k", "m"],
    "optional": [None, 0, 5],
    "numbers": [(), (1,), (2, 1), (0, 1, 3)],
}
CONTEXTS = ("module", "function", "node")
_MAX_DEPTH = 3
_STATEMENT_FOR_NONTERMINAL = {
    "int": "$int_variable = {}",
    "bool": "output = 7 if {} else 8",
    "str": "text = {}",
    "key": "table[{}] = $int",
    "list": "output = {}",
    "dict": "output = {}",
    "any": "output = {}",
    "effect": "{}",
    "statement": "{}",
}


class Snippet(NamedTuple):
    body: str
    context: str  # one of CONTEXTS

    @property
    def text(self):
        header = "import contextlib, dataclasses, functools\ncounter = 0\n"
        body = f"{INITIALIZATION}{self.body}\n"
        if self.context == "module":
            return f"{header}{body}result = {RESULT}\n"
        return f"{header}def main():\n{textwrap.indent(body, '    ')}    return {RESULT}\nresult = main" + (
            "()\n" if self.context == "function" else "\n"
        )


class _Generator:
    def __init__(self, seed, features):
        self.random = random.Random(seed)
        self._suffixes = itertools.count()
        self._productions = {nonterminal: list(CORE.get(nonterminal, ())) for nonterminal in TERMINALS}
        for feature in sorted(features):
            for nonterminal, productions in FEATURES[feature].items():
                self._productions[nonterminal] += productions

    def expand_production(self, production, depth=0):
        def expand_nonterminal(match):
            productions = self._productions[match[1]]
            if not productions or self.random.random() < depth / _MAX_DEPTH:
                productions = TERMINALS[match[1]]
            indentation = re.match(" *", match.string.rpartition("\n")[2])[0]
            return self.expand_production(self.random.choice(productions), depth + 1).replace("\n", f"\n{indentation}")

        lines = re.sub(r"_N\b", f"_{next(self._suffixes)}", production).split("\n")
        return "\n".join(re.sub(r"\$(\w+)", expand_nonterminal, line) for line in lines)


def generate_snippet(feature, index, features):
    """Return snippet number `index` for `feature`, cycling through its productions; `features` supply the rest."""
    generator = _Generator(f"{feature} {index}", {feature, *features})
    productions = [
        (nonterminal, production) for nonterminal, group in FEATURES[feature].items() for production in group
    ]
    round_number, production_index = divmod(index, len(productions))
    nonterminal, production = productions[production_index]
    statement = _STATEMENT_FOR_NONTERMINAL[nonterminal].format(production)
    template = "$statement\n" * generator.random.randrange(3) + statement
    return Snippet(
        generator.expand_production(template, depth=1), CONTEXTS[(round_number + production_index) % len(CONTEXTS)]
    )


def get_input_names(snippet):
    return [name for name in INPUT_DOMAINS if re.search(rf"\b{name}\b", snippet.body)]


def execute_snippet(snippet):
    """Yield the inputs and the result of each execution that does not raise."""
    with warnings.catch_warnings(action="ignore"):
        code = compile(snippet.text, "<snippet>", "exec")
    names = get_input_names(snippet)
    for combination in itertools.product(*(INPUT_DOMAINS[name] for name in names)):
        inputs = dict(zip(names, combination, strict=True))
        namespace = {"__name__": "__main__", **inputs}
        try:
            exec(code, namespace)
            result = namespace["result"]() if snippet.context == "node" else namespace["result"]
        except LookupError, ValueError, TypeError, NameError, AttributeError, RuntimeError:
            continue
        yield inputs, result


def evaluate_snippet(snippet, directory):
    """Return the abstract result. The inputs come from a module that does not exist, so they are unknown."""
    inputs = "".join(f"{name} = get_input({name!r})\n" for name in INPUT_DOMAINS)
    text = f"from missing_module import get_input\n{inputs}{snippet.text}"
    return evaluate_global(directory / "snippet.py", text, "result", call_as_node=snippet.context == "node")


def find_counterexample(snippet, directory):
    """Describe an execution whose result the abstract result excludes, or return None."""
    if executions := list(execute_snippet(snippet)):
        abstract_result = evaluate_snippet(snippet, directory)
        for inputs, result in executions:
            if not includes_value(abstract_result, result):
                return f"inputs: {inputs}\nreal result: {result}\nabstract result: {abstract_result}"
    return None


def shrink_snippet(snippet, directory):
    """Remove statements from a snippet that has a counterexample for as long as one remains."""
    for body in _get_smaller_bodies(snippet.body):
        smaller = snippet._replace(body=body)
        try:
            if find_counterexample(smaller, directory):
                return shrink_snippet(smaller, directory)
        except SyntaxError:
            continue
    return snippet


def _get_smaller_bodies(body):
    lines = body.split("\n")
    for node in ast.walk(ast.parse(body)):
        # Without its `break` or its counter `i_N`, a `while` loop would not terminate.
        if isinstance(node, ast.stmt) and not re.match(r" *(pass|break|i_\d+ )", lines[node.lineno - 1]):
            before, after = lines[: node.lineno - 1], lines[node.end_lineno :]
            yield "\n".join(before + after)
            yield "\n".join([*before, " " * node.col_offset + "pass", *after])
