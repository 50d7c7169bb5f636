"""The collaborators that the builders of the model share."""

from typing import TYPE_CHECKING, Any, NamedTuple

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import ExternalName, Unknown, Value, Wrapper
from flake8_stategraph.project.definitions import DefinitionFinder

if TYPE_CHECKING:
    from flake8_stategraph.introspection.inspector import RuntimeInspector


class ModelContext(NamedTuple):
    interpreter: Interpreter
    definitions: DefinitionFinder
    inspector: RuntimeInspector

    def inspect_value(self, value: Value, role: str) -> dict[str, Any] | None:
        """Inspect an imported `value` that source does not determine. `role` is "schema" or "metadata"."""
        if isinstance(value, ExternalName):
            return self.inspector.inspect_object(value.name, role, None)
        value = value.implementation if isinstance(value, Wrapper) else value
        if not isinstance(value, Unknown) or value.import_origin is None:
            return None
        module, name = value.import_origin
        is_in_project = self.interpreter.resolver.is_project_file(module.file or "")
        return self.inspector.inspect_object(f"{module.name}.{name}", role, module.root if is_in_project else None)
