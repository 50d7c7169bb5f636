"""The interface through which the interpreter learns about libraries. It loads without libcst."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter
    from flake8_stategraph.interpreter.values import (
        Arguments,
        Class,
        ExternalCallResult,
        ExternalName,
        Function,
        Instance,
        Value,
    )


class Keywords(NamedTuple):
    """The identifiers that direct the interpreter's effort. The prefilter skips files that have none of them."""

    packages: frozenset[str] = frozenset()  # modelled by the plugin, and never searched for in the project
    factories: frozenset[str] = frozenset()  # callables whose every call matters
    setup_names: frozenset[str] = frozenset()  # create or modify a `TrackedValue`
    tracked_methods: frozenset[str] = frozenset()  # all the methods of a `TrackedValue`
    observed_methods: frozenset[str] = frozenset()  # calls are passed to `Plugin.observe_method_call`
    read_only_methods: frozenset[str] = frozenset()  # assumed to modify neither receiver nor arguments
    inert_bases: frozenset[str] = frozenset()  # qualified names of classes that add no attribute of interest
    # Substrings that only the prefilter uses.
    package_prefixes: frozenset[str] = frozenset()  # a file that imports the library has one
    factory_parameters: frozenset[str] = frozenset()  # pass a class to the library
    holder_paths: frozenset[str] = frozenset()  # reach an object of another file without an import
    declaration_names: frozenset[str] = frozenset()  # library classes and aliases that make a class relevant
    metadata_names: frozenset[str] = frozenset()  # make a class relevant wherever they occur in it
    metadata_modules: frozenset[str] = frozenset()  # make a class relevant only together with `Annotated`


class Plugin:
    """Every hook has a neutral default; None means that the plugin does not model this case."""

    keywords = Keywords()

    def resolve_name(self, interpreter: Interpreter, name: str) -> Value | None:
        """Return the stub, constant or canonical `ExternalName` for the qualified `name`."""
        return None

    def is_exported(self, module_name: str, name: str) -> bool | None:
        """Return whether `from module_name import *` binds `name`."""
        return None

    def is_fully_modelled(self, name: str) -> bool:
        """Return whether reading the installed source of the qualified `name` would add nothing."""
        return False

    def is_read_only(self, name: str) -> bool:
        """Return whether calling the qualified `name` leaves its arguments unmodified."""
        return False

    def is_data(self, name: str) -> bool:
        """Return whether subscripting the qualified `name` reads an item, rather than parameterizing a type."""
        return False

    def is_entry_point(self, names: frozenset[str]) -> bool:
        """Return whether a function whose body has these identifiers must be analysed even without a caller."""
        return False

    def suppresses_exceptions(self, context_manager: Value) -> bool:
        return False

    def call_function(
        self, interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
    ) -> Value | None:
        """Return the result of calling a library object, or of calling what a library call returned."""
        return None

    def call_method(
        self, interpreter: Interpreter, receiver: ExternalCallResult, name: str, arguments: Arguments
    ) -> Value | None:
        return None

    def load_attribute(self, interpreter: Interpreter, owner: ExternalCallResult, name: str) -> Value | None:
        """Return an attribute of what a library call or decorator returned."""
        return None

    def call_definition(self, interpreter: Interpreter, callee: Function | Class, arguments: Arguments) -> Value | None:
        """Return a result that replaces the execution of the source of `callee`."""
        return None

    def observe_method_call(
        self, interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments
    ) -> Value | None:
        """Record a call of one of `Keywords.observed_methods`. `receiver` may be an unevaluated `Thunk`.

        A result, such as an `ObservedValue`, replaces the call, which then modifies none of its arguments.
        """
        return None

    def finalize_class(self, interpreter: Interpreter, cls: Class) -> None:
        """Apply the effect of a library metaclass, after the body of `cls` has run."""

    def instantiate_class(self, interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
        """Return the result of calling `cls`, if a library base makes that something other than an `Instance`."""
        return None

    def initialize_instance(self, interpreter: Interpreter, instance: Instance, arguments: Arguments) -> bool:
        """Run the `__init__` that a library generates. Return whether there is one."""
        return False


class ChainedPlugin(Plugin):
    """Combines plugins: the first one that models a case decides it."""

    def __init__(self, plugins: Sequence[Plugin]) -> None:
        self._plugins = plugins
        columns = zip(*(plugin.keywords for plugin in plugins), strict=True)
        self.keywords = Keywords(*(frozenset().union(*column) for column in columns))

    def resolve_name(self, interpreter: Interpreter, name: str) -> Value | None:
        return next(filter(None, (plugin.resolve_name(interpreter, name) for plugin in self._plugins)), None)

    def is_exported(self, module_name: str, name: str) -> bool | None:
        answers = (plugin.is_exported(module_name, name) for plugin in self._plugins)
        return next((answer for answer in answers if answer is not None), None)

    def is_fully_modelled(self, name: str) -> bool:
        return any(plugin.is_fully_modelled(name) for plugin in self._plugins)

    def is_read_only(self, name: str) -> bool:
        return any(plugin.is_read_only(name) for plugin in self._plugins)

    def is_data(self, name: str) -> bool:
        return any(plugin.is_data(name) for plugin in self._plugins)

    def is_entry_point(self, names: frozenset[str]) -> bool:
        return any(plugin.is_entry_point(names) for plugin in self._plugins)

    def suppresses_exceptions(self, context_manager: Value) -> bool:
        return any(plugin.suppresses_exceptions(context_manager) for plugin in self._plugins)

    def call_function(
        self, interpreter: Interpreter, callee: ExternalName | ExternalCallResult, arguments: Arguments
    ) -> Value | None:
        results = (plugin.call_function(interpreter, callee, arguments) for plugin in self._plugins)
        return next(filter(None, results), None)

    def call_method(
        self, interpreter: Interpreter, receiver: ExternalCallResult, name: str, arguments: Arguments
    ) -> Value | None:
        results = (plugin.call_method(interpreter, receiver, name, arguments) for plugin in self._plugins)
        return next(filter(None, results), None)

    def load_attribute(self, interpreter: Interpreter, owner: ExternalCallResult, name: str) -> Value | None:
        return next(filter(None, (plugin.load_attribute(interpreter, owner, name) for plugin in self._plugins)), None)

    def call_definition(self, interpreter: Interpreter, callee: Function | Class, arguments: Arguments) -> Value | None:
        results = (plugin.call_definition(interpreter, callee, arguments) for plugin in self._plugins)
        return next(filter(None, results), None)

    def observe_method_call(
        self, interpreter: Interpreter, receiver: Value, name: str, arguments: Arguments
    ) -> Value | None:
        results = (plugin.observe_method_call(interpreter, receiver, name, arguments) for plugin in self._plugins)
        return next(filter(None, results), None)

    def finalize_class(self, interpreter: Interpreter, cls: Class) -> None:
        for plugin in self._plugins:
            plugin.finalize_class(interpreter, cls)

    def instantiate_class(self, interpreter: Interpreter, cls: Class, arguments: Arguments) -> Value | None:
        results = (plugin.instantiate_class(interpreter, cls, arguments) for plugin in self._plugins)
        return next(filter(None, results), None)

    def initialize_instance(self, interpreter: Interpreter, instance: Instance, arguments: Arguments) -> bool:
        return any(plugin.initialize_instance(interpreter, instance, arguments) for plugin in self._plugins)
