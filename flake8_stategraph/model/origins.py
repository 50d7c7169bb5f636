"""Where unknown values come from."""

import sys

from flake8_stategraph.incompleteness import Incompleteness, Origin, OriginKind
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.functions import UnfollowedCall
from flake8_stategraph.interpreter.values import ExternalCallResult, ExternalName, Unknown, Value, Wrapper
from flake8_stategraph.syntax.locations import Location


def describe_unknown_value(interpreter: Interpreter, subject: str, value: Value, location: Location) -> Incompleteness:
    reason = value.reason if isinstance(value, Unknown) else "its type is not supported"
    return Incompleteness(f"{subject} is unknown: {reason}", location, find_origin(interpreter, value))


def find_origin(interpreter: Interpreter, value: Value) -> Origin | None:
    match value:
        case Wrapper(implementation=Unknown() as result):
            return create_decorator_origin(result)
        case UnfollowedCall():
            return Origin(OriginKind.UNFOLLOWED_CALL)
        case Unknown(is_parameter=True):
            return Origin(OriginKind.PARAMETER)
        case ExternalName(name=name) | ExternalCallResult(callee_name=name) if _is_unresolved(interpreter, name):
            return Origin(OriginKind.UNRESOLVED_IMPORT, name)
        case Unknown(import_origin=(module, name)) if interpreter.resolver.is_project_file(module.file or ""):
            return Origin(OriginKind.PROJECT_OBJECT, f"{module.name}.{name}")
        case ExternalName():
            return Origin(OriginKind.INSTALLED_OBJECT, value.name)
    return None


def create_decorator_origin(result: Value) -> Origin:
    """`result` is the unknown value that the decorator returned."""
    return Origin(OriginKind.DECORATOR, result.callee_name if isinstance(result, ExternalCallResult) else "")


def _is_unresolved(interpreter: Interpreter, qualified_name: str) -> bool:
    package = qualified_name.partition(".")[0]
    return package not in sys.stdlib_module_names and interpreter.resolver.resolve_installed(package) is None
