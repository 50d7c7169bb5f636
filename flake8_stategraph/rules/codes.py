"""The codes in use, for validating options without importing the rules and libcst."""

from collections.abc import Iterable

_FAMILY_SIZES = {0: 1, 1: 9, 2: 12, 3: 13, 4: 11, 5: 4, 6: 8, 7: 5, 9: 2}
CODES = tuple(f"SG{family}{number:02}" for family, size in _FAMILY_SIZES.items() for number in range(1, size + 1))
_OPT_IN_PREFIX = "SG9"


def is_enabled(code: str, selected_prefixes: Iterable[str]) -> bool:
    """As with flake8-bugbear's B9 codes, only a prefix that starts with SG9 enables an opt-in code."""
    return not code.startswith(_OPT_IN_PREFIX) or any(
        prefix.startswith(_OPT_IN_PREFIX) and code.startswith(prefix) for prefix in selected_prefixes
    )
