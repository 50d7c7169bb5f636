"""The changes that a rule can request; `engine.fixes` converts them to edits."""

from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location


@define_frozen_record
class FixRequest:
    """Unless `is_safe` is true, the fix needs `--unsafe-fixes` or an editor."""

    title: str
    location: Location
    is_safe: bool


@define_frozen_record
class ReplaceExpression(FixRequest):
    """In `code`, `$0` is the replaced expression and `{name}` a dotted name, which is imported if needed."""

    code: str


class ReplaceString(ReplaceExpression):
    """Gives no edit unless the node at `location` is a plain string literal."""


@define_frozen_record
class RenameIdentifier(FixRequest):
    """Renames a string literal, keyword argument or attribute."""

    old_name: str
    new_name: str


@define_frozen_record
class MoveMetadataLast(FixRequest):
    """Moves `metadata` to the end of the `Annotated` at `location`."""

    metadata: Location


@define_frozen_record
class LiftAnnotated(FixRequest):
    """Turns `Outer[Annotated[T, x]]` at `location` into `Annotated[Outer[T], x]`."""

    annotated: Location


@define_frozen_record
class DeclareJump(FixRequest):
    """Adds `target` to the `can_jump_to` list at `location`, or declares it on the function that is named there."""

    target: str
    decorator_name: str | None  # which takes the declaration; a method gets `@hook_config` instead


class DeclareField(FixRequest):
    """Turns `name = value` into `name: value`."""


class RemoveTrailingComma(FixRequest):
    """Turns a one-element tuple into its element."""


class ReadBySubscript(FixRequest):
    """Turns `owner.name` into `owner["name"]`."""


class AwaitCall(FixRequest):
    """Puts `await` before a call."""
