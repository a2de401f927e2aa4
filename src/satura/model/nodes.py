"""Declares the classes of the nodes of syntax trees."""

from dataclasses import dataclass, fields
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True)
def node(cls: type[T]) -> type[T]:
    """A hashable dataclass with slots, which only the type checker keeps from being changed.

    A frozen one takes three times as long to make, and to define, which every start pays for.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__  # or else `dataclass` works out a signature for it
    setattr(cls, "__repr__", _describe)  # noqa: B010
    return dataclass(slots=True, unsafe_hash=True, repr=False)(cls)


def _describe(self: Any) -> str:
    parts = (f"{part.name}={getattr(self, part.name)!r}" for part in fields(self))
    return f"{type(self).__qualname__}({', '.join(parts)})"
