"""Import statements. They bind thunks, so a project module is loaded only when one of its names is needed."""

from typing import TYPE_CHECKING

import libcst as cst

from flake8_stategraph.interpreter.modules import import_name
from flake8_stategraph.interpreter.scopes import Scope, bind_name
from flake8_stategraph.syntax.trees import get_dotted_name

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter


def execute_import(interpreter: Interpreter, scope: Scope, node: cst.Import | cst.LazyImport) -> None:
    for alias in node.names:
        module_name = get_dotted_name(alias.name)
        bound_name = get_dotted_name(alias.asname.name) if alias.asname else module_name.partition(".")[0]
        value = import_name(interpreter, scope.source, 0, module_name, binds_package=not alias.asname)
        bind_name(interpreter, scope, bound_name, value)


def execute_import_from(interpreter: Interpreter, scope: Scope, node: cst.ImportFrom | cst.LazyImportFrom) -> None:
    level, module_name = len(node.relative), get_dotted_name(node.module)
    if isinstance(node.names, cst.ImportStar):
        module = import_name(interpreter, scope.source, level, module_name)
        scope.star_imports.append((interpreter.advance_clock(), module))
        return
    for alias in node.names:
        member = get_dotted_name(alias.name)
        scope.has_postponed_annotations |= (module_name, member) == ("__future__", "annotations")
        value = import_name(interpreter, scope.source, level, module_name, member)
        bind_name(interpreter, scope, get_dotted_name(alias.asname.name) if alias.asname else member, value)
