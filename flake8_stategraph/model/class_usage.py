"""How the whole project uses a class of the root file, such as a service whose constructor receives a graph."""

import os
from collections.abc import Iterator
from functools import cached_property

import libcst as cst

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.modules import get_module, load_module
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Class
from flake8_stategraph.model.entry_functions import is_route_handler, is_test_file
from flake8_stategraph.plugins.langgraph.keywords import APPLICATION_STATE
from flake8_stategraph.project.modules import ModuleSpec
from flake8_stategraph.project.project_tree import ProjectTree
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.text_index import get_text_index
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_MAX_PROJECT_FILES = 3000  # that are searched for the class name
_MAX_REFERRING_FILES = 16  # that are parsed


class ClassUsage:
    """Test files are ignored, since they pass mocks."""

    def __init__(self, interpreter: Interpreter, cls: Class) -> None:
        self._interpreter = interpreter
        self._cls = cls

    @cached_property
    def modules(self) -> list[Scope]:
        """Every module that names the class. It is empty if a limit is exceeded or one of them cannot be parsed."""
        interpreter, name = self._interpreter, self._cls.name
        file_system, root = interpreter.resolver.file_system, interpreter.root_source
        tree = ProjectTree()
        paths = tree.list_files(tree.find_project_directory(root.path))
        if len(paths) > _MAX_PROJECT_FILES:
            return []
        for directory in {os.path.dirname(path) for path in paths}:
            file_system.list_directory(directory)  # so that a new file invalidates the cached result
        texts = {path: file_system.read_text(path) or "" for path in paths if _is_production_file(path)}
        specs = [
            ModuleSpec(os.path.basename(path).removesuffix(".py"), os.path.dirname(path), path, None)
            for path, text in sorted((texts | {root.path: root.text}).items())
            if name in text and get_text_index(text).has_name(name)
        ]
        if len(specs) > _MAX_REFERRING_FILES:
            return []
        scopes = [load_module(interpreter, get_module(interpreter, spec)) for spec in specs]
        return list(filter(None, scopes)) if all(scopes) else []

    @cached_property
    def constructor_calls(self) -> set[cst.CSTNode]:
        """Every call of the class. It is empty if an alias, a subclass or a callback may create further instances."""
        calls: set[cst.CSTNode] = set()
        for node in (node for scope in self.modules for node in scope.source.walk_nodes(self._cls.name)):
            match node:
                case cst.Call(func=callee) if self._is_reference(callee):
                    calls.add(node)
                case cst.ImportAlias(name=value, asname=cst.AsName()) if self._is_reference(value):
                    return set()
                case cst.Arg() | cst.Assign() | cst.DictElement() | cst.Element() if self._is_reference(node.value):
                    return set()
        callees = {get_dotted_name(node.func) for node in self._walk_methods() if isinstance(node, cst.Call)}
        return set() if "cls" in callees else calls

    def may_reassign_attribute(self, name: str) -> bool:
        """Return whether code outside the class assigns the attribute `name` of anything but `self`."""
        own_nodes = set(self._walk_methods())
        return any(
            isinstance(node, cst.AssignTarget | cst.AnnAssign)
            and (target := get_dotted_name(node.target)).endswith(f".{name}")
            and target != f"self.{name}"
            and node not in own_nodes
            for scope in self.modules
            for node in scope.source.walk_nodes(name)
        )

    def find_tested_attributes(self) -> set[str]:
        """Return the attribute names on which a branch in a method depends."""
        tests = (
            node.subject if isinstance(node, cst.Match) else node.test
            for node in self._walk_methods()
            if isinstance(node, cst.If | cst.IfExp | cst.While | cst.Match)
        )
        return {node.attr.value for test in tests for node in walk_tree(test) if isinstance(node, cst.Attribute)}

    @cached_property
    def routed_methods(self) -> set[str]:
        """The methods that a route handler calls on an annotated parameter or on an attribute of `app.state`."""
        return {name for scope in self.modules for name in self._find_routed_methods(scope.source)}

    def _find_routed_methods(self, source: Source) -> Iterator[str]:
        type_names = {self._cls.name, *self._find_dependency_aliases(source)}
        for function in source.module.body:
            if isinstance(function, cst.FunctionDef) and is_route_handler(function):
                receivers = {
                    parameter.name.value
                    for parameter in (*function.params.params, *function.params.kwonly_params)
                    if parameter.annotation and not type_names.isdisjoint(source.get_names(parameter.annotation))
                }
                for node in walk_tree(source.get_body(function), into_scopes=False):
                    match node:
                        case cst.Call(func=cst.Attribute(value=receiver, attr=method)):
                            name = get_dotted_name(receiver)
                            if name in receivers or name.partition(APPLICATION_STATE)[2] in self._state_attributes:
                                yield method.value

    @cached_property
    def _state_attributes(self) -> set[str]:
        """Each `name` of an assignment such as `app.state.name = Service(graph)`."""
        nodes = (node for scope in self.modules for node in scope.source.walk_nodes(self._cls.name))
        return {
            get_dotted_name(target.target).partition(APPLICATION_STATE)[2]
            for node in nodes
            if isinstance(node, cst.Assign) and node.value in self.constructor_calls
            for target in node.targets
        } - {""}

    def _find_dependency_aliases(self, source: Source) -> Iterator[str]:
        """Yield each `Alias` of an assignment such as `Alias = Annotated[Service, Depends(get_service)]`."""
        for node in walk_tree(source.module, into_scopes=False):
            match node:
                case cst.Assign(targets=[target], value=cst.Subscript() as value):
                    if {"Annotated", self._cls.name} <= source.get_names(value):
                        yield get_dotted_name(target.target)

    def _walk_methods(self) -> Iterator[cst.CSTNode]:
        statement = self._cls.statement
        for node in statement.node.body.body if statement and isinstance(statement.node, cst.ClassDef) else ():
            if isinstance(node, cst.FunctionDef):
                yield from walk_tree(self._cls.scope.source.get_body(node))

    def _is_reference(self, node: cst.CSTNode) -> bool:
        return get_dotted_name(node).rpartition(".")[2] == self._cls.name


def _is_production_file(path: str) -> bool:
    return path.endswith(".py") and not is_test_file(path) and os.path.basename(path) != "conftest.py"
