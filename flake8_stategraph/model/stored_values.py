"""What a global, an attribute or `app.state` holds after another function, such as a lifespan, has assigned it."""

import os
from collections.abc import Callable, Hashable, Iterator
from functools import partial

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, Condition
from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.contexts import TRACKED_CALL_STEPS, AllocationContext, ExecutionContext
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.definitions import create_function
from flake8_stategraph.interpreter.events import AttributeStore, PostponedCall
from flake8_stategraph.interpreter.functions import execute_function
from flake8_stategraph.interpreter.modules import get_module, load_module
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import Arguments, Class, Function, Instance, Unknown, Value, is_none
from flake8_stategraph.model.class_usage import ClassUsage
from flake8_stategraph.plugins.langgraph.keywords import APPLICATION_STATE, GRAPH_ATTRIBUTE_HINTS
from flake8_stategraph.project.modules import ModuleSpec
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_MAX_SEARCHED_DIRECTORIES = 4  # from that of a route handler upwards
_PROJECT_MARKERS = frozenset({"pyproject.toml", "setup.py", ".git"})

type Alternatives = list[tuple[Condition, Value]]


class StoredValueFinder:
    """The interpreter does not know in which order functions run, so this is flow-insensitive."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._interpreter = interpreter
        self._alternatives: dict[Hashable, Alternatives] = {}
        self._class_usages: dict[Class, ClassUsage] = {}

    def find_objects(self, value: Value, condition: Condition) -> Alternatives:
        """Return the alternatives of `value` other than None, with each variable replaced by what is stored in it."""
        return [
            pair
            for guard, alternative in self._interpreter.get_alternatives(value, condition)
            if not is_none(alternative)
            for pair in self._expand_variable(guard, alternative)
        ]

    def is_routed_method(self, method: Function) -> bool:
        """Return whether a route handler calls `method`, of a class whose constructor arguments `find_objects` read."""
        cls = method.closure.cls
        return cls in self._class_usages and method.name in self._class_usages[cls].routed_methods

    def _expand_variable(self, condition: Condition, value: Value) -> Alternatives:
        read_values: Callable[[], list[Value]]
        match value.symbol if type(value) is Unknown else None:
            case (Scope() as scope, str(name)) as key if scope is scope.module:
                read_values = partial(self._read_global, scope, name)
            case (Instance() | Class() as owner, str(name)) as key:
                read_values = partial(self._read_attribute, owner, name)
            case ((_, "state"), str(name)) if f"{APPLICATION_STATE}{name}" in self._interpreter.root_source.text:
                key, read_values = ("state", name), partial(self._read_application_state, name)
            case _:
                if (attribute := self._find_injected_attribute(value)) is None:
                    return [(condition, value)]
                key, read_values = attribute, partial(self._read_attribute, *attribute)
        if key not in self._alternatives:
            self._alternatives[key] = []  # a variable that is assigned to itself gains no value
            found = [pair for stored in dict.fromkeys(read_values()) for pair in self.find_objects(stored, ALWAYS)]
            self._alternatives[key] = list(dict.fromkeys(found)) or [(ALWAYS, value)]
        return self._alternatives[key]

    def _read_global(self, scope: Scope, name: str) -> list[Value]:
        for node in _find_writers(scope, name, name.__eq__):
            if any(isinstance(part, cst.Global) for part in walk_tree(scope.source.get_body(node))):
                self._execute_writer(scope, node)
        return _get_bound_values(scope, name)

    def _read_attribute(self, owner: Instance | Class, name: str) -> list[Value]:
        target = f"self.{name}" if isinstance(owner, Instance) else f"cls.{name}"
        for cls in classes.compute_mro(self._interpreter, owner.cls if isinstance(owner, Instance) else owner):
            if isinstance(cls, Class) and cls.statement and isinstance(cls.statement.node, cst.ClassDef):
                for node in _find_writers(cls.scope, name, target.__eq__):
                    if node in cls.statement.node.body.body and node.name.value != "__init__":
                        self._execute_writer(cls.scope, node, owner)
        values = _get_bound_values(owner.scope, name)
        if not (isinstance(owner, Instance) and owner.is_synthetic_self) or (values and not _is_parameter(values[0])):
            return values
        injected = [self._read_attribute(instance, name) for instance in self._create_real_instances(owner, name)]
        if not injected or not all(injected):
            return [Unknown(f"the constructor of {owner.cls.name} receives it")]
        return [value for instance_values in injected for value in instance_values]

    def _find_injected_attribute(self, value: Value) -> tuple[Instance, str] | None:
        """Return the synthetic `self` and the attribute in which its constructor stored the parameter `value`."""
        for instance in self._interpreter.root_instances if _is_parameter(value) else ():
            for name, history in instance.scope.bindings.items() if instance.is_synthetic_self else ():
                if history[0].value is value and history[0].context is instance.scope.context:
                    return instance, name
        return None

    def _create_real_instances(self, synthetic_self: Instance, name: str) -> list[Instance]:
        """Execute every constructor call in the project. Return no instance unless they determine attribute `name`."""
        interpreter, cls = self._interpreter, synthetic_self.cls
        if not any(hint in interpreter.root_source.text for hint in GRAPH_ATTRIBUTE_HINTS):
            return []
        is_executed = cls in self._class_usages
        usage = self._class_usages.setdefault(cls, ClassUsage(interpreter, cls))
        for scope in () if is_executed or not usage.constructor_calls else usage.modules:
            callers = (node for node in scope.source.module.body if isinstance(node, cst.FunctionDef))
            contexts = [
                self._execute_writer(scope, node) for node in callers if cls.name in scope.source.get_names(node)
            ]
            for context in (scope.context, *contexts):
                for event in context.select_events(PostponedCall):
                    if event.location.node in usage.constructor_calls:
                        interpreter.force_value(event.thunk)
        instances = [other for other in interpreter.root_instances if other.cls is cls and not other.is_synthetic_self]
        if not usage.constructor_calls or usage.constructor_calls - {
            other.arguments.location.node for other in instances
        }:
            return []
        # The methods were evaluated for unknown arguments, one of which may select the branch that fits the graph.
        tested_names = usage.find_tested_attributes() - {name}
        has_tested_option = any(tested_names & instance.scope.bindings.keys() for instance in instances)
        return [] if has_tested_option or usage.may_reassign_attribute(name) else instances

    def _read_application_state(self, name: str) -> list[Value]:
        contexts, suffix = [], f"{APPLICATION_STATE}{name}"
        for scope in self._find_application_modules(suffix):
            writers = _find_writers(scope, name, lambda target: target.endswith(suffix))
            contexts += [scope.context, *(self._execute_writer(scope, node) for node in writers)]
        stores = (store for context in contexts for store in context.select_events(AttributeStore))
        return [store.value for store in stores if store.name == name]

    def _find_application_modules(self, target: str) -> Iterator[Scope]:
        """Yield the modules that may assign `target`. A route handler rarely imports its application's module."""
        interpreter = self._interpreter
        file_system, root = interpreter.resolver.file_system, interpreter.root_source
        directory = os.path.dirname(root.path)
        for _ in range(_MAX_SEARCHED_DIRECTORIES):
            entries = sorted(file_system.list_directory(directory))
            for entry in entries:
                path = os.path.join(directory, entry)
                is_candidate = entry.endswith(".py") and not entry.startswith(("test_", "conftest"))
                text = root.text if path == root.path else file_system.read_text(path) if is_candidate else None
                if text and target in text:
                    spec = ModuleSpec(entry.removesuffix(".py"), directory, path, None)
                    yield from filter(None, [load_module(interpreter, get_module(interpreter, spec))])
            if not _PROJECT_MARKERS.isdisjoint(entries) or directory == (parent := os.path.dirname(directory)):
                break
            directory = parent

    def _execute_writer(
        self, scope: Scope, node: cst.FunctionDef, receiver: Instance | Class | None = None
    ) -> ExecutionContext:
        """Call the function with unknown arguments, under a new condition that no other evaluation assumes."""
        interpreter, context = self._interpreter, ExecutionContext()

        def call_writer() -> Value:
            function = create_function(interpreter, scope, node)
            arguments = Arguments(function.location, has_unknown_unpacking=True)
            return execute_function(interpreter, function, arguments.with_receiver(receiver) if receiver else arguments)

        condition = interpreter.bdd.create_variable() & (receiver.condition if receiver else ALWAYS)
        interpreter.run_in_context(
            lambda: interpreter.run_with_budget(call_writer, TRACKED_CALL_STEPS), AllocationContext(context, condition)
        )
        return context


def _is_parameter(value: Value) -> bool:
    return isinstance(value, Unknown) and value.is_parameter


def _get_bound_values(scope: Scope, name: str) -> list[Value]:
    return [binding.value for binding in scope.bindings.get(name, ())]


def _find_writers(scope: Scope, name: str, is_target: Callable[[str], bool]) -> list[cst.FunctionDef]:
    """Return the functions in the file of `scope` that assign to a dotted name which `is_target` accepts."""
    source = scope.source
    return [
        function
        for function in source.walk_nodes(name)
        if isinstance(function, cst.FunctionDef)
        and name in source.get_names(function)
        and any(
            isinstance(node, cst.AssignTarget | cst.AnnAssign) and is_target(get_dotted_name(node.target))
            for node in walk_tree(source.get_body(function), into_scopes=False)
        )
    ]
