"""A net's arcs and final markings, recovered from the expressions that they became."""

from typing import NamedTuple

from satura.model.expressions import MAX_VALUE, Expression, Operation, Read
from satura.model.system import Model


class Arcs(NamedTuple):
    """All that joins one transition to one place. A read arc is a loop that takes and gives."""

    place: int
    takes: int
    gives: int
    inhibits: int | None = None  # the place must hold fewer tokens than this, which is at least 1
    resets: bool = False  # after taking, and before giving


def arcs_of(model: Model, event: int, *, capacities: bool = True) -> list[Arcs]:
    """Without `capacities`, the tests that enforce them are inhibitor arcs like any other."""
    found = []
    for place, low, high, resets, amount in model.factors[event]:
        capacity = model.variables[place].high if capacities else None
        if capacity is not None and not resets and amount > 0 and high == capacity - amount:
            high = MAX_VALUE
        if high < 0:  # it is never enabled, said with weights that arcs can have
            low, high = max(low, 1), 0
        takes = max(low, 0)
        gives = amount if resets else takes + amount
        found.append(Arcs(place, takes, gives, high + 1 if high < MAX_VALUE else None, resets))
    return found


def final_markings(model: Model) -> list[dict[int, int]]:
    """The tokens of each that the net declares, for the places that have some."""
    markings = []
    for marking in _operands(model.valid_end):
        tokens = {}
        for test in _operands(marking):
            match test:
                case Operation("==", (Read(place), int(count))) if count:
                    tokens[place] = count
        markings.append(tokens)
    return markings


def _operands(expression: Expression) -> tuple[Expression, ...]:
    return expression.operands if isinstance(expression, Operation) else ()
