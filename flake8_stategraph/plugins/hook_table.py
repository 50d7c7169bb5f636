"""Call hooks by qualified name."""

from collections.abc import Callable
from typing import NamedTuple

from flake8_stategraph.interpreter.core import Interpreter
from flake8_stategraph.interpreter.values import Arguments, ExternalCallResult, ExternalName, Value

type Callee = ExternalName | ExternalCallResult
# A hook that returns None leaves the call to be treated like any other call of an external function.
type CallHook = Callable[[Interpreter, Callee, Arguments], Value | None]


class _Entry(NamedTuple):
    hook: CallHook
    min_positional: int
    is_decorator_factory: bool


class HookTable:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}

    def register_hook(
        self, *names: str, min_positional: int = 1, is_decorator_factory: bool = False
    ) -> Callable[[CallHook], CallHook]:
        """With `is_decorator_factory`, the hook also handles `name(options)(target)`."""

        def add_entries(hook: CallHook) -> CallHook:
            self._entries |= dict.fromkeys(names, _Entry(hook, min_positional, is_decorator_factory))
            return hook

        return add_entries

    def call_hook(self, interpreter: Interpreter, callee: Callee, arguments: Arguments) -> Value | None:
        entry = self._entries.get(get_callee_name(callee))
        if entry is None or len(arguments.positional) < entry.min_positional:
            return None
        is_handled = entry.is_decorator_factory or isinstance(callee, ExternalName)
        return entry.hook(interpreter, callee, arguments) if is_handled else None


def get_callee_name(callee: Callee) -> str:
    return callee.name if isinstance(callee, ExternalName) else callee.callee_name


def get_short_name(callee: Callee) -> str:
    return get_callee_name(callee).rpartition(".")[2]
