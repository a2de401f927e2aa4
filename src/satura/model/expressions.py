"""Integer expressions and assignments: the data that guards and effects are made of."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Operator = Literal["+", ">=", "<=", "==", "and", "or"]

MAX_VALUE = 2**63 - 1
MIN_VALUE = -MAX_VALUE


@dataclass(frozen=True, slots=True)
class Read:
    """The value of a variable, by its index in `Model.variables`."""

    variable: int


@dataclass(frozen=True, slots=True)
class Operation:
    """Comparisons take two operands and the others any number. True is 1 and false is 0."""

    operator: Operator
    operands: tuple[Expression, ...]


Expression = int | Read | Operation


@dataclass(frozen=True, slots=True)
class Assign:
    """One statement of an effect. It sees what the statements before it wrote."""

    variable: int
    value: Expression


def compare(variable: int, operator: Operator, value: int) -> Operation:
    return Operation(operator, (Read(variable), value))


def increase(variable: int, amount: int) -> Assign:
    return Assign(variable, Operation("+", (Read(variable), amount)))
