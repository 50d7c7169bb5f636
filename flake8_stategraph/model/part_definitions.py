"""The tools and middleware that a file defines, as far as they can be judged without their agent."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flake8_stategraph.interpreter import classes
from flake8_stategraph.interpreter.contexts import CALLBACK_POLICY, AllocationContext, ExecutionContext, ProgramPoint
from flake8_stategraph.interpreter.entry_points import FileEvaluation
from flake8_stategraph.interpreter.events import ClassDefinition
from flake8_stategraph.interpreter.values import Arguments, Class, LocatedValue, is_none
from flake8_stategraph.model.agent_tables import strip_type_arguments
from flake8_stategraph.model.callable_reader import CallableReader
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.listed_values import ListedValue
from flake8_stategraph.model.middleware import is_decorated_middleware, is_middleware_class, read_middleware
from flake8_stategraph.model.part_reader import PartReader
from flake8_stategraph.model.parts import Part
from flake8_stategraph.model.schema_reader import SchemaReader
from flake8_stategraph.model.tables import ChannelTable, Factory, SchemaRole, SchemaUse, UseSite
from flake8_stategraph.plugins.langgraph import names
from flake8_stategraph.plugins.langgraph.events import PartCreation
from flake8_stategraph.plugins.langgraph.keywords import SCHEMA_ARGUMENT
from flake8_stategraph.plugins.langgraph.tools import is_tool_class, read_tool_definition


class DefinitionReader(NamedTuple):
    evaluation: FileEvaluation
    schemas: SchemaReader
    callables: CallableReader

    def read_middleware_tables(self) -> list[ChannelTable]:
        """Return a table for each `state_schema` of a middleware class or decorator."""
        interpreter = self.evaluation.interpreter
        declared: list[tuple[LocatedValue | None, ProgramPoint | None]] = [
            (
                event.call.arguments.get_argument(None, SCHEMA_ARGUMENT),
                ProgramPoint(interpreter.root_source, event.sequence_number),
            )
            for event in self.evaluation.select_events(PartCreation)
            if event.call.callee_name in names.MIDDLEWARE_DECORATORS
        ]
        for cls in (event.cls for event in self.evaluation.select_events(ClassDefinition)):
            declaration = cls.declarations.get(SCHEMA_ARGUMENT)
            argument = cls.assignments.get(SCHEMA_ARGUMENT) or (declaration.default if declaration else None)
            declared += [(argument, None)] if argument and is_middleware_class(interpreter, cls) else []
        tables = []
        for argument, point in declared:
            if argument and not is_none(value := interpreter.resolve_single_value(argument.value)):
                schema = self.schemas.read_schema(argument.with_value(strip_type_arguments(value)), point=point)
                use = SchemaUse(schema, SchemaRole.MIDDLEWARE, UseSite(argument.location, argument.location))
                tables.append(ChannelTable(Factory.MIDDLEWARE, [use], {}))
        return tables

    def read_unwired_parts(self, graphs: Sequence[Graph]) -> list[Part]:
        """Return the tools and hooks that none of `graphs` is known to run."""
        functions = {node.callable.function for graph in graphs for node in graph.callable_nodes}
        parts = []
        for part in (part for entry in self._find_definitions() for part in self._read_parts(entry)):
            if part.callable.function not in functions:
                functions.add(part.callable.function)
                parts.append(part)
        return parts

    def _find_definitions(self) -> Iterator[ListedValue]:
        interpreter = self.evaluation.interpreter
        has_commands = interpreter.root_source.index.has_name("Command")  # a tool writes in no other way
        for event in self.evaluation.select_events(PartCreation):
            if has_commands or is_decorated_middleware(event.call):
                yield ListedValue(event.call, event.location, event.condition, False)
        for definition in self.evaluation.select_events(ClassDefinition):
            if is_middleware_class(interpreter, cls := definition.cls) or (
                has_commands and is_tool_class(interpreter, cls)
            ):
                yield self._instantiate_class(cls)

    def _instantiate_class(self, cls: Class) -> ListedValue:
        interpreter, arguments = self.evaluation.interpreter, Arguments(cls.location, has_unknown_unpacking=True)
        instance = interpreter.run_in_context(
            lambda: classes.create_instance(interpreter, cls, arguments, is_synthetic_self=True),
            AllocationContext(ExecutionContext(CALLBACK_POLICY), cls.condition),
        )
        return ListedValue(instance, cls.location, cls.condition, False)

    def _read_parts(self, entry: ListedValue) -> Sequence[Part]:
        interpreter = self.evaluation.interpreter
        reader = PartReader(interpreter, self.callables, "", None, UseSite(entry.location, entry.location))
        if tool := read_tool_definition(interpreter, entry.value):
            return reader.create_tools(tool, entry)
        middleware = read_middleware(interpreter, entry)
        if middleware.hooks:
            state = LocatedValue(
                strip_type_arguments(interpreter.resolve_single_value(middleware.state)), entry.location
            )
            reader = reader._replace(schema=self.schemas.read_schema(state))
        parts: list[Part] = [reader.create_hook(hook, entry) for hook in middleware.hooks]
        if middleware.tools:
            parts += reader.read_tools(middleware.tools, entry.condition).known
        return parts
