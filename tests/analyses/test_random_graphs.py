"""Set STATEGRAPH_RANDOM_GRAPHS for a longer run."""

import os
import random

import pytest
from random_graphs import Exploration, generate_program
from support import check_file


@pytest.mark.parametrize("seed", range(int(os.environ.get("STATEGRAPH_RANDOM_GRAPHS", "60"))))
def test_write_conflicts_and_unreachable_nodes_match_langgraph(seed):
    rng = random.Random(seed)
    while not (exploration := Exploration((program := generate_program(rng)).source)).is_complete:
        pass  # the exploration exceeded MAX_STEPS, so generate another graph
    expected = {("SG404", line) for name, line in program.node_lines.items() if name not in exploration.executed_nodes}
    for key, writers in exploration.write_conflicts:
        expected |= {("SG301", program.write_lines[name, key]) for name in writers if name != writers[0]}
        expected |= {("SG302", program.write_lines[name, key]) for name in writers if writers.count(name) > 1}
    actual = {
        (diagnostic.code, diagnostic.span.line)
        for diagnostic in check_file("/generated.py", program.source, runtime="off")
    }
    assert {(code, line) for code, line in actual if code in ("SG301", "SG302", "SG404")} == expected, program.source
