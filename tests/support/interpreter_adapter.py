"""The only test module that uses the interpreter's internals: it converts their values to `abstract_values`."""

from abstract_values import AnyValue, Collection, Constant, Element, Mapping, Union, UserObject

from flake8_stategraph.conditions import ALWAYS, NEVER
from flake8_stategraph.interpreter import values
from flake8_stategraph.interpreter.entry_points import evaluate_file, simulate_callback
from flake8_stategraph.plugins.registry import PLUGIN
from flake8_stategraph.project.files import FileSystem
from flake8_stategraph.project.modules import ModuleResolver
from flake8_stategraph.project.settings import Settings
from flake8_stategraph.syntax import lazy_bodies, source
from flake8_stategraph.syntax.deep_stack import run_with_deep_stack


def evaluate_global(path, text, name, *, call_as_node=False):
    """Return the abstract value of the global `name`, or with `call_as_node` its result at graph run time."""

    def evaluate():
        resolver = ModuleResolver(str(path), Settings(runtime="off"), FileSystem(None), PLUGIN.keywords.packages)
        interpreter, module_scope, _ = evaluate_file(source.parse_source(str(path), text), resolver, PLUGIN)
        value = module_scope.get_latest_value(name)
        if value is None:
            return Union([])  # the interpreter considers the assignment unreachable
        if call_as_node:
            value, _ = simulate_callback(interpreter, value, lambda: values.Arguments(interpreter.location))
        return _convert_value(interpreter, value)

    return run_with_deep_stack(evaluate)


def includes_value(abstract_value, real_value):
    """Return whether one assignment of the unknown tests makes `abstract_value` equal to `real_value`."""
    return abstract_value.match(real_value, ALWAYS) is not NEVER


def get_lazy_parsing_thresholds():
    """Return the sizes in characters of a file and of a function body from which the body is parsed lazily."""
    return source.MIN_LAZY_PARSE_CHARACTERS, lazy_bodies._MIN_BODY_CHARACTERS


def _convert_value(interpreter, value):
    def convert(inner):
        return _convert_value(interpreter, inner)

    match value := interpreter.force_value(value):
        case values.Constant():
            return Constant(value.value)
        case values.GuardedUnion():
            return Union([(condition, convert(option)) for condition, option in value.alternatives])
        case values.Collection() if any(item.is_unpacked and item.condition is NEVER for item in value.elements):
            return AnyValue(value.builtin_type)  # its order is unknown
        case values.Collection():
            elements = [
                Element(
                    item.condition,
                    AnyValue() if item.is_unpacked else convert(item.value),
                    item.is_unpacked or bool(item.loops),
                )
                for item in value.elements
            ]
            return Collection(value.builtin_type, elements)
        case values.Dict() if value.incompleteness:
            return AnyValue(dict)
        case values.Dict():
            entries = {
                key: Union([(condition, convert(entry.value)) for condition, entry in guarded if entry])
                for key, guarded in value.entries.items()
            }
            return Mapping(entries)
        case values.UnboundName():
            return Union([])
        case values.Unknown():
            return AnyValue(value.builtin_type or object)
    return UserObject()
