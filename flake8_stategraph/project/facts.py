"""What the analysis of one file establishes about code that other files use too."""

from enum import StrEnum, auto
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from flake8_stategraph.syntax.locations import Location


class FactKind(StrEnum):
    # About an expression and the name that it evaluates to.
    VALID_WRITE = auto()  # a graph has the key
    VALID_READ = auto()
    VALID_ROUTE = auto()  # a graph has the node, or a path map has the label
    # About a `StateGraph` call.
    EXTENDED = auto()  # an importer wires the builder
    PAUSED = auto()  # a caller interrupts a run, or stops reading its stream
    REDIRECTED = auto()  # a caller starts a run at a node of its choice
    INVOKED = auto()
    # About a module-level variable.
    MUTATED = auto()  # an importer modifies the container
    # About a schema class.
    INSTANTIATED = auto()  # a file that builds a graph with it also calls it
    # About a field that is declared again without its reducer.
    ACCUMULATED = auto()  # a node writes its old value plus a new one
    # About a word.
    SPELLED = auto()  # another file of the project has it in its code or strings
    SPELLED_IN_IMPORTS = auto()  # the file has it, or a project file that it imports
    ATTRIBUTE_ASSIGNED = auto()  # the file or a transitive importer assigns it on an object other than `self`
    CONFIGURABLE_READ = (
        auto()
    )  # the file, or a project file that it transitively imports, may read it from `configurable`
    # About the subject of a fix.
    USED = auto()  # the class is a schema, or the return statement is a node's
    SAFE_FIX = auto()


# A file that only runs a graph can establish these too.
CALLER_FACT_KINDS = (FactKind.PAUSED, FactKind.REDIRECTED, FactKind.INVOKED, FactKind.USED)


class Fact(NamedTuple):
    kind: str  # a FactKind, or its value if the fact was loaded from the cache
    path: str
    subject: str  # unique within `path`


def create_fact(kind: FactKind, location: Location, name: object = None) -> Fact:
    return Fact(kind, location.path, f"{location.source.get_node_id(location.node)} {name!r}")
