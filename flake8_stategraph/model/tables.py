"""The channels of one graph or agent, merged from its schemas. Compare with `StateGraph._add_schema`."""

import enum
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.model.channels import DELTA, INVALID, MANAGED, PLAIN, REDUCED, UNKNOWN, Channel
from flake8_stategraph.model.fields import ROOT, Field
from flake8_stategraph.model.reducers import Reducer
from flake8_stategraph.model.schemas import Schema
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location


class UseSite(NamedTuple):
    """The call or argument by which a node or schema enters a graph."""

    location: Location
    local_location: Location | None  # what stands for it in the root file


class Factory(enum.StrEnum):
    STATE_GRAPH = "StateGraph"
    CREATE_AGENT = "create_agent"
    CREATE_REACT_AGENT = "create_react_agent"
    CREATE_DEEP_AGENT = "create_deep_agent"
    MIDDLEWARE = "middleware"


class SchemaRole(enum.StrEnum):
    STATE = "state"
    INPUT = "input"
    OUTPUT = "output"
    NODE = "node"
    ROUTER = "router"
    MIDDLEWARE = "middleware"
    DEFAULT = "default"


class SchemaUse(NamedTuple):
    schema: Schema
    role: SchemaRole
    site: UseSite


class RedeclarationKind(enum.Enum):
    CONFLICT = enum.auto()
    NAMELESS_REDUCER = enum.auto()  # comparing the reducers reads a missing `__name__`
    LAMBDA = enum.auto()  # it equals any reducer, so the first declaration stays
    OVERRIDE = enum.auto()


class Redeclaration(NamedTuple):
    """Two schemas declare one key; `use` brings in the second."""

    kind: RedeclarationKind
    first: Field
    second: Field
    use: SchemaUse


@define_frozen_record
class ChannelTable:
    factory: Factory
    uses: Sequence[SchemaUse]
    fields: Mapping[str, Field]
    redeclarations: Sequence[Redeclaration] = ()
    required_keys: Sequence[str] = ()  # by `factory`
    incompleteness: Incompleteness | None = None  # it may have more keys
    possible_keys: Set[str] = frozenset()  # which `factory` may add

    @property
    def is_agent(self) -> bool:
        return self.factory not in (Factory.STATE_GRAPH, Factory.MIDDLEWARE)

    @property
    def is_keyed(self) -> bool:
        """Whether the state is known to be a set of keys rather than one value."""
        state = self.uses[0].schema
        return (self.is_agent or state.cls is not None or bool(state.fields)) and ROOT not in self.fields

    @property
    def is_root(self) -> bool:
        return list(self.fields) == [ROOT] and not self.incompleteness


class ChannelTableBuilder:
    def __init__(self, factory: Factory) -> None:
        self._factory = factory
        self._uses: list[SchemaUse] = []
        self._schemas: set[Schema] = set()
        self._fields: dict[str, Field] = {}
        self._redeclarations: list[Redeclaration] = []
        self._incompleteness: Incompleteness | None = None

    def has_schema(self, schema: Schema) -> bool:
        return schema in self._schemas

    def mark_incomplete(self, incompleteness: Incompleteness | None) -> None:
        self._incompleteness = self._incompleteness or incompleteness

    def add_schema(self, use: SchemaUse) -> None:
        """Merge as `StateGraph` does: the first declaration of a key stays."""
        if self.has_schema(use.schema):
            return
        for key, field in use.schema.fields.items():
            if key not in self._fields:
                reason = "an unknown schema may declare it first"
                self._fields[key] = field.with_unknown_channel(reason) if self._incompleteness else field
            elif kind := _compare_channels(self._fields[key].channel, field.channel):
                self._redeclarations.append(Redeclaration(kind, self._fields[key], field, use))
        self._record_use(use)

    def add_possible_schema(self, schema: Schema, reason: str) -> None:
        """Merge a schema that the graph may or may not get: it has no effect on any other key."""
        for key, field in schema.fields.items():
            self._fields.setdefault(key, field.with_unknown_channel(reason))
        self.mark_incomplete(schema.incompleteness)

    def override_schema(self, use: SchemaUse) -> None:
        """Merge as `create_agent` does: the last declaration of a key stays."""
        for key, field in use.schema.fields.items():
            if key in self._fields:
                self._redeclarations.append(Redeclaration(RedeclarationKind.OVERRIDE, self._fields[key], field, use))
            self._fields[key] = field
        self._record_use(use)

    def build_table(self, required_keys: Sequence[str] = (), possible_keys: Set[str] = frozenset()) -> ChannelTable:
        return ChannelTable(
            self._factory,
            self._uses,
            self._fields,
            self._redeclarations,
            required_keys,
            self._incompleteness,
            possible_keys,
        )

    def _record_use(self, use: SchemaUse) -> None:
        self._uses.append(use)
        self._schemas.add(use.schema)
        self.mark_incomplete(use.schema.incompleteness)


def _compare_channels(first: Channel, second: Channel) -> RedeclarationKind | None:
    is_comparable = {first.kind, second.kind}.isdisjoint((UNKNOWN, INVALID, MANAGED))
    if not is_comparable or first.is_custom or second.is_custom or second.kind == PLAIN:
        return None
    if first.kind != second.kind:
        return RedeclarationKind.CONFLICT
    if first.kind in (REDUCED, DELTA) and first.reducer and second.reducer:
        return _compare_reducers(first.reducer, second.reducer)
    pairs = [(first.options.get(name), second.options.get(name)) for name in ("guard", "accumulate")]
    return RedeclarationKind.CONFLICT if any(None not in pair and pair[0] != pair[1] for pair in pairs) else None


def _compare_reducers(first: Reducer, second: Reducer) -> RedeclarationKind | None:
    for name in (first.dunder_name, second.dunder_name):
        if name is None:
            return RedeclarationKind.NAMELESS_REDUCER
        if name == "<lambda>":
            return None if first.is_identical_to(second) else RedeclarationKind.LAMBDA
    return RedeclarationKind.CONFLICT if first.is_identical_to(second) is False else None
