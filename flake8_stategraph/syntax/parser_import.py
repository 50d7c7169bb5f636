"""Imports libcst, which is half of the start-up time, without the modules and methods that are never used."""

import dataclasses
import importlib
import sys
from dataclasses import dataclass
from functools import partial
from typing import Any

_USED_MODULES = ("libcst", "libcst.metadata.position_provider", "libcst.metadata.wrapper")


def import_libcst() -> None:
    previous_mode, previous_filter = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
    sys.set_lazy_imports_filter(_is_deferrable)
    sys.set_lazy_imports("all")
    vars(dataclasses)["dataclass"] = _define_dataclass
    try:
        for name in _USED_MODULES:
            importlib.import_module(name)
    finally:
        dataclasses.dataclass = dataclass
        sys.set_lazy_imports(previous_mode)
        sys.set_lazy_imports_filter(previous_filter)


def _is_deferrable(importer: str | None, imported: str, members: tuple[str, ...] | None) -> bool:
    # The native parser looks the node classes up in the package's namespace.
    return (importer or "").startswith("libcst") and not imported.startswith("libcst._nodes")


def _define_dataclass(cls: type | None = None, /, **options: Any) -> Any:
    """Every node class has its own `__repr__` and `__eq__`, which `dataclass` would generate and then discard."""
    if cls is None:
        return partial(_define_dataclass, **options)
    return dataclass(**{"repr": "__repr__" not in vars(cls), "eq": "__eq__" not in vars(cls), **options})(cls)
