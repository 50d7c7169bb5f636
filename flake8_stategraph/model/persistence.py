"""The checkpointer and the store that `compile` or an agent factory receives."""

from collections.abc import Sequence
from functools import cached_property

import libcst as cst

from flake8_stategraph.conditions import Condition
from flake8_stategraph.interpreter.values import Instance, LocatedValue, Value
from flake8_stategraph.model.run_settings import RecordedCall
from flake8_stategraph.model.savers import (
    NonSaver,
    Saver,
    get_called_name,
    has_library_base,
    read_non_saver,
    read_saver,
)
from flake8_stategraph.model.serialization import TYPE_TESTS
from flake8_stategraph.records import define_frozen_record
from flake8_stategraph.syntax.locations import Location
from flake8_stategraph.syntax.source import Source
from flake8_stategraph.syntax.spellings import assigns_attribute
from flake8_stategraph.syntax.trees import get_dotted_name

_ENTERING_METHODS = ("__enter__", "__aenter__", "enter_context", "enter_async_context")
_STORE_PACKAGE = "langgraph.store."


@define_frozen_record
class Persistence:
    """Each part is computed on first use."""

    _creation: RecordedCall
    _checkpointer_index: int | None = None  # 0 for `compile`; an agent factory takes it only by keyword

    @property
    def checkpointer_location(self) -> Location | None:
        return self._checkpointer.location if self._checkpointer else None

    @cached_property
    def savers(self) -> Sequence[Saver]:
        """Every saver that the checkpointer can be. It is empty if that can be anything else."""
        alternatives = self._get_alternatives(self._checkpointer)
        savers = [read_saver(self._creation.interpreter, value, condition) for condition, value in alternatives]
        is_certain = savers and all(savers) and not self._is_reassigned("checkpointer")
        return list(filter(None, savers)) if is_certain else []

    @cached_property
    def non_savers(self) -> Sequence[NonSaver]:
        """The invalid values that the checkpointer can be."""
        values = [value for _, value in self._get_alternatives(self._checkpointer)]
        non_savers = list(filter(None, map(read_non_saver, values)))
        return [] if non_savers and (self._may_be_rebound or self._is_type_tested(len(values))) else non_savers

    @property
    def own_store_location(self) -> Location | None:
        """The `store` argument, if it is certainly a store."""
        argument = self._creation.arguments.get_argument(None, "store")
        is_store = argument and all(self._is_store(value) for _, value in self._get_alternatives(argument))
        return argument.location if argument and is_store and not self._is_reassigned("store") else None

    @property
    def serializes_each_write(self) -> bool:
        """Whether the default serializer receives every write. `durability="exit"` saves only the last values."""
        if not self.savers or not all(saver.has_default_serializer for saver in self.savers):
            return False
        return not any(source.index.has_name("durability", "checkpoint_during") for source in self._sources)

    @property
    def _checkpointer(self) -> LocatedValue | None:
        return self._creation.arguments.get_argument(self._checkpointer_index, "checkpointer")

    @property
    def _sources(self) -> set[Source]:
        return {self._creation.arguments.location.source, self._creation.interpreter.root_source}

    @property
    def _may_be_rebound(self) -> bool:
        """Whether a start-up function may have entered the context manager, and stored the saver under its name."""
        if (location := self.checkpointer_location) is None:
            return False
        index, (_, is_attribute, name) = location.source.index, get_dotted_name(location.node).rpartition(".")
        rebound_names = index.mutated_names.attributes if is_attribute else index.mutated_names.variables
        return name in rebound_names and index.has_name(*_ENTERING_METHODS)

    def _is_type_tested(self, alternative_count: int) -> bool:
        """Return whether a type test, whose result the interpreter may not know, can convert an invalid value."""
        if alternative_count > 1:
            return any(source.index.has_name(*TYPE_TESTS) for source in self._sources)
        location = self.checkpointer_location
        name = get_dotted_name(location.node) if location else ""
        calls = location.source.walk_nodes(*TYPE_TESTS) if location and name else ()
        return any(
            isinstance(call, cst.Call)
            and get_dotted_name(call.func).rpartition(".")[2] in TYPE_TESTS
            and any(get_dotted_name(argument.value) == name for argument in call.args[:1])
            for call in calls
        )

    def _get_alternatives(self, argument: LocatedValue | None) -> list[tuple[Condition, Value]]:
        interpreter, _, condition = self._creation
        return interpreter.get_alternatives(argument.value, condition) if argument else []

    def _is_store(self, value: Value) -> bool:
        if isinstance(value, Instance):
            return has_library_base(self._creation.interpreter, value.cls, _STORE_PACKAGE, "Store")
        name = get_called_name(value)
        return name.startswith(_STORE_PACKAGE) and name.endswith("Store")

    def _is_reassigned(self, name: str) -> bool:
        return any(assigns_attribute(source.text, name) for source in self._sources)
