"""Heuristics that classify a class as a state schema, so that it is checked with no graph in sight."""

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.values import (
    BoundMethod,
    Class,
    Collection,
    ExternalName,
    Function,
    Partial,
    Subscripted,
    Value,
    Wrapper,
)
from flake8_stategraph.model.context import ModelContext
from flake8_stategraph.model.hints import Hint
from flake8_stategraph.model.reducers import is_add_messages
from flake8_stategraph.model.schema_classes import read_assigned_hints
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.signatures import count_positional_parameters, get_signature
from flake8_stategraph.plugins.class_styles import ClassStyle, get_class_style
from flake8_stategraph.plugins.langgraph.names import get_stub_bases
from flake8_stategraph.plugins.stdlib.names import resolve_stdlib_object

_LIBRARY_STATES = {"MessagesState", "AgentState", "ReactAgentState", "AgentStatePydantic"}


class StateDetector:
    def __init__(self, context: ModelContext, schemas: SchemaReader) -> None:
        self._context = context
        self._interpreter = context.interpreter
        self._schemas = schemas
        self._results: dict[Class, bool] = {}

    def is_state(self, cls: Class) -> bool:
        if cls not in self._results:
            self._results[cls] = False  # a class may appear to inherit from itself
            self._results[cls] = self._declares_state(cls) or self._inherits_state(cls)
        return self._results[cls]

    def _inherits_state(self, cls: Class) -> bool:
        for base in classes.get_bases(self._interpreter, cls):
            # An installed base is worth reading only if its name suggests a state.
            is_candidate = isinstance(base, ExternalName) and base.name.endswith("State")
            resolved = self._interpreter.resolve_external_value(base) if is_candidate else base
            if isinstance(resolved, Class) and self.is_state(resolved):
                return True
        return False

    def _declares_state(self, cls: Class) -> bool:
        if cls.location.source.is_stub:
            return cls.name in _LIBRARY_STATES
        hints, is_named_state = self._schemas.read_own_hints(cls), cls.name.endswith("State")
        if any(map(self._uses_library_metadata, hints)):
            return True
        last_metadata = [hint.metadata[-1].value for hint in map(Hint.strip_requiredness, hints) if hint.metadata]
        if last_metadata and (is_named_state or self._is_typed_dict_in_langgraph_file(cls)):
            return any(
                self._is_function(self._interpreter.resolve_single_value(value, cls.condition))
                for value in last_metadata
            )
        return is_named_state and any(
            map(self._uses_library_metadata, read_assigned_hints(self._context, cls).values())
        )

    def _is_typed_dict_in_langgraph_file(self, cls: Class) -> bool:
        imports_langgraph = any(
            entry.module.partition(".")[0] == "langgraph" for entry in cls.scope.source.index.imports
        )
        return imports_langgraph and get_class_style(self._interpreter, cls) is ClassStyle.TYPED_DICT

    def _uses_library_metadata(self, hint: Hint) -> bool:
        for part in hint.walk_parts():
            values = [self._interpreter.resolve_single_value(item.value) for item in part.metadata]
            values += [element.value for value in values if isinstance(value, Collection) for element in value.elements]
            if not isinstance(part.value, Class):  # any class may have a channel as the type of an attribute
                values.append(part.value)
            if any(map(self._is_library_metadata, values)):
                return True
        return False

    def _is_library_metadata(self, value: Value) -> bool:
        interpreter = self._interpreter
        if isinstance(value, ExternalName):
            return (
                value.name.startswith("operator.")
                and count_positional_parameters(get_signature(interpreter, value)) == 2
            )
        if isinstance(value, Function | Partial):
            return is_add_messages(interpreter, value)
        stub_bases = get_stub_bases(interpreter, value.origin if isinstance(value, Subscripted) else value)
        return "BaseChannel" in stub_bases or "ManagedValue" in stub_bases

    def _is_function(self, value: Value) -> bool:
        value = self._interpreter.resolve_external_value(value) if isinstance(value, ExternalName) else value
        value = value.implementation if isinstance(value, Wrapper) else value
        return isinstance(value, Function | BoundMethod | Partial) or type(resolve_stdlib_object(value)) is type(max)
