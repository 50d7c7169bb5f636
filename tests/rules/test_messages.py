import re

import pytest
from support import ALL_FIXTURES, HEADER, check_file

RAISING_FIXTURES = [
    fixture
    for fixture in ALL_FIXTURES
    if fixture.path.parent.name[:3] in ("sg3", "sg4") and fixture.expected_behaviour[0] == "raises"
]


def test_messages_name_the_exception_that_langgraph_raises(run_on_langgraph):
    checked_count = 0
    for fixture in RAISING_FIXTURES:
        messages = [found.message for path in fixture.files for found in check_file(path) if found.raises]
        exception_names = [re.findall(r"\b[A-Z]\w+Error\b", message) for message in messages]
        if messages and all(exception_names):
            error = run_on_langgraph(fixture.entry_path).error
            assert any(error.startswith(name) for names in exception_names for name in names), (fixture, messages)
            checked_count += 1
    assert checked_count > len(RAISING_FIXTURES) // 2


@pytest.mark.parametrize(
    ("update", "declared", "suggestion"),
    [
        ("sumary", "summary", "summary"),
        ("sumamry", "summary", "summary"),
        ("message", "messages", "messages"),
        ("userName", "user_name", "user_name"),
        ("reserch_reslts", "research_results", "research_results"),
        ("decision", "trade_decision", None),
        ("next", "context", None),
        ("key", "kex", None),
        ("answer_1", "answer_2", None),
        ("branch_a", "branch_b", None),
        ("cost", "host post", None),
        ("message messages", "messages", None),
    ],
)
def test_only_a_likely_typo_gets_a_suggestion(update, declared, suggestion):
    text = f"""{HEADER}\
State = TypedDict("State", {{{", ".join(f"{key!r}: int" for key in declared.split())}}})
StateGraph(State).add_node("write", lambda state: {dict.fromkeys(update.split(), 1)}).add_edge(START, "write").compile()
"""
    (diagnostic,) = check_file("/graph.py", text)
    assert diagnostic.message.endswith(f"did you mean {suggestion!r}?" if suggestion else "declare it in 'State'")
