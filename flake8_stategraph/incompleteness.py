"""The one way to record that knowledge is partial."""

import enum
from typing import NamedTuple

from flake8_stategraph.syntax.locations import Location


class OriginKind(enum.Enum):
    DECORATOR = enum.auto()  # an unknown decorator returned it
    UNRESOLVED_IMPORT = enum.auto()  # it comes from a package that is neither in the project nor installed
    INSTALLED_OBJECT = enum.auto()
    PROJECT_OBJECT = enum.auto()  # another module of the project computes it on import
    UNFOLLOWED_CALL = enum.auto()
    PARAMETER = enum.auto()  # of a function that was entered without a caller


class Origin(NamedTuple):
    """Where an unknown value comes from, which determines what the user can do about it."""

    kind: OriginKind
    name: str = ""  # qualified, if it is known


class Incompleteness(NamedTuple):
    """Why a dict, class, schema, callable or graph is not fully known, and the code that is the cause."""

    reason: str
    location: Location
    origin: Origin | None = None
