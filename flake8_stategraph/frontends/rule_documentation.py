"""The rules' own documentation, as Markdown."""

from flake8_stategraph.rules.registry import RULES
from flake8_stategraph.rules.rule import Rule

_INTRODUCTION = """\
# Rules

<!-- Generated from the rules' docstrings: stategraph rule --all > docs/rules.md -->

Each finding is something that LangGraph demonstrably does wrong with your code. All rules are on by default, and what
cannot be known from source is never a finding. In each example the `-` lines are the fault and the `+` lines the
remedy; imports are left out. The tests lint both versions and run them on LangGraph.

[What is checked](scope.md) says which classes and functions the rules apply to.
"""


def get_rule_summary(rule: Rule) -> str:
    return (rule.documentation or "").partition("\n")[0]


def format_rule_page(rule: Rule) -> str:
    return f"## {rule.code}\n\n`{rule.name}`: {(rule.documentation or '').strip()}\n"


def format_rule_list() -> str:
    return "\n".join(f"{rule.code}  {get_rule_summary(rule)}" for rule in RULES)


def format_rule_reference() -> str:
    rows = [f"| [{rule.code}](#{rule.code.lower()}) | {get_rule_summary(rule)} |" for rule in RULES]
    table = "\n".join(["| Code | Finding |", "|---|---|", *rows, ""])
    return "\n".join([_INTRODUCTION, table, *map(format_rule_page, RULES)]).rstrip()
