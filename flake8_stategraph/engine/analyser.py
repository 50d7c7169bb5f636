"""Builds the model of one root and applies the rules to it. Only this stage needs the parser."""

from collections.abc import Callable
from functools import lru_cache

from flake8_stategraph.conditions import BudgetExceededError
from flake8_stategraph.diagnostics import create_unchecked_diagnostic
from flake8_stategraph.engine.factories import find_imported_factories
from flake8_stategraph.engine.findings import create_root_result
from flake8_stategraph.engine.results import RootResult, create_failed_result
from flake8_stategraph.introspection.inspector import RuntimeInspector
from flake8_stategraph.model.file_model import FileModel, build_file_model
from flake8_stategraph.model.run_targets import Export, ExportedTarget, RunTarget
from flake8_stategraph.project.cache import Cache, Dependencies, collect_dependencies
from flake8_stategraph.project.definitions import DefinitionFinder
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.syntax.cancellation import AnalysisCancelled
from flake8_stategraph.syntax.deep_stack import run_with_deep_stack
from flake8_stategraph.syntax.garbage_collection import pause_garbage_collection
from flake8_stategraph.syntax.limits import ParseError
from flake8_stategraph.syntax.source import parse_source

_MAX_EXPORTED_TARGETS = 8  # each retains the syntax trees of its graph


class Analyser:
    """Valid for one snapshot of the file system."""

    def __init__(
        self, create_resolver: Callable[[str], ModuleResolver], cache: Cache, failed_queries: set[object]
    ) -> None:
        """`create_resolver` returns a resolver for a root, with a file system that has recorded no reads."""
        self._create_resolver = create_resolver
        self._cache = cache
        self._failed_queries = failed_queries
        self._get_exported_target = lru_cache(_MAX_EXPORTED_TARGETS)(self._read_exported_target)

    def analyse_root(self, path: str, text: str) -> tuple[RootResult, Dependencies | None]:
        """Return the result with what it depends on, or with None if it must not be cached. Raises SettingError."""
        resolver, exports = self._create_resolver(path), set[ExportedTarget]()
        inspector = self._create_inspector(resolver)
        try:
            result = self._query_model(
                resolver, inspector, exports, text, lambda model: create_root_result(model, resolver)
            )
        except ParseError as error:
            result = create_failed_result(create_unchecked_diagnostic(str(error), error.line))
        if not (inspector.is_cacheable and all(export.inspector.is_cacheable for export in exports)):
            return result, None
        return result, collect_dependencies(resolver.file_system, *(export.file_system for export in exports))

    def query_model[T](self, path: str, text: str, callback: Callable[[FileModel], T]) -> T:
        """The model is valid only during `callback`. Raises SettingError and ParseError."""
        resolver = self._create_resolver(path)
        return self._query_model(resolver, self._create_inspector(resolver), set(), text, callback)

    def _query_model[T](
        self,
        resolver: ModuleResolver,
        inspector: RuntimeInspector,
        exports: set[ExportedTarget],
        text: str,
        callback: Callable[[FileModel], T],
    ) -> T:
        """The targets that the model shares with other roots are added to `exports`."""

        def load_target(export: Export) -> RunTarget | None:
            exports.add(shared := self._get_exported_target(export, frozenset(resolver.unparsable_paths)))
            return shared.target

        def build_and_query_model() -> T:
            while True:
                try:
                    source = parse_source(resolver.root_path, text)
                    factory_names = find_imported_factories(resolver, DefinitionFinder(), text)
                    model = build_file_model(source, resolver, inspector, factory_names, load_target)
                    result = callback(model)
                    model.release()
                    return result
                except BaseException as error:
                    self._get_exported_target.cache_clear()  # their evaluation may have been interrupted
                    _handle_error(error, resolver)

        with pause_garbage_collection():
            return run_with_deep_stack(build_and_query_model)

    def _read_exported_target(self, export: Export, unparsable_paths: frozenset[str | None]) -> ExportedTarget:
        resolver = self._create_resolver(export.path)
        resolver.unparsable_paths |= unparsable_paths
        return ExportedTarget(resolver, self._create_inspector(resolver), export)

    def _create_inspector(self, resolver: ModuleResolver) -> RuntimeInspector:
        return RuntimeInspector(resolver, self._cache, self._failed_queries)


def _handle_error(error: BaseException, resolver: ModuleResolver) -> None:
    """Return if the analysis can be retried, and otherwise raise."""
    match error:
        case BudgetExceededError() | RecursionError():
            raise ParseError("its conditions or definitions are nested past the limit") from None
        case ParseError() if error.path not in (None, resolver.root_path):
            resolver.unparsable_paths.add(error.path)  # a lazily parsed body in an imported file is invalid
        case Exception() | AnalysisCancelled():
            raise error
        case _:  # a Rust panic in libcst; signals never raise in this thread
            raise RuntimeError(repr(error)) from error
