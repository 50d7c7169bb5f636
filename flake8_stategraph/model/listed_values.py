"""The known entries of a list of tools or middleware, which may have unknown ones too."""

from collections.abc import Iterator
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Collection, LocatedValue, Unknown, Value, is_none
from flake8_stategraph.syntax.locations import Location

_MAX_DEPTH = 6  # of lists that are unpacked into each other


class ListedValue(NamedTuple):
    value: Value  # an `Unknown` may stand for any number of entries
    location: Location
    condition: Condition
    is_certain: bool  # it is in the list whenever the list is passed


def read_listed_values(interpreter: Interpreter, argument: LocatedValue, condition: Condition) -> list[ListedValue]:
    def walk_list(value: Value, location: Location, outer: Condition, depth: int) -> Iterator[ListedValue]:
        for guard, listed in interpreter.get_alternatives(value, outer):
            if not isinstance(listed, Collection) or depth > _MAX_DEPTH:
                unknown = listed if isinstance(listed, Unknown) else Unknown("it is not a list")
                yield from () if is_none(listed) else [ListedValue(unknown, location, guard, False)]
                continue
            for element in (element for element in listed.elements if element.condition.intersects(guard)):
                if element.is_unpacked:
                    yield from walk_list(element.value, element.location, guard & element.condition, depth + 1)
                    continue
                for inner, entry in interpreter.get_alternatives(element.value, guard & element.condition):
                    yield ListedValue(entry, element.location, inner, condition.implies(inner) and not element.loops)

    return list(walk_list(argument.value, argument.location, condition, 0))
