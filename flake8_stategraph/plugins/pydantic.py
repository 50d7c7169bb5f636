"""The plugin for pydantic."""

from functools import cache
from typing import TYPE_CHECKING

from flake8_stategraph.interpreter.plugin import Keywords, Plugin
lazy from flake8_stategraph.interpreter.modules import load_stub
lazy from flake8_stategraph.interpreter.values import ExternalName
lazy from flake8_stategraph.plugins import class_styles
lazy from flake8_stategraph.syntax.source import Source

if TYPE_CHECKING:
    from flake8_stategraph.interpreter.core import Interpreter
    from flake8_stategraph.interpreter.values import Arguments, Instance, Value

_CANONICAL_NAMES = {
    "pydantic.main.BaseModel": "pydantic.BaseModel",
    "pydantic.fields.Field": "pydantic.Field",
    "pydantic.dataclasses.dataclass": "dataclasses.dataclass",
}
_SKIP_VALIDATION = ("pydantic.SkipValidation", "pydantic.functional_validators.SkipValidation")


class PydanticPlugin(Plugin):
    keywords = Keywords(packages=frozenset({"pydantic"}), inert_bases=frozenset({"pydantic.BaseModel"}))

    def resolve_name(self, interpreter: Interpreter, name: str) -> Value | None:
        if name in _SKIP_VALIDATION:
            return load_stub(interpreter, _parse_stub()).get_latest_value("SkipValidation")
        return ExternalName(_CANONICAL_NAMES[name]) if name in _CANONICAL_NAMES else None

    def is_fully_modelled(self, name: str) -> bool:
        return name.partition(".")[0] in ("pydantic", "annotated_types")

    def is_read_only(self, name: str) -> bool:
        return name.startswith("pydantic.")

    def initialize_instance(self, interpreter: Interpreter, instance: Instance, arguments: Arguments) -> bool:
        if class_styles.get_class_style(interpreter, instance.cls) is not class_styles.ClassStyle.PYDANTIC:
            return False
        if class_styles.find_written_constructor(interpreter, instance.cls):
            instance.unknown_attributes = interpreter.create_incompleteness("BaseModel.__init__ sets its fields")
            return False
        class_styles.run_generated_constructor(interpreter, instance, arguments)
        return True


@cache
def _parse_stub() -> Source:
    return Source("", "class SkipValidation: ...\n")
