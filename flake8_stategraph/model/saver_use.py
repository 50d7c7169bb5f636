"""The state of a graph's own saver at the moment of one call on that graph."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import libcst as cst

from flake8_stategraph.interpreter.handlers import TryHandler
from flake8_stategraph.interpreter.observations import UseKind
from flake8_stategraph.interpreter.with_blocks import WithBlock
from flake8_stategraph.model.persistence import Persistence
from flake8_stategraph.model.run_settings import GraphSetup
from flake8_stategraph.model.savers import Saver
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.spellings import assigns_attribute
from flake8_stategraph.syntax.trees import get_dotted_name, walk_tree

_INCIDENTAL_FUNCTIONS = frozenset({"print", "debug", "info", "success", "warning", "setup"})
# With these, a program can run a second event loop in another thread.
_BACKGROUND_LOOP_NAMES = ("new_event_loop", "run_coroutine_threadsafe", "run_forever", "BlockingPortal")


class AttachedSaver(NamedTuple):
    saver: Saver
    argument: Location  # that passes it as `checkpointer`


@define_frozen_record
class SaverUse:
    _setups: Sequence[GraphSetup]
    _run: GraphRun

    @cached_property
    def savers(self) -> Sequence[AttachedSaver]:
        """Every saver that the receiver can have. It is empty if the checkpointer can be anything else."""
        savers = []
        for setup in self._setups:
            persistence = Persistence(setup.creation, setup.checkpointer_index)
            if not persistence.savers or (argument := persistence.checkpointer_location) is None:
                return []
            savers += [AttachedSaver(saver, argument) for saver in persistence.savers]
        return [] if savers and assigns_attribute(self._run.location.source.text, "checkpointer") else savers

    @property
    def is_closed(self) -> bool:
        """Whether the `with` block of each saver has ended."""
        return bool(self.savers) and all(saver.block and self._follows_block(saver.block) for saver, _ in self.savers)

    def is_caught(self, exception_name: str) -> bool:
        """Return whether an `except` clause around the call names that exception, as a fallback does."""
        statements = (handler for handler in self._run.handlers if isinstance(handler, TryHandler))
        return any(
            clause.type and exception_name in scope.source.get_names(clause.type)
            for node, scope in statements
            for clause in node.handlers
        )

    @property
    def is_in_event_loop(self) -> bool:
        """Whether the call reads its saver in the thread of the program's only event loop."""
        run = self._run
        sources = {run.location.source, *(saver.location.source for saver, _ in self.savers)}
        if any(source.index.has_name(*_BACKGROUND_LOOP_NAMES) for source in sources):
            return False
        # A generator starts in the thread that iterates it.
        is_lazy = run.method in ("stream", "get_state_history")
        if is_lazy and not (run.result and any(use.kind is UseKind.ITERATION for use in run.result.uses)):
            return False
        return run.method != "batch" and self._is_called_by_coroutine

    @property
    def _is_called_by_coroutine(self) -> bool:
        """The interpreter also follows the function that `asyncio.to_thread` receives."""
        for function in reversed(self._run.call_stack):
            if "to_thread" in function.names and function is not self._run.call_stack[-1]:
                return False
            if function.is_async:
                return True
        return False

    def _follows_block(self, block: WithBlock) -> bool:
        if block.end_number is None or block.location.contains(self._run.location):
            return False
        if block.context is self._run.context:
            # A postponed call is evaluated out of order, but then as a whole.
            return not block.start_number < self._run.sequence_number <= block.end_number
        runs = block.context.select_events(GraphRun)
        has_run = any(block.start_number < run.sequence_number <= block.end_number for run in runs)
        return not has_run and _ends_after_setup(block.location)


def _ends_after_setup(block: Location) -> bool:
    """Return whether the `with` statement ends once it has stored the graph, rather than serve calls or yield."""
    node = cst.ensure_type(block.node, cst.With)
    if any(isinstance(part, cst.Yield) for part in walk_tree(node.body)):
        return False
    lines = [node.body] if isinstance(node.body, cst.SimpleStatementSuite) else node.body.body
    statements = [
        statement
        for line in lines
        for statement in (line.body if isinstance(line, cst.SimpleStatementLine | cst.SimpleStatementSuite) else [line])
        if not _is_incidental(statement)
    ]
    if not statements or not isinstance(statements[-1], cst.Assign | cst.AnnAssign | cst.Return):
        return False
    saver_names = {get_dotted_name(item.asname.name) for item in node.items if item.asname}
    return not block.source.get_names(statements[-1]).isdisjoint({"checkpointer", "compile", *saver_names})


def _is_incidental(statement: cst.CSTNode) -> bool:
    """Return whether `statement` only logs, creates the saver's tables, or returns a variable."""
    match statement:
        case cst.Expr(value=cst.Call(func=function) | cst.Await(expression=cst.Call(func=function))):
            return get_dotted_name(function).rpartition(".")[2] in _INCIDENTAL_FUNCTIONS
        case cst.Return(value=cst.Name() | cst.Attribute()):
            return True
    return False
