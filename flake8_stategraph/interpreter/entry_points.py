"""Where evaluation starts: the root module's body, its functions that matter without a caller, and callbacks."""

import os
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.conditions import ALWAYS, NEVER, Condition
from flake8_stategraph.interpreter import classes, functions, modules
from flake8_stategraph.interpreter.contexts import (
    CALL_STEPS,
    CALLBACK_POLICY,
    TRACKED_CALL_STEPS,
    AllocationContext,
    ExecutionContext,
    ProgramPoint,
)
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.definitions import ABSTRACT_METACLASS
from flake8_stategraph.interpreter.escapes import find_tracked_values, mark_escaped
from flake8_stategraph.interpreter.events import ClassDefinition, Event, FunctionDefinition
from flake8_stategraph.interpreter.plugin import Plugin
from flake8_stategraph.interpreter.plugin_values import TrackedValue
from flake8_stategraph.interpreter.scopes import Scope
from flake8_stategraph.interpreter.values import (
    Arguments,
    Class,
    Coroutine,
    Descriptor,
    DescriptorKind,
    ExternalName,
    Function,
    Instance,
    Value,
)
from flake8_stategraph.project.modules import ModuleResolver, ModuleSpec
from flake8_stategraph.syntax.source import Source


class FileEvaluation(NamedTuple):
    interpreter: Interpreter
    module_scope: Scope
    contexts: list[ExecutionContext]  # of the module body and of each entry point

    def select_events[T: Event](self, kind: type[T]) -> list[T]:
        events = [event for context in self.contexts for event in context.select_events(kind)]
        return sorted(events, key=lambda event: event.sequence_number)


def evaluate_file(
    source: Source, resolver: ModuleResolver, plugin: Plugin, factory_names: frozenset[str] = frozenset()
) -> FileEvaluation:
    """Calls of `factory_names` are followed like those of the plugin's own factories."""
    interpreter = Interpreter(source, resolver, plugin)
    interpreter.keywords = plugin.keywords._replace(factories=plugin.keywords.factories | factory_names)
    module = modules.get_module(interpreter, ModuleSpec("__main__", os.path.dirname(source.path), source.path, None))
    scope = modules.execute_module(interpreter, module, source)
    evaluation = FileEvaluation(interpreter, scope, [scope.context])
    _EntryPointRunner(evaluation).run_entry_points()
    return evaluation


def simulate_callback(
    interpreter: Interpreter,
    callee: Value,
    create_arguments: Callable[[], Arguments],
    condition: Condition = ALWAYS,
    program_point: ProgramPoint | None = None,
    consumed_generator: Function | None = None,
) -> tuple[Value, ExecutionContext]:
    """Call `callee` as a library would at run time. Return its result, and the context that holds its events."""
    context = ExecutionContext(CALLBACK_POLICY)
    context.consumed_generator = consumed_generator
    result = interpreter.run_in_context(
        lambda: interpreter.force_value(interpreter.call_value(callee, create_arguments())),
        AllocationContext(context, condition),
        program_point,
    )
    return result, context


class _EntryPointRunner:
    """Calls each function that the plugin selects with unknown arguments, since any importer may call it.

    The calls have mutually exclusive conditions, so that none sees the stores of another.
    """

    def __init__(self, evaluation: FileEvaluation) -> None:
        self._evaluation = evaluation
        self._interpreter = evaluation.interpreter
        self._used_conditions: dict[ExecutionContext, Condition] = {}
        self._receivers: dict[Class, tuple[Instance, AllocationContext]] = {}
        self._pending: deque[tuple[FunctionDefinition, ExecutionContext]] = deque()

    def run_entry_points(self) -> None:
        interpreter = self._interpreter
        visited: set[cst.CSTNode] = set()
        self._enqueue_definitions(self._evaluation.module_scope.context)
        while self._pending:
            definition, context = self._pending.popleft()
            function = definition.function
            calls_factory = not function.names.isdisjoint(interpreter.keywords.factories)
            if function.node in visited or not (calls_factory or interpreter.plugin.is_entry_point(function.names)):
                continue
            visited.add(function.node)
            tracked_count = len(interpreter.tracked_values)
            self._run_entry_point(definition, AllocationContext(context, definition.condition))
            created = interpreter.tracked_values[tracked_count:]
            if created and function.closure.cls and self._is_extensible(function.closure.cls):
                for value in created:
                    value.is_exposed = True

    def _enqueue_definitions(self, context: ExecutionContext) -> None:
        self._pending.extend((definition, context) for definition in context.select_events(FunctionDefinition))

    def _run_entry_point(self, definition: FunctionDefinition, parent: AllocationContext) -> None:
        interpreter, function = self._interpreter, definition.function
        arguments = Arguments(function.location, has_unknown_unpacking=True)
        descriptor_kind = definition.value.kind if isinstance(definition.value, Descriptor) else None
        if (cls := function.closure.cls) and descriptor_kind is DescriptorKind.CLASS_METHOD:
            arguments = arguments.with_receiver(cls)
        elif cls and descriptor_kind is not DescriptorKind.STATIC_METHOD:
            instance, parent = self._get_synthetic_self(cls, parent)
            if function.name == "__init__":
                return
            arguments = arguments.with_receiver(instance)
        if function in interpreter.explored_functions:
            return
        result, exit_state = self._run_exclusively(lambda: self._execute_function(function, arguments), parent)
        returned = result.result if isinstance(result, Coroutine) else result
        for value in find_tracked_values(interpreter, returned) if returned else ():
            if isinstance(value, TrackedValue) and value.allocation.context is exit_state.context:
                value.is_exposed = True

    def _execute_function(self, function: Function, arguments: Arguments) -> Value | None:
        """A generator, such as a test fixture or a lifespan handler, is executed like any other function."""
        interpreter, keywords = self._interpreter, self._interpreter.keywords
        is_setup = not function.names.isdisjoint(keywords.setup_names | keywords.factories)
        result = interpreter.run_with_budget(
            lambda: functions.execute_function(interpreter, function, arguments),
            TRACKED_CALL_STEPS if is_setup else CALL_STEPS,
        )
        for value in (function, *arguments.values) if result is None else ():
            mark_escaped(interpreter, value)
        return result

    def _get_synthetic_self(self, cls: Class, parent: AllocationContext) -> tuple[Instance, AllocationContext]:
        if cls not in self._receivers:
            arguments = Arguments(cls.location, has_unknown_unpacking=True)
            self._receivers[cls] = self._run_exclusively(
                lambda: classes.create_instance(self._interpreter, cls, arguments, is_synthetic_self=True), parent
            )
        return self._receivers[cls]

    def _run_exclusively[T](self, callback: Callable[[], T], parent: AllocationContext) -> tuple[T, AllocationContext]:
        """Run `callback` in a new context, under a condition that excludes the earlier children of `parent`."""
        interpreter, context = self._interpreter, ExecutionContext()
        used, selected = self._used_conditions.get(parent.context, NEVER), interpreter.bdd.create_variable()
        self._used_conditions[parent.context] = used | selected
        self._evaluation.contexts.append(context)
        outcome = interpreter.run_in_context(
            lambda: (callback(), interpreter.allocation),
            AllocationContext(context, parent.condition & selected & ~used),
        )
        self._enqueue_definitions(context)
        return outcome

    def _is_extensible(self, cls: Class) -> bool:
        """Return whether `cls` is designed as a base class, so that a subclass may override any of its methods."""
        return (
            cls.metaclass_name == ABSTRACT_METACLASS
            or any(isinstance(base, ExternalName) and base.name == "abc.ABC" for base in cls.bases)
            or any(cls in event.cls.bases for event in self._evaluation.select_events(ClassDefinition))
        )
