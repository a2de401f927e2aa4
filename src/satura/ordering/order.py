"""A variable order: which variables share a level, and how the levels are stacked."""

from dataclasses import dataclass

Levels = tuple[tuple[int, ...], ...]  # the variables of each level, from the top down


@dataclass(frozen=True, slots=True)
class Order:
    name: str
    levels: Levels

    @property
    def variables(self) -> list[int]:
        return [variable for level in self.levels for variable in level]

    def reversed(self) -> "Order":
        return Order(f"{self.name}, reversed", self.levels[::-1])
