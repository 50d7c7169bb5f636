"""The superstep search is bounded, and reports only proven violations when it reaches the bound."""

from support import HEADER, check_file, get_codes

STATE = f"{HEADER}class State(TypedDict):\n    flags: list\n    last: int\nbuilder = StateGraph(State)\n"


def make_parallel_routers(left, right):
    return f"""{STATE}\
for n in range(60):
    builder.add_node(f"ask{{n}}", lambda state: None).add_edge(START, f"ask{{n}}")
    builder.add_node(f"left{{n}}", {left})
    builder.add_node(f"right{{n}}", {right})
    builder.add_conditional_edges(f"ask{{n}}", lambda state, n=n: f"left{{n}}" if state["flags"][n] else f"right{{n}}")
builder.add_node("end", lambda state: None).add_edge(["right0", "left59"], "end")
builder.compile()
"""


def test_sixty_parallel_routers_cause_no_false_positive():
    exclusive = 'lambda state, n=n: {"last": 1} if n == 7 else None'
    assert check_file("/graph.py", make_parallel_routers(exclusive, exclusive)) == []


def test_a_write_conflict_among_sixty_parallel_routers_is_reported():
    assert get_codes(
        check_file("/graph.py", make_parallel_routers('lambda state: {"last": 1}', "lambda state: None"))
    ) == ["SG301"]


def test_a_write_conflict_after_a_thousand_nodes_is_reported():
    lines = [f'builder.add_node("n{n}", lambda state: {{"last": {n}}})' for n in range(1000)]
    lines += [f'builder.add_edge("n{n}", "n{n + 1}")' for n in range(998)]
    lines += ['builder.add_edge(START, "n0").add_edge("n997", "n999").compile()']
    (diagnostic,) = check_file("/graph.py", STATE + "\n".join(lines))
    assert (diagnostic.code, "'n999'" in diagnostic.message, "'n998'" in diagnostic.message) == ("SG301", True, True)


def test_a_node_that_exceeds_the_budget_loses_no_other_diagnostic():
    compound_conditions = "".join(
        f'    if state["flags"][{n}] and state["flags"][{n + 40}]:\n        return None\n' for n in range(40)
    )
    simple_conditions = "".join(f'    if state["flags"][{n}]:\n        print()\n' for n in range(80))
    node = f"def complex_node(state):\n{simple_conditions}{compound_conditions}    return {{'last': 1}}\n"
    wiring = (
        'builder.add_node(complex_node).add_edge(START, "complex_node").add_edge("complex_node", "gone").compile()\n'
    )
    assert get_codes(check_file("/graph.py", STATE + node + wiring)) == ["SG401"]
