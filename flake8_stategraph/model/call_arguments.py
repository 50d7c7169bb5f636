"""The arguments of one recorded builder call, resolved in one graph variant."""

from collections.abc import Hashable

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter import sequences
from flake8_stategraph.interpreter.contexts import ProgramPoint
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Collection, Constant, Dict, LocatedValue, Unknown, Value, is_none
from flake8_stategraph.model.graphs import NodeName
from flake8_stategraph.model.hints import Hint
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.plugins.langgraph.events import BuilderCall


class CallArguments:
    def __init__(
        self, interpreter: Interpreter, call: BuilderCall, site: UseSite, condition: Condition, *, is_in_loop: bool
    ) -> None:
        self._interpreter = interpreter
        self._condition = condition
        self.call = call
        self.site = site
        self.is_in_loop = is_in_loop
        self.get_argument = call.arguments.get_argument
        self.has_unknown_unpacking = call.arguments.has_unknown_unpacking
        self.program_point = ProgramPoint(call.location.source, call.sequence_number)

    def create_incompleteness(self, reason: str) -> Incompleteness:
        return Incompleteness(reason, self.site.location)

    def create_constant(self, name: str) -> LocatedValue:
        return LocatedValue(Constant(name), self.site.location)

    def create_unknown(self, reason: str) -> LocatedValue:
        return LocatedValue(Unknown(reason), self.site.location)

    def resolve_value(self, argument: LocatedValue | None) -> Value | None:
        return self._interpreter.resolve_single_value(argument.value, self._condition) if argument else None

    def get_option(self, index: int | None, *names: str) -> LocatedValue | None:
        """Return an argument unless it is missing or None."""
        argument = self.get_argument(index, *names)
        return None if is_none(self.resolve_value(argument)) else argument

    def get_schema_option(self, *names: str) -> LocatedValue | None:
        unpacked = self.create_unknown("it may be passed by **") if self.has_unknown_unpacking else None
        return next(filter(None, (self.get_option(None, name) for name in names)), unpacked)

    def resolve_name(self, argument: LocatedValue | None) -> NodeName | None:
        value = self.resolve_value(argument)
        if argument and isinstance(value, Constant) and isinstance(value.value, str):
            return NodeName(value.value, argument.location, self.site)
        return None

    def resolve_names(self, argument: LocatedValue | None) -> list[NodeName | None] | None:
        elements = self.resolve_elements(argument)
        return None if elements is None else [self.resolve_name(element) for element in elements]

    def resolve_elements(self, argument: LocatedValue | None) -> list[LocatedValue] | None:
        value = self.resolve_value(argument)
        elements = sequences.get_elements(self._interpreter, value) if isinstance(value, Collection | Dict) else None
        if elements is None:
            return None
        present = [element for element in elements if element.condition.intersects(self._condition)]
        is_decided = all(self._condition.implies(element.condition) for element in present)
        return [LocatedValue(element.value, element.location) for element in present] if is_decided else None

    def resolve_literal(self, hint: Hint) -> dict[Hashable, NodeName | None]:
        """Return the values of a `Literal`, each as a label of itself. An unknown one is None."""
        parts = hint.walk_parts() if hint.name == "typing.Literal" else ()
        values = [LocatedValue(part.value, part.location) for part in parts if part.name != "typing.Literal"]
        return {name and name.text: name for name in map(self.resolve_name, values)}
