"""Execution contexts, and the policies that they run under."""

from typing import TYPE_CHECKING, NamedTuple

from flake8_stategraph.conditions import ALWAYS, Condition

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.events import Event
    from flake8_stategraph.interpreter.handlers import ExceptionHandler
    from flake8_stategraph.interpreter.scopes import Scope
    from flake8_stategraph.interpreter.values import Function
    from flake8_stategraph.syntax.source import Source

# BDD step budgets per call: TRACKED_CALL_STEPS if it can reach a tracked value, otherwise CALL_STEPS.
CALL_STEPS, TRACKED_CALL_STEPS = 4_000, 60_000


class EvaluationPolicy(NamedTuple):
    """How much of Python's behaviour an execution context models."""

    # Heap ownership. An isolated context modifies only what it allocated, and assumes the same of unknown code that
    # merely reads from a container.
    is_isolated: bool
    # The code runs after its module has finished, so it also sees names that are bound after the `ProgramPoint`.
    is_deferred: bool
    # Execute the handlers of `try`. Otherwise only the path without an exception is followed.
    explores_exceptions: bool
    # Equal calls of unknown code return equal results.
    has_repeatable_calls: bool
    # Evaluate postponed calls to unroll a loop or to compute a length.
    is_eager: bool
    # Emit an event for each return and each call of unknown code.
    traces_calls: bool
    statement_budget: int  # when it is spent, calls are no longer followed
    element_budget: int  # when it is spent, operations on large containers give unknown results


# Module bodies, and functions that are analysed without a caller.
SETUP_POLICY = EvaluationPolicy(
    is_isolated=False,
    is_deferred=False,
    explores_exceptions=False,
    has_repeatable_calls=True,
    is_eager=True,
    traces_calls=False,
    statement_budget=60_000,
    element_budget=500_000,
)
# Callables that a library invokes later, any number of times.
CALLBACK_POLICY = EvaluationPolicy(
    is_isolated=True,
    is_deferred=True,
    explores_exceptions=True,
    has_repeatable_calls=False,
    is_eager=False,
    traces_calls=True,
    statement_budget=3_000,
    element_budget=50_000,
)


class ExecutionContext:
    """The execution of one entry point, across all its frames: its policy, budgets and events."""

    def __init__(self, policy: EvaluationPolicy = SETUP_POLICY, *, is_module_body: bool = False) -> None:
        self.policy = policy
        self.is_module_body = is_module_body
        self.consumed_generator: Function | None = None  # its call evaluates to the last value that it yields
        self.statement_budget = policy.statement_budget
        self.element_budget = policy.element_budget
        self.events: list[Event] = []
        self.scopes: list[Scope] = []
        self.handler_depth = 0  # enclosing blocks that catch a failed lookup or a rejected argument

    def select_events[T: Event](self, kind: type[T]) -> list[T]:
        return [event for event in self.events if isinstance(event, kind)]


class Loop:
    """A loop over unknown data, whose body is evaluated once."""

    def __init__(self) -> None:
        self.repeat_condition = ALWAYS  # when another iteration may follow
        self.equality_tests: list[Condition] = []  # between two unknown values


class AllocationContext(NamedTuple):
    """The evaluation state in which a value was created."""

    context: ExecutionContext
    condition: Condition = ALWAYS
    loops: tuple[Loop, ...] = ()
    handlers: tuple[ExceptionHandler, ...] = ()


class ProgramPoint(NamedTuple):
    """The moment, as a sequence number, at which the names of `source` are resolved."""

    source: Source
    sequence_number: int
