"""Tools and hooks: callables that run inside a node which LangGraph or LangChain defines."""

import enum
from collections.abc import Sequence, Set
from typing import NamedTuple

from flake8_stategraph.model.callables import CallableSummary
from flake8_stategraph.model.graphs import Node
from flake8_stategraph.model.tool_parameters import ToolParameter
from flake8_stategraph.plugins.langgraph.names import get_library_keys
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location


class HookKind(enum.StrEnum):
    """The name of the hook's sync method."""

    BEFORE_AGENT = enum.auto()
    BEFORE_MODEL = enum.auto()
    WRAP_MODEL_CALL = enum.auto()
    AFTER_MODEL = enum.auto()
    WRAP_TOOL_CALL = enum.auto()
    AFTER_AGENT = enum.auto()

    @property
    def is_wrapper(self) -> bool:
        return self in (HookKind.WRAP_MODEL_CALL, HookKind.WRAP_TOOL_CALL)


class JumpDeclaration(NamedTuple):
    """The `can_jump_to` of a hook."""

    targets: Set[str]
    location: Location | None = None  # of the list


@define_frozen_record
class Part(Node):
    """Its `name` is that of the node in which it runs, whose input it shares."""

    _label: str
    is_certain: bool  # the node has it whenever the graph is built
    is_only_form: bool  # there is no counterpart for the other mode, sync or async

    @property
    def label(self) -> str:
        return self._label

    @property
    def async_callable(self) -> CallableSummary | None:
        return super().async_callable if self.is_certain and self.is_only_form else None

    def may_use_key(self, key: str) -> bool:
        """Return whether its own schema, or one of LangChain or deepagents, declares `key`."""
        return key in get_library_keys() or (self.schema is not None and key in self.schema.fields)


@define_frozen_record
class Tool(Part):
    has_args_schema: bool

    @property
    def title(self) -> str:
        return f"tool {self.label!r}"

    @property
    def parameters(self) -> Sequence[ToolParameter]:
        """The injected parameters, unless a schema overrides the signature."""
        return () if self.has_args_schema else self.callable.tool_parameters


@define_frozen_record
class Hook(Part):
    kind: HookKind
    middleware_index: int
    jumps: JumpDeclaration | None  # None if it is not known

    @property
    def title(self) -> str:
        return f"hook {self.label!r}"

    @property
    def sync_callable(self) -> CallableSummary | None:
        is_sync = self.callable.function is not None and not self.callable.is_async
        return self.callable if is_sync and self.kind.is_wrapper and self.is_certain and self.is_only_form else None
