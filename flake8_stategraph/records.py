"""Dataclass decorators that compare by identity and generate few methods, which keeps import time low."""

from dataclasses import dataclass, field
from typing import dataclass_transform


@dataclass_transform(eq_default=False, field_specifiers=(field,))
def define_record[T](cls: type[T]) -> type[T]:
    return dataclass(eq=False, repr=False, match_args=False)(cls)


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def define_frozen_record[T](cls: type[T]) -> type[T]:
    """Only the type checker rejects assignments, since `frozen=True` doubles the cost of a class and an instance."""
    return define_record(cls)
