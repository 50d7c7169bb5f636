"""Compares the dataflow analysis with real runs. Set STATEGRAPH_RANDOM_GRAPHS for a longer run."""

import os
import random

import pytest
from random_graphs import KEYS, Exploration, generate_program

from flake8_stategraph.analyses.dataflow import InputKeys
from flake8_stategraph.analyses.provider import Analyses
from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.project.settings import Settings

INPUT_KEYS = InputKeys(frozenset(), frozenset())


def compute_availability(model):
    """Return, for each node and key, whether it may have a value, must have one, and can lack one."""
    (graph,) = model.graphs
    availability = Analyses(model).get_availability(graph)
    assert availability.is_exact
    return {
        (name, key): (
            not availability.lacks_value(node, key, INPUT_KEYS, is_first_execution=False),
            availability.must_have_value(node, key, INPUT_KEYS),
            availability.can_precede_writes(node, key, INPUT_KEYS),
        )
        for name, node in graph.nodes.items()
        for key in KEYS
    }


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATEGRAPH_RANDOM_GRAPHS", "40"))))
def test_available_keys_match_langgraph(seed):
    rng = random.Random(seed)
    while not (exploration := Exploration((source := generate_program(rng).source), tracks_keys=True)).is_complete:
        pass  # the exploration exceeded MAX_STEPS, so generate another graph
    checker = Checker(Settings(runtime="off"), use_cache=False)
    actual = checker.query_model("/generated.py", source, compute_availability)
    expected = {
        (name, key): (any(presence), all(presence), not all(presence))
        for name, key_sets in exploration.available_keys.items()
        for key in KEYS
        if (presence := [key in keys for keys in key_sets])
    }
    assert expected
    assert {pair: actual[pair] for pair in expected} == expected, source
