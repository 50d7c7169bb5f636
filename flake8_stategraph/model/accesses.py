"""How a callable uses its state argument, summarised from the events of its simulation."""

from collections.abc import Sequence
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.events import Event, IndirectKey, MembershipTest, Region, RegionKind
from flake8_stategraph.interpreter.symbolic import is_input
from flake8_stategraph.interpreter.values import Value
from flake8_stategraph.plugins.langgraph.events import (
    AccessStyle,
    FullStateRead,
    HandlerCall,
    KeyPresenceTest,
    StateAssignment,
    StateRead,
    StateTypeTest,
)
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location

__all__ = ["AccessStyle", "Assignment", "Read", "StateAccesses", "summarize_accesses"]


class Read(NamedTuple):
    key: str
    style: AccessStyle
    location: Location
    condition: Condition
    is_handled: bool  # a failure is caught
    may_be_assigned: bool  # by the callable itself, before this read
    is_injected: bool  # by `InjectedState(key)`, which supports dicts and objects
    fallback_chain: Sequence[Read] = ()  # the reads in an enclosing `a or b` or `get(key, default)`
    may_depend_on_type: bool = False  # a test of the state's type or attributes may guard it


@define_frozen_record
class Assignment:
    """`state[key] = value` or `state.key = value`."""

    key: str
    style: AccessStyle
    location: Location
    condition: Condition
    is_used: bool  # the callable may read it afterwards, or pass the state on
    is_augmented: bool
    _interpreter: Interpreter
    _value: Value

    @property
    def may_keep_object(self) -> bool:
        """Whether the assigned value can be the object that the key already holds."""
        return any(
            is_input(value, self.key) for _, value in self._interpreter.get_alternatives(self._value, self.condition)
        )


class StateAccesses(NamedTuple):
    reads: Sequence[Read] = ()
    assignments: Sequence[Assignment] = ()
    presence_tested_keys: frozenset[str] = frozenset()
    # Locations of constants that are tested with `in` against an unknown container, and of keys made from them.
    membership_tested_literals: frozenset[Location] = frozenset()
    reads_all_keys: bool = False
    tests_type: bool = False
    replaces_state: bool = False  # in the request that it passes to its handler

    def may_read(self, key: str) -> bool:
        if self.reads_all_keys or self.tests_type or key in self.presence_tested_keys:
            return True
        return any(read.key == key or read.style is AccessStyle.METHOD for read in self.reads)


def summarize_accesses(interpreter: Interpreter, events: list[Event]) -> StateAccesses:
    tested_keys: set[str] = set()
    tested_literals: set[Location] = set()
    reads_all_keys = False
    for event in events:
        match event:
            case FullStateRead():
                reads_all_keys = True
            case KeyPresenceTest():
                tested_keys.add(event.key)
            case MembershipTest():
                tested_literals.update([event.literal] if event.literal else ())
                if reads_all_keys:  # the unknown container may be the keys of the state
                    tested_keys.add(str(event.constant))
            case IndirectKey() if event.literal in tested_literals:
                tested_literals.add(event.location)
    return StateAccesses(
        _summarize_reads(events),
        _summarize_assignments(interpreter, events),
        frozenset(tested_keys),
        frozenset(tested_literals),
        reads_all_keys,
        any(isinstance(event, StateTypeTest) for event in events),
        any(isinstance(event, HandlerCall) and event.replaces_state for event in events),
    )


def _get_regions(events: list[Event], kind: RegionKind) -> list[list[Event]]:
    """Return the events of each region of `kind`, inner regions first."""
    return [events[event.indexes] for event in events if isinstance(event, Region) and event.kind is kind]


def _summarize_reads(events: list[Event]) -> list[Read]:
    reads: dict[Event, Read] = {
        event: Read(
            event.key,
            event.style,
            event.location,
            event.condition,
            event.is_handled,
            event.may_be_assigned,
            event.is_injected,
        )
        for event in events
        if isinstance(event, StateRead)
    }
    type_tests: list[Event] = []
    for event in events:
        if isinstance(event, StateTypeTest):
            type_tests.append(event)
        elif event in reads and any(_may_guard(test, event) for test in type_tests):
            reads[event] = reads[event]._replace(may_depend_on_type=True)
    chains: dict[Event, list[Read]] = {}
    for region in _get_regions(events, RegionKind.FALLBACK_CHAIN):
        chains |= dict.fromkeys(region, [reads[event] for event in region if event in reads])  # noqa: RUF024
    return [read._replace(fallback_chain=chains[event]) if event in chains else read for event, read in reads.items()]


def _may_guard(test: Event, read: Event) -> bool:
    """`getattr` with a default is both a test and a read."""
    return test.location == read.location or not test.condition.implies(read.condition)


def _summarize_assignments(interpreter: Interpreter, events: list[Event]) -> list[Assignment]:
    assignments = [(index, event) for index, event in enumerate(events) if isinstance(event, StateAssignment)]
    if not assignments:
        return []
    augmented = {event for region in _get_regions(events, RegionKind.AUGMENTED_ASSIGNMENT) for event in region}
    loops = _get_regions(events, RegionKind.LOOP)

    def is_used(index: int, assignment: StateAssignment) -> bool:
        if assignment.has_escaped or any(_uses_assignment(event, assignment) for event in events[index + 1 :]):
            return True
        # The next iteration may read it, other than as the left operand of the same `+=`.
        return any(
            isinstance(event, StateRead)
            and event.key == assignment.key
            and not event.location.contains(assignment.location)
            for loop in loops
            if assignment in loop
            for event in loop
        )

    return [
        Assignment(
            event.key,
            event.style,
            event.location,
            event.condition,
            is_used(index, event),
            event in augmented,
            interpreter,
            event.value,
        )
        for index, event in assignments
    ]


def _uses_assignment(event: Event, assignment: StateAssignment) -> bool:
    is_read = isinstance(event, StateRead) and (event.key == assignment.key or event.style is AccessStyle.METHOD)
    return (is_read or isinstance(event, FullStateRead | HandlerCall)) and event.condition.intersects(
        assignment.condition
    )
