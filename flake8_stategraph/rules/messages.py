"""Phrases that several messages share."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.reducers import Reducer
from flake8_stategraph.model.tables import SchemaRole
from flake8_stategraph.rules.fix_requests import FixRequest, RenameIdentifier
from flake8_stategraph.rules.spelling import find_misspelled_name
from flake8_stategraph.syntax.locations import Location

_MAX_LISTED_NAMES = 3


class Suggestion(NamedTuple):
    text: str
    fix: FixRequest | None = None


def format_names(names: Iterable[object]) -> str:
    quoted = [repr(name) for name in dict.fromkeys(names)]
    if len(quoted) > _MAX_LISTED_NAMES + 1:
        quoted[_MAX_LISTED_NAMES:] = [f"{len(quoted) - _MAX_LISTED_NAMES} more"]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def format_state_name(graph: Graph) -> str:
    """Return where a new key of `graph` is declared."""
    if graph.table.is_agent and graph.table.uses[-1].role is SchemaRole.DEFAULT:
        return "a state_schema of the agent or its middleware"
    return repr(graph.schemas[SchemaRole.STATE].name)


def suggest_name(name: object, known_names: Iterable[object], location: Location, default_text: str) -> Suggestion:
    """Suggest the one of `known_names` that `name` probably misspells, or else return `default_text`."""
    if not isinstance(name, str) or (match := find_misspelled_name(name, known_names)) is None:
        return Suggestion(default_text)
    return Suggestion(
        f"did you mean {match!r}?", RenameIdentifier(f"Change to {match!r}", location, False, name, match)
    )


def group_occurrences(occurrences: Iterable[tuple[str, Location]]) -> list[tuple[str, list[Location]]]:
    """Group the locations of each name by file, in source order."""
    groups: dict[tuple[str, str], dict[Location, None]] = {}
    for name, location in occurrences:
        groups.setdefault((name, location.path), {})[location] = None
    return [(name, sorted(group, key=lambda location: location.span)) for (name, _), group in groups.items()]


def suggest_for_each(
    name: str, known_names: Iterable[object], locations: Sequence[Location], default_text: str
) -> list[tuple[Location, str, Suggestion]]:
    """Return one finding per change: each of `locations` for a typo, or else the first, with a count of the others."""
    if match := find_misspelled_name(name, known_names):
        return [(location, "", suggest_name(name, [match], location, default_text)) for location in locations]
    count = len({location.span.line for location in locations}) - 1
    repetitions = f" (here and on {count} more line{'s' * (count > 1)})" if count else ""
    return [(locations[0], repetitions, Suggestion(default_text))]


def relate_definition(reducer: Reducer) -> tuple[Location, str] | None:
    return reducer.definition and (reducer.definition, "the reducer is defined here")
