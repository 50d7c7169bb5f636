"""The input of a run, or the values of `update_state`."""

from collections.abc import Sequence
from functools import cached_property

from flake8_stategraph.conditions import Condition
from flake8_stategraph.incompleteness import Incompleteness
from flake8_stategraph.interpreter.values import Collection, Dict, Instance, Unknown, Value, get_builtin_type, is_none
from flake8_stategraph.model.run_settings import RecordedCall
from flake8_stategraph.model.updates import Update, summarize_update
from flake8_stategraph.plugins.langgraph.events import GraphRun
from flake8_stategraph.plugins.langgraph.keywords import RUN_METHODS, STATE_UPDATE_METHODS
from flake8_stategraph.plugins.langgraph.names import is_stub_instance


class RunInput:
    def __init__(self, call: RecordedCall, run: GraphRun) -> None:
        self._call = call
        self._run = run

    @cached_property
    def updates(self) -> Sequence[Update]:
        """One for each value that the input can be. Anything but a dict is an incomplete update."""
        return [self._summarize_value(value, condition) for condition, value in self._values]

    @cached_property
    def state_updates(self) -> Sequence[Update]:
        """What is written past the input schema: by `update_state`, or by `Command(update=)`."""
        interpreter, arguments, condition = self._call
        if self._run.method in STATE_UPDATE_METHODS:
            passed = [(condition, arguments.get_argument(1, "values"))]
        else:
            passed = [(call.condition, call.arguments.get_argument(None, "update")) for call in self._commands]
        return [
            self._summarize_value(value, guard)
            for condition, argument in passed
            if argument
            for guard, value in interpreter.get_alternatives(argument.value, condition)
        ]

    @property
    def may_resume(self) -> bool:
        """Whether it can be None or a `Command`, so that the run may not start at the entry point."""
        return bool(self._commands) or any(is_none(value) for _, value in self._values)

    @property
    def is_resume(self) -> bool:
        """Whether it is certainly a `Command` with a `resume` other than the constant None."""
        resumes = (call.get_alternatives(None, "resume") for call in self._commands)
        return self._is_command and all(values and not any(map(is_none, values)) for values in resumes)

    @property
    def is_empty_resume(self) -> bool:
        """Whether it is certainly `Command(resume=None)`."""
        return self._is_command and all(
            list(call.arguments.keywords) == ["resume"]
            and not call.arguments.has_unknown_unpacking
            and all(map(is_none, call.get_alternatives(None, "resume") or ()))
            for call in self._commands
        )

    @property
    def builtin_type(self) -> type | None:
        """The type of all its values, if it is known. A list that may hold a `Command` has none."""
        types = {None if self._may_hold_command(value) else get_builtin_type(value) for _, value in self._values}
        return types.pop() if len(types) == 1 else None

    @property
    def _is_command(self) -> bool:
        return len(self._commands) == len(self._values)

    @cached_property
    def _commands(self) -> list[RecordedCall]:
        interpreter = self._call.interpreter
        return [
            RecordedCall(interpreter, value.arguments, condition)
            for condition, value in self._values
            if isinstance(value, Instance) and is_stub_instance(interpreter, value, "Command")
        ]

    def _may_hold_command(self, value: Value) -> bool:
        if not isinstance(value, Collection):
            return get_builtin_type(value) in (list, tuple)
        return any(
            isinstance(part, Unknown) or is_stub_instance(self._call.interpreter, part, "Command")
            for element in value.elements
            for _, part in self._call.interpreter.get_alternatives(element.value, self._call.condition)
        )

    def _summarize_value(self, value: Value, condition: Condition) -> Update:
        location = self._run.location.method_location
        if not isinstance(value, Dict):
            value = Unknown("it is not a dict")
        elif len(value.allocation.loops) < self._run.loop_depth:
            incompleteness = Incompleteness("an earlier iteration may have modified the input", location)
            value = Dict(value.allocation, value.entries, value.base, value.base_condition, incompleteness)
        return summarize_update(self._call.interpreter, value, location, condition)

    @cached_property
    def _values(self) -> list[tuple[Condition, Value]]:
        interpreter, arguments, condition = self._call
        is_batch, is_run = self._run.method.endswith("batch"), self._run.method in RUN_METHODS
        argument = arguments.get_argument(0, "inputs" if is_batch else "input") if is_run else None
        value = argument.value if argument else Unknown("it is not passed")
        if not is_batch:
            return interpreter.get_alternatives(value, condition)
        listed = interpreter.resolve_single_value(value, condition)
        return [
            pair
            for element in (listed.elements if isinstance(listed, Collection) else ())
            for pair in interpreter.get_alternatives(
                Unknown("it is unpacked") if element.is_unpacked else element.value, condition & element.condition
            )
        ] or [(condition, Unknown("its elements are not known"))]
