"""Path conditions as reduced ordered binary decision diagrams: equivalent conditions are one object."""

from collections.abc import Callable, Hashable, Iterable

_MAX_STEPS = 2_000_000  # per analysed file
_RESERVED_STEPS = 600_000  # for the code outside `run_with_budget`, which cannot give up on a part of the file


class BudgetExceededError(Exception):
    """The BDD step budget is exhausted."""


class Condition:
    """A BDD node: `high` applies if the variable numbered `level` is true, otherwise `low`."""

    __slots__ = ("high", "level", "low", "manager", "negation")
    manager: BddManager
    low: Condition
    high: Condition

    def __init__(self, level: int) -> None:
        self.level = level
        self.negation: Condition | None = None

    def __and__(self, other: Condition) -> Condition:
        if self is other or other is ALWAYS or self is NEVER:
            return self
        if self is ALWAYS or other is NEVER:
            return other
        if self.negation is other:
            return NEVER
        return self.manager.compute_conjunction(self, other)

    def __or__(self, other: Condition) -> Condition:
        return other if self is NEVER else ~(~self & ~other)

    def __invert__(self) -> Condition:
        if self.negation is None:
            self.negation = self.manager.get_node(self.level, ~self.low, ~self.high)
            self.negation.negation = self
        return self.negation

    def intersects(self, other: Condition) -> bool:
        """Return whether the conjunction with `other` is satisfiable."""
        if self is NEVER or other is NEVER or self.negation is other:
            return False
        return self is other or self is ALWAYS or other is ALWAYS or self.manager.are_satisfiable(self, other)

    def is_larger_than(self, node_count: int) -> bool:
        nodes, pending = set[Condition](), [self]
        while pending and len(nodes) <= node_count:
            if (node := pending.pop()).level and node not in nodes:
                nodes.add(node)
                pending += node.low, node.high
        return len(nodes) > node_count

    def implies(self, other: Condition) -> bool:
        return self is other or not self.intersects(~other)


ALWAYS, NEVER = Condition(0), Condition(0)
ALWAYS.negation, NEVER.negation = NEVER, ALWAYS


def to_condition(is_true: bool) -> Condition:
    return ALWAYS if is_true else NEVER


def join_conditions(conditions: Iterable[Condition]) -> Condition:
    """Return the disjunction of `conditions`."""
    result = NEVER
    for condition in conditions:
        result |= condition
    return result


def split_condition(base: Condition, guards: Iterable[Condition], limit: int) -> tuple[list[Condition], bool]:
    """Partition `base` so that each part decides every guard. Return at most `limit` parts, and whether that is all."""
    parts, is_complete = [base], True
    for guard in dict.fromkeys(guards):
        parts = [half for part in parts for half in (part & guard, part & ~guard) if half is not NEVER]
        if len(parts) > limit:
            parts, is_complete = parts[:limit], False
    return parts, is_complete


class BddManager:
    """The unique table and operation caches of one analysis. A `symbol` is a key for one unknown value."""

    def __init__(self) -> None:
        self._variable_count = 0
        self._step_budget = _MAX_STEPS
        self._reserved_steps = _RESERVED_STEPS
        self._nodes: dict[tuple[int, Condition, Condition], Condition] = {}
        self._conjunctions: dict[tuple[Condition, Condition], Condition] = {}
        self._satisfiability: dict[tuple[Condition, Condition], bool] = {}
        self._tests: dict[Hashable, Condition] = {}
        self._equalities: dict[Hashable, Condition] = {}
        self._symbol_equalities: dict[Hashable, dict[Condition, None]] = {}
        self._upper_bounds: dict[Hashable, dict[tuple[float, bool], Condition]] = {}

    def run_with_budget[T](self, callback: Callable[[], T], step_limit: int | None = None) -> T | None:
        """Call `callback`. Return None if it exceeds `step_limit`, or three quarters of the remaining steps."""
        outer_budget, reserved_steps = self._step_budget, self._reserved_steps
        inner_budget = min(step_limit or outer_budget, max(outer_budget - reserved_steps, 0) * 3 // 4)
        self._step_budget, self._reserved_steps = inner_budget, 0
        try:
            return callback()
        except BudgetExceededError:
            return None
        finally:
            self._step_budget = outer_budget - (inner_budget - self._step_budget)
            self._reserved_steps = reserved_steps

    def release_nodes(self) -> None:
        for node in self._nodes.values():
            node.negation = None
        vars(self).clear()

    def create_variable(self) -> Condition:
        self._variable_count += 1
        return self.get_node(self._variable_count, NEVER, ALWAYS)

    def get_variable(self, *key: Hashable) -> Condition:
        """Return the outcome of the test that `key` identifies, so that equal tests agree."""
        if key not in self._tests:
            self._tests[key] = self.create_variable()
        return self._tests[key]

    def get_equality(self, symbol: Hashable, constant: Hashable) -> Condition:
        """Return when `symbol` equals `constant`, which excludes every other constant."""
        key = (symbol, "==", constant)
        if key not in self._tests:
            earlier, variable = self.get_any_equality(symbol), self.create_variable()
            self._tests[key] = variable & ~earlier
            self._equalities[symbol] = earlier | variable
        return self._tests[key]

    def get_any_equality(self, symbol: Hashable) -> Condition:
        """Return when `symbol` equals one of the constants that it was compared with so far."""
        return self._equalities.get(symbol, NEVER)

    def get_symbol_equality(self, first: Hashable, second: Hashable) -> Condition:
        """Return when the two unknown values are equal."""
        variable = self.get_variable(frozenset({first, second}), "==")
        for symbol in (first, second):
            self._symbol_equalities.setdefault(symbol, {})[variable] = None
        return variable

    def get_any_symbol_equality(self, symbol: Hashable) -> Condition:
        """Return when `symbol` equals one of the unknown values that it was compared with so far."""
        return join_conditions(self._symbol_equalities.get(symbol, ()))

    def get_upper_bound(self, symbol: Hashable, bound: float, *, is_inclusive: bool) -> Condition:
        """Return when `symbol` is below `bound`, which implies that it is below every greater bound."""
        bounds, key = self._upper_bounds.setdefault(symbol, {}), (bound, is_inclusive)
        if key not in bounds:
            tighter = max((other for other in bounds if other < key), default=None)
            looser = min((other for other in bounds if other > key), default=None)
            own = self.create_variable() & (bounds[looser] if looser else ALWAYS)
            bounds[key] = (bounds[tighter] if tighter else NEVER) | own
        return bounds[key]

    def get_node(self, level: int, low: Condition, high: Condition) -> Condition:
        if low is high:
            return low
        node = self._nodes.get((level, low, high))
        if node is None:
            node = self._nodes[level, low, high] = Condition(level)
            node.manager, node.low, node.high = self, low, high
        return node

    def compute_conjunction(self, first: Condition, second: Condition) -> Condition:
        if first.level < second.level:
            first, second = second, first
        result = self._conjunctions.get((first, second))
        if result is None:
            self._charge_step()
            low, high = (second.low, second.high) if first.level == second.level else (second, second)
            result = self._conjunctions[first, second] = self.get_node(first.level, first.low & low, first.high & high)
        return result

    def are_satisfiable(self, first: Condition, second: Condition) -> bool:
        """Stop at the first satisfying assignment, which is usually much cheaper than building the conjunction."""
        if first.level < second.level:
            first, second = second, first
        result = self._satisfiability.get((first, second))
        if result is None:
            self._charge_step()
            low, high = (second.low, second.high) if first.level == second.level else (second, second)
            result = self._satisfiability[first, second] = first.low.intersects(low) or first.high.intersects(high)
        return result

    def _charge_step(self) -> None:
        if self._step_budget <= 0:
            raise BudgetExceededError
        self._step_budget -= 1
