"""Follows imports between files through their text indexes. It only decides whether parsing is worthwhile."""

from collections.abc import Iterator
from typing import NamedTuple

from flake8_stategraph.project.modules import ModuleResolver, ModuleSpec
from flake8_stategraph.syntax.text_index import DefinitionKind, Import, get_text_index

_MAX_REEXPORT_DEPTH = 8


class Definition(NamedTuple):
    path: str
    name: str
    kind: DefinitionKind


class DefinitionFinder:
    """Caches its results by path, because a large project does not fit in the cache of text indexes."""

    def __init__(self) -> None:
        self._imports: dict[str, list[Import]] = {}
        self._imports_by_name: dict[str, dict[str, list[Import]]] = {}
        self._definition_kinds: dict[tuple[str, str], DefinitionKind | None] = {}

    def find_imported_files(self, resolver: ModuleResolver, path: str, text: str) -> Iterator[str]:
        for entry in self._get_imports(path, text):
            if module := resolver.resolve_in_project(path, entry.level, entry.module, entry.member):
                submodule = resolver.resolve_submodule(module, entry.member) if entry.member else None
                yield from (spec.file for spec in (submodule, module) if spec and spec.file)

    def find_imported_definitions(
        self, resolver: ModuleResolver, path: str, text: str, name: str, depth: int = 0
    ) -> Iterator[Definition]:
        """Yield each definition that the dotted `name` in `path` may be imported from."""
        for entry in self._find_binding_imports(path, text, name.partition(".")[0]):
            if entry.member == "*":
                member_name = name
            elif name == entry.alias or name.startswith(entry.alias + "."):
                member_name = (entry.member + name.removeprefix(entry.alias)).lstrip(".")
            else:
                continue
            if module := resolver.resolve_import(path, entry.level, entry.module, entry.member):
                yield from self.find_definitions(resolver, module, member_name, depth + 1)

    def find_definitions(
        self, resolver: ModuleResolver, module: ModuleSpec, name: str, depth: int = 0
    ) -> Iterator[Definition]:
        """Follow the dotted `name` in `module` through submodules and re-exports."""
        head, _, tail = name.partition(".")
        if tail and (submodule := resolver.resolve_submodule(module, head)):
            yield from self.find_definitions(resolver, submodule, tail, depth)
        elif module.file and (text := resolver.file_system.read_text(module.file)) and depth < _MAX_REEXPORT_DEPTH:
            if kind := self._get_definition_kind(module.file, text, head):
                yield Definition(module.file, head, kind)
            else:
                yield from self.find_imported_definitions(resolver, module.file, text, name, depth)

    def _get_definition_kind(self, path: str, text: str, name: str) -> DefinitionKind | None:
        if (path, name) not in self._definition_kinds:
            self._definition_kinds[path, name] = get_text_index(text).get_definition_kind(name)
        return self._definition_kinds[path, name]

    def _get_imports(self, path: str, text: str) -> list[Import]:
        if path not in self._imports:
            self._imports[path] = get_text_index(text).imports
        return self._imports[path]

    def _find_binding_imports(self, path: str, text: str, name: str) -> list[Import]:
        """Return the imports of `path` that may bind `name`, including star imports."""
        if path not in self._imports_by_name:
            by_name = self._imports_by_name[path] = {}
            for entry in self._get_imports(path, text):
                by_name.setdefault(entry.alias.partition(".")[0], []).append(entry)
        return [*self._imports_by_name[path].get(name, ()), *self._imports_by_name[path].get("*", ())]
