"""`--statistics`: the number of findings of each rule."""

import json
from collections import Counter
from collections.abc import Iterator

from flake8_stategraph.frontends.documents import Document
from flake8_stategraph.frontends.text_formats import get_available_fix
from flake8_stategraph.rules.registry import RULES


def format_statistics(documents: list[Document], *, as_json: bool, unsafe_fixes: bool) -> Iterator[str]:
    counts, fixable_counts = Counter[str](), Counter[str]()
    for document in documents:
        for diagnostic in document.diagnostics:
            fix = get_available_fix(document, diagnostic)
            counts[diagnostic.code] += 1
            fixable_counts[diagnostic.code] += fix is not None and fix.is_enabled(unsafe_fixes)
    rules = sorted((rule for rule in RULES if counts[rule.code]), key=lambda rule: (-counts[rule.code], rule.code))
    if as_json:
        rows = [
            {
                "code": rule.code,
                "name": rule.name,
                "count": counts[rule.code],
                "fixable_count": fixable_counts[rule.code],
            }
            for rule in rules
        ]
        yield json.dumps(rows, indent=2)
        return
    width = len(str(max(counts.values(), default=0)))
    for rule in rules:
        count, fixable_count = counts[rule.code], fixable_counts[rule.code]
        marker = "*" if fixable_count == count else "-" if fixable_count else " "
        yield f"{count:>{width}}\t{rule.code}\t[{marker}] {rule.name}"
