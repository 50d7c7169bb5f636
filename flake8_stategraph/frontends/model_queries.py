"""Applies a query to the model of each file that has graph code."""

from collections.abc import Callable, Iterable, Set
from functools import partial
from typing import NamedTuple

from flake8_stategraph.engine.checker import Checker
from flake8_stategraph.engine.internal_errors import catch_internal_errors
from flake8_stategraph.frontends.documents import open_document
from flake8_stategraph.model.file_model import FileModel
from flake8_stategraph.syntax.limits import ParseError


class QueryResults[T](NamedTuple):
    values: list[T]
    errors: list[tuple[str, str]]  # the path and message of each file that has no model


def query_files[T](
    paths: Iterable[str], checker: Checker, query: Callable[[FileModel], list[T]], named_paths: Set[str] = frozenset()
) -> QueryResults[T]:
    """A file in `named_paths` is parsed even if it has no graph code. Raises SettingError."""
    results = QueryResults[T]([], [])

    def query_file(path: str) -> None:
        _, text, diagnostics = open_document(path)
        results.errors.extend((path, diagnostic.message) for diagnostic in diagnostics)
        if not diagnostics and (path in named_paths or checker.project.is_root(path)):
            try:
                results.values.extend(checker.query_model(path, text, query))
            except ParseError as error:
                results.errors.append((path, f"line {error.line}: {error}"))

    for path in paths:
        failures = catch_internal_errors(partial(query_file, path))
        results.errors.extend((path, diagnostic.message) for diagnostic in failures or ())
    return results
