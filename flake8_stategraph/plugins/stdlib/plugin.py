"""The plugin for the standard library."""

from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.plugin import Keywords, Plugin
lazy from flake8_stategraph.interpreter.values import Constant, ExternalCallResult, ExternalName
lazy from flake8_stategraph.plugins.stdlib import builtin_hooks, classes, library_hooks, names

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter
    from flake8_stategraph.interpreter.values import Arguments, Class, Instance, Value


class StdlibPlugin(Plugin):
    keywords = Keywords(
        packages=frozenset(
            """__future__ abc asyncio builtins collections contextlib dataclasses enum functools inspect itertools json
            logging operator os re sys typing typing_extensions""".split()  # noqa: SIM905
        ),
        read_only_methods=frozenset(
            "critical debug dump dumps error exception format get info join log warning write".split()  # noqa: SIM905
        ),
        inert_bases=frozenset(
            {"abc.ABC", "builtins.object", "typing.Generic", "typing.NamedTuple", "typing.Protocol", "typing.TypedDict"}
        ),
    )

    def resolve_name(self, interpreter: Interpreter, name: str) -> Value | None:
        canonical_name = names.get_canonical_name(name)
        if canonical_name == "typing.TYPE_CHECKING":
            return Constant(False)
        return ExternalName(canonical_name) if canonical_name != name else None

    def is_exported(self, module_name: str, name: str) -> bool | None:
        return names.is_exported(module_name, name)

    def is_fully_modelled(self, name: str) -> bool:
        return name.partition(".")[0] in names.MODELLED_PACKAGES

    def is_read_only(self, name: str) -> bool:
        return name.startswith(("builtins.", "json.", "logging.", "pprint.", "typing.", "typing_extensions."))

    def is_data(self, name: str) -> bool:
        return name.startswith(("os.", "sys."))

    def suppresses_exceptions(self, context_manager: Value) -> bool:
        return isinstance(context_manager, ExternalCallResult) and context_manager.callee_name == "contextlib.suppress"

    def call_function(
        self, interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
    ) -> Value | None:
        result = builtin_hooks.HOOKS.call_hook(interpreter, callee, arguments)
        return result or library_hooks.HOOKS.call_hook(interpreter, callee, arguments)

    def finalize_class(self, interpreter: Interpreter, cls: Class) -> None:
        classes.create_enum_members(interpreter, cls)

    def instantiate_class(self, interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
        return classes.instantiate_special_class(interpreter, cls, arguments)

    def initialize_instance(self, interpreter: Interpreter, instance: Instance, arguments: Arguments) -> bool:
        return classes.initialize_record(interpreter, instance, arguments)
