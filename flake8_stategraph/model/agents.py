"""An agent, as the graph that its factory builds."""

from collections.abc import Hashable, Sequence, Set
from typing import NamedTuple

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.model.graphs import Graph
from flake8_stategraph.model.middleware import MiddlewareKind
from flake8_stategraph.model.parts import HookKind
from flake8_stategraph.model.tables import UseSite
from flake8_stategraph.records import define_frozen_record

# The factories add these for some arguments, or in some releases.
_OPTIONAL_NODES = ("tools", "tool_dispatch", "pre_model_hook", "post_model_hook", "generate_structured_response")


class Middleware(NamedTuple):
    """One entry of the middleware list."""

    kind: MiddlewareKind
    label: str
    name: str | None  # which must be unique in the agent, if it is known
    site: UseSite
    condition: Condition
    hook_kinds: Set[HookKind]  # those that it certainly has


@define_frozen_record
class Agent(Graph):
    """Its nodes hold the user's tools and hooks. Its edges give their order, and omit jumps and the library's hooks."""

    middleware: Sequence[Middleware]
    unknown_hooks: Incompleteness | None  # which may bring tools too
    has_response_format: bool

    def lacks_node(self, name: Hashable) -> bool:
        """The node of a hook is named `MIDDLEWARE.HOOK`."""
        return super().lacks_node(name) and name not in _OPTIONAL_NODES and "." not in str(name)
