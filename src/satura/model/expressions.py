"""Expressions and statements: the data that guards and effects are made of.

A variable is an index in `Model.variables`. The negative ones, from -1 down, are scratch: they are
zero when an effect starts, and no part of a state.

Every expression has a value, so a reader that wants a fault reported puts a `Raise` before it.
An integer result outside MIN_VALUE to MAX_VALUE is a TokenOverflowError. Reals follow IEEE 754,
and several operands are combined from the left. As in PRISM, the real "min", "max" and "pow" follow
Java's Math, and "log" is NaN unless its base is finite, above 0 and not 1.
"""

from __future__ import annotations

from typing import Literal

from satura.model.nodes import node
from satura.runtime.errors import LimitError, Position

Operator = Literal[
    # Any number of operands. "and" and "or" stop at the first that decides, and give 0 or 1.
    "+", "*", "min", "max", "and", "or",
    # Two operands. True is 1 and false is 0.
    "-", "<", "<=", "==", "!=", ">=", ">",
    "pow",  # of two integers, an integer: 0 if the exponent is negative
    # Two integers. A zero divisor gives 0, and a shift count is taken modulo 64.
    "/", "%",  # as in C: the quotient is rounded toward zero
    "mod",  # the remainder with the divisor's sign
    "&", "|", "^", "<<", ">>",
    "signed",  # the low bits of the first operand, as many as the second says, with their sign
    # Real, whatever their operands are. The other arithmetic is real if an operand is.
    "ratio", "log",  # x / y, and the logarithm of x to the base y
    # One operand, and an integer result.
    "not", "floor", "ceil",
    "if",  # a condition, the value if it holds, and the value if not; only one is evaluated
]  # fmt: skip

MAX_VALUE = 2**63 - 1
MIN_VALUE = -MAX_VALUE


@node
class Real:
    """A real constant. A plain float would compare equal to an integer."""

    value: float


@node
class Read:
    variable: int


@node
class Element:
    """The value of `variables[index]`, or 0 if the index is out of range."""

    variables: tuple[int, ...]
    index: Expression


@node
class Operation:
    operator: Operator
    operands: tuple[Expression, ...]


Expression = int | Real | Read | Element | Operation
# It is 0, and marks where a formula has no value: see logic.definedness.
UNDEFINED = Operation("/", (0, 0))


@node
class Assign:
    """The value is an integer. Nothing wraps or checks it."""

    variable: int
    value: Expression


@node
class Store:
    """Assigns to the variable that `element` reads. Does nothing if the index is out of range."""

    element: Element
    value: Expression


@node
class Jump:
    """If the condition holds, go on at the statement with this index."""

    target: int
    condition: Expression = 1


@node
class Option:
    target: int
    condition: Expression = 1
    weight: Expression = 1  # a probability or a rate; the option is closed if it is not above 0


@node
class Choose:
    """Go on at each open option in turn, from the same values; with none, at the next statement."""

    options: tuple[Option, ...]


@node
class Raise:
    """If the condition holds, the step raises `Model.signals[signal]`. The effect goes on."""

    signal: int
    condition: Expression = 1
    breaks_loops: bool = False  # a firing that raises it has an outcome even if it never ends


@node
class Say:
    """A message for traces, which changes nothing: `Model.messages[message]` with these values."""

    message: int
    values: tuple[Expression, ...] = ()


Statement = Assign | Store | Jump | Choose | Raise | Say

# An effect runs from its first statement, and each sees what those before it wrote. Every run that
# reaches the index just past the last statement is an outcome, whose weight is the product of the
# options' that it took. Outcomes are numbered from 0, depth first. Once a firing has passed 64
# choices and backward jumps, runs that repeat an earlier one's statement and values are dropped:
# that loses no final state, and no pair of a final state and a signal. If the firing has raised a
# signal that `breaks_loops`, the signals of its endless runs make one more outcome, which changes
# nothing; and a run that goes on for 2^20 choices and backward jumps after that ends the firing.
Effect = tuple[Statement, ...]

OVERFLOW = "a value would not fit in 64 bits"


class EndlessEffectError(LimitError):
    """An enabled event has no outcome, or raises some signal only on runs that never end."""

    def __init__(self, label: str, position: Position | None = None) -> None:
        super().__init__(f"the step {label!r}{f' at {position}' if position else ''} never ends")


def compare(variable: int, operator: Operator, value: int) -> Operation:
    return Operation(operator, (Read(variable), value))


def increase(variable: int, amount: int) -> Assign:
    return Assign(variable, Operation("+", (Read(variable), amount)))
