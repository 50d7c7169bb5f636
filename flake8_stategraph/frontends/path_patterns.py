"""Globs with ruff's meaning: `*` also matches `/`, `**/` matches any directories, and `{a,b}` either alternative."""

import fnmatch
import os
import re


class PathPattern:
    """Matches a path by its base name, or by the whole path relative to `base_directory`."""

    def __init__(self, pattern: str, base_directory: str) -> None:
        """Raises `re.PatternError`."""
        alternatives = _expand_braces(pattern)
        escaped_directory = re.sub(r"[*?[]", r"[\g<0>]", base_directory)
        absolute_patterns = [os.path.normpath(os.path.join(escaped_directory, each)) for each in alternatives]
        self._name_regex = _compile_globs(alternatives)
        self._path_regex = _compile_globs([each.replace(os.sep, "/") for each in absolute_patterns])

    def matches_path(self, path: str) -> bool:
        """`path` must be absolute."""
        return bool(self._name_regex.match(os.path.basename(path)) or self._path_regex.match(path.replace(os.sep, "/")))

    def rejects_path(self, path: str) -> bool:
        return not self.matches_path(path)


def _expand_braces(pattern: str) -> list[str]:
    if group := re.search(r"\{([^{}]*)\}", pattern):
        prefix, suffix = pattern[: group.start()], pattern[group.end() :]
        return [expanded for option in group[1].split(",") for expanded in _expand_braces(prefix + option + suffix)]
    if "{" in pattern or "}" in pattern:
        raise re.PatternError("its braces are unbalanced")
    return [pattern]


def _expand_recursive_wildcards(pattern: str) -> list[str]:
    """fnmatch requires both slashes of `/**/`, so the case of no directory is a separate pattern."""
    prefix, wildcard, suffix = pattern.partition("/**/")
    if not wildcard:
        return [pattern]
    return [prefix + middle + rest for rest in _expand_recursive_wildcards(f"/{suffix}") for middle in ("", "/*")]


def _compile_globs(patterns: list[str]) -> re.Pattern[str]:
    return re.compile(
        "|".join(fnmatch.translate(glob) for each in patterns for glob in _expand_recursive_wildcards(each))
    )
