"""Solves and-or trees of linear inequalities, by case splitting with backjumping.

Disjunctions are split only where the linear program's solution breaks them. Each refutation names
the cases that it rests on, so the search jumps back over those that made no difference.
"""

import math
from collections.abc import Callable, Sequence

from satura.kernel.core.meter import Meter
from satura.model.syntax import opposite
from satura.structure.equation.conditions import TOLERANCE, AtMost, Condition, Junction, shortfall
from satura.structure.equation.linear_program import (
    LinearProgram,
    SolverError,
    UpperBound,
)

_DEEPEST = 600  # cases within cases
_PART_WORK = 150  # what a look at one inequality costs in Python, in the Meter's units

_Choice = tuple[Junction, int]  # a disjunction that has to hold, and the reasons why


class CaseSplitter:
    def __init__(
        self, program: LinearProgram, meter: Meter, refine: Callable[[Sequence[float]], bool]
    ) -> None:
        """`refine` sees each solution. It gives True if it has assumed more, or added a lemma."""
        self.program = program
        self.lemmas: list[AtMost] = []  # they hold in every case
        self._meter = meter
        self._refine = refine
        self._choices: list[_Choice] = []

    def solve(self, condition: Condition) -> list[float] | None:
        """None is a proof that there is no solution. May raise a SolverError."""
        found = self._search(condition, 0, 0)
        return found if isinstance(found, list) else None

    def _search(self, condition: Condition, reasons: int, depth: int) -> list[float] | int:
        """Assume the condition too. Gives a solution, or the reasons why there is none."""
        mark, choices = self.program.mark(), self._choices
        self._choices = list(choices)
        try:
            self.assume(condition, reasons)
            while True:
                if (conflict := self._propagate()) is not None:
                    return conflict
                for lemma in self.lemmas:
                    self.assume(lemma)
                if isinstance(point := self.program.solve(), int):
                    return point
                if broken := [choice for choice in self._choices if shortfall(choice[0], point)]:
                    choice = min(broken, key=lambda choice: len(choice[0].parts))
                    return self._split(choice, point, depth)
                if not self._refine(point):
                    return point
        finally:
            self.program.undo(mark)
            self._choices = choices

    def _split(self, choice: _Choice, point: Sequence[float], depth: int) -> list[float] | int:
        if depth > _DEEPEST:
            raise SolverError
        self._choices.remove(choice)
        (_, parts), reasons = choice
        this_case = 1 << depth
        for part in sorted(parts, key=lambda part: shortfall(part, point)):
            found = self._search(part, this_case, depth + 1)
            if isinstance(found, list) or not found & this_case:
                return found
            reasons |= found ^ this_case
            if isinstance(part, AtMost):
                self.assume(part.negated(), found ^ this_case)
        return reasons

    def assume(self, condition: Condition, reasons: int = 0) -> None:
        if isinstance(condition, AtMost):
            self.program.limit(condition.terms, UpperBound(condition.bound, reasons))
        elif condition.needs_all:
            for part in condition.parts:
                self.assume(part, reasons)
        else:
            self._choices.append((condition, reasons))

    def _propagate(self) -> int | None:
        """Strike out the cases that a bound excludes. Gives the reasons if a choice has none."""
        bound, forced = self.program.bound, True
        while forced:
            choices, self._choices, forced = self._choices, [], False
            self._meter.spend(_PART_WORK * sum([len(choice.parts) for choice, _ in choices]))
            for choice, reasons in choices:
                left = []
                for part in choice.parts:
                    if isinstance(part, AtMost):
                        if (above := bound(part.terms)) and above.value <= part.bound:
                            break
                        if (below := bound(opposite(part.terms))) and -below.value > part.bound:
                            reasons |= below.reasons
                            continue
                    left.append(part)
                else:
                    if not left:
                        return reasons
                    forced |= len(left) == 1
                    self.assume(
                        left[0] if len(left) == 1 else Junction(False, tuple(left)), reasons
                    )
        return None


def rounding(point: Sequence[float]) -> Condition | None:
    """What whole numbers meet and the point does not, unless it is whole."""
    for column, value in enumerate(point):
        if abs(value - round(value)) > 100 * TOLERANCE:
            below = AtMost(((column, 1),), math.floor(value))
            return Junction(False, (below, below.negated()))
    return None
