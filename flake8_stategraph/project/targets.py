"""The differences between versions of LangGraph and of Python, and which of them apply to a project.

Each change has a program of its name in tests/versions/programs, which run_on_releases.py runs on both sides of it.
"""

import enum
from functools import cached_property

from flake8_stategraph.project.version_evidence import VersionEvidence
from flake8_stategraph.project.version_ranges import Version, VersionRange

LANGGRAPH, PYTHON = "LangGraph", "Python"


class Change(enum.Enum):
    """A product, the first of its versions that has a behaviour, and that behaviour."""

    OPENS_SAVER_AS_CONTEXT_MANAGER = LANGGRAPH, (0, 2), "returns a context manager from from_conn_string"
    OMITS_KEYS_WITHOUT_VALUE = LANGGRAPH, (0, 2, 15), "omits a key that has no value instead of passing None"
    AGENT_REQUIRES_REMAINING_STEPS = LANGGRAPH, (0, 2, 62), "requires remaining_steps instead of is_last_step"
    READS_ROUTER_ANNOTATIONS = LANGGRAPH, (0, 3, 6), "takes a router's annotation as its input schema"
    REQUIRES_STATE_SCHEMA = LANGGRAPH, (0, 5), "requires a state schema beside input and output"
    REJECTS_THEN_KEYWORD = LANGGRAPH, (0, 5), "rejects the keyword then"
    CHECKS_CONFIG_ANNOTATION = LANGGRAPH, (0, 6), "passes config only if its annotation matches"
    INJECTS_RUNTIME = LANGGRAPH, (0, 6), "passes its own object to a parameter named runtime"
    AGENT_STATE_LACKS_IS_LAST_STEP = LANGGRAPH, (0, 6), "has no is_last_step in AgentState"
    COERCES_CONTEXT = LANGGRAPH, (0, 6, 2), "converts a dict to the class of the context schema"
    FINDS_NESTED_MANAGED_VALUES = LANGGRAPH, (0, 6, 3), "finds a managed value inside another type"
    UNWRAPS_REQUIREDNESS = LANGGRAPH, (0, 6, 7), "finds a reducer inside Required or NotRequired"
    FINDS_CHANNEL_BEFORE_OTHER_METADATA = LANGGRAPH, (0, 6, 8), "finds a channel that is not the last metadata"
    VALIDATES_CHECKPOINTER = LANGGRAPH, (1, 0, 6), "rejects an invalid checkpointer in compile"
    PASSES_PLAIN_CLASS_AS_DICT = LANGGRAPH, (1, 1), "passes a dict instead of an instance of a plain class"
    INSTANTIATES_REQUIREDNESS = LANGGRAPH, (1, 2), "gives a reducer key of type NotRequired[list] an initial value"
    SUPPORTS_NODE_TIMEOUT = LANGGRAPH, (1, 2), "gives a node a timeout"
    GIVES_MORE_BUILTINS_SIGNATURES = PYTHON, (3, 13), "has signatures for set and other builtins"
    EVALUATES_ANNOTATIONS_LAZILY = PYTHON, (3, 14), "evaluates annotations lazily"

    def __init__(self, product: str, first_version: Version, behaviour: str) -> None:
        self.product = product
        self.first_version = first_version
        setting = "langgraph-version" if product == LANGGRAPH else "target-version"
        self.unknown_reason = (
            f"only {product} {'.'.join(map(str, first_version))} or later {behaviour}, "
            f"and neither {setting} nor the project's files rule out an older version"
        )


class Target:
    """The versions that a file runs on. The evidence is read only when a result depends on it."""

    def __init__(self, evidence: VersionEvidence) -> None:
        self._evidence = evidence

    def has_change(self, change: Change) -> bool | None:
        """Return whether all or none of the versions have `change`, or None if only some do."""
        versions = self._langgraph_range if change.product == LANGGRAPH else self._python_range
        return versions.is_at_least(change.first_version)

    @cached_property
    def _langgraph_range(self) -> VersionRange:
        return self._evidence.infer_langgraph_range()

    @cached_property
    def _python_range(self) -> VersionRange:
        return self._evidence.infer_python_range()
