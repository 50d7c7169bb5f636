"""The abstract value of a generated snippet must include the value that Python computes.

Set DIFFERENTIAL_SNIPPETS to the number of snippets per feature for a longer search.
"""

import os

import pytest
from interpreter_adapter import includes_value
from random_snippets import (
    Snippet,
    evaluate_snippet,
    execute_snippet,
    find_counterexample,
    generate_snippet,
    get_input_names,
    shrink_snippet,
)
from snippet_grammar import FEATURES

# The interpreter can exclude the real value for these; docs/architecture.md lists the approximations.
APPROXIMATED_FEATURES = {
    "cached_functions",
    "context_managers",
    "dict_order",
    "dict_views",
    "exceptions",
    "iterators",
    "loop_carried_dict_values",
    "mutation_during_iteration",
    "object_protocol_hooks",
    "set_iteration",
    "set_length",
}
ENABLED_FEATURES = sorted(FEATURES.keys() - APPROXIMATED_FEATURES)
# Without unknown inputs, these evaluate to a single value.
EXACT_FEATURES = [
    "aliasing",
    "closures",
    "conditional_expressions",
    "conditionals",
    "decorators",
    "defaults",
    "diamond_inheritance",
    "dict_construction",
    "for_loops",
    "inheritance",
    "instance_attributes",
    "isinstance_of_classes",
    "list_growth",
    "method_kinds",
    "nonlocal",
    "properties",
    "tuples",
]
SNIPPET_COUNT = int(os.environ.get("DIFFERENTIAL_SNIPPETS", "24"))


@pytest.mark.parametrize("feature", ENABLED_FEATURES)
def test_abstract_result_includes_the_real_result(feature, tmp_path):
    # Even indexes use the feature alone, since an unknown value from another feature can hide an error.
    snippets = [
        generate_snippet(feature, index // 2, ENABLED_FEATURES if index % 2 else ["conditionals"])
        for index in range(SNIPPET_COUNT)
    ]
    for snippet in snippets:
        if find_counterexample(snippet, tmp_path):
            minimal = shrink_snippet(snippet, tmp_path)
            pytest.fail(f"context: {minimal.context}\n{minimal.text}\n{find_counterexample(minimal, tmp_path)}")
    assert sum(any(execute_snippet(snippet)) for snippet in snippets) >= SNIPPET_COUNT / 2


def test_many_results_are_precise(tmp_path):
    snippets = [
        generate_snippet(feature, index, ["conditionals"]) for feature in ENABLED_FEATURES for index in (0, 1, 2)
    ]
    precise_count = sum(evaluate_snippet(snippet, tmp_path).is_precise for snippet in snippets)
    assert precise_count / len(snippets) >= 0.6


@pytest.mark.parametrize("feature", EXACT_FEATURES)
def test_result_without_unknown_inputs_is_exact(feature, tmp_path):
    snippets = (generate_snippet(feature, index, []) for index in range(12))
    constant_snippets = [snippet for snippet in snippets if not get_input_names(snippet)]
    assert constant_snippets
    for snippet in constant_snippets:
        assert evaluate_snippet(snippet, tmp_path).is_exact, snippet.text


@pytest.mark.parametrize(
    ("body", "other_body"),
    [
        ("output = 1", "output = True"),
        ("output = [1]", "output = (1,)"),
        ("output = [1, 2]", "output = [2, 1]"),
        ("output = [1, 2]", "output = [1]"),
        ("output = {1, 2}", "output = {1}"),
        ("output = {1}", "output = {1, 2}"),
        ("output = {'k': 1}", "output = {}"),
        ("output = {}", "output = {'k': 1}"),
        ("output = [1 for x in numbers]", "output = [1, 2]"),
        ("if flag:\n    a = b = 7", "a = 7"),
    ],
)
def test_inclusion_rejects_the_result_of_another_snippet(body, other_body, tmp_path):
    [(_, other_result)] = execute_snippet(Snippet(other_body, "module"))
    assert not includes_value(evaluate_snippet(Snippet(body, "module"), tmp_path), other_result)
