"""Looks for a solution of the state equation in which a condition holds.

Disjunctions are split only where the linear program's solution breaks them. Each refutation names
the cases that it rests on, so the search jumps back over those that made no difference.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from satura.kernel.meter import Meter
from satura.logic.syntax import Comparison, Formula, Terms
from satura.model.caching import cached_property
from satura.model.expressions import MAX_VALUE
from satura.structure.equation.conditions import (
    TOLERANCE,
    AtMost,
    Condition,
    Junction,
    Translator,
    shortfall,
)
from satura.structure.equation.program import Bound, Program, SolverError, opposite
from satura.structure.equation.refinement import Refiner
from satura.structure.facts import Facts

_DEEPEST = 600  # cases within cases
_ROUNDINGS = 24  # splits on a fraction, in one search
_SPARE_ROWS = 600  # of earlier questions, before the program is made anew
_PART_WORK = 150  # what a look at one inequality costs in Python, in the Meter's units
_ARC_WORK = 30

_Choice = tuple[Junction, int]  # a disjunction that has to hold, and the reasons why


class Solution(NamedTuple):
    """It may or may not be a run. With no `firings`, the solver could not tell if there is one."""

    firings: dict[int, int] | None  # by event


class StateEquation:
    def __init__(self, facts: Facts, meter: Meter) -> None:
        self.meter = meter
        self._facts = facts
        self._translator = Translator(facts)
        self._traps: list[AtMost] = []
        self._program = self._new_program()
        self._choices: list[_Choice] = []
        self._roundings = 0
        self._refines = False

    def solve(self, formula: Formula, *, refine: bool = True) -> Solution | None:
        """None is a proof that the formula, which has no temporal operator, never holds.

        `refine` adds traps, causes and whole numbers. Raises OutOfWorkError, and starts afresh.
        """
        condition = self._translator.condition(formula)
        if isinstance(condition, Junction) and not condition.parts:
            return Solution({}) if condition.needs_all else None
        if len(self._program.rows) > len(self._facts.bounds) + len(self._traps) + _SPARE_ROWS:
            self._program = self._new_program()
        self._roundings, self._refines = _ROUNDINGS, refine
        try:
            found = self._search(condition, 0, 0)
        except SolverError:
            return Solution(None)
        return found if isinstance(found, Solution) else None

    def greatest(self, terms: Terms, least: int) -> int | None:
        """A value that the sum never exceeds, given one that it reaches."""

        def is_bound(value: int) -> bool:
            return self.solve(Comparison(terms, ">", value)) is None

        most = self._facts.greatest(terms)
        if most is None:
            steps = (least + (1 << bits) for bits in range(0, MAX_VALUE.bit_length(), 8))
            most = next(filter(is_bound, steps), None)
        while most is not None and least < most:
            middle = (least + most) // 2
            least, most = (least, middle) if is_bound(middle) else (middle + 1, most)
        return most

    def _new_program(self) -> Program:
        """Its columns are the tokens of each place, and then the firings of each event."""
        model, first = self._facts.model, len(self._facts.bounds)
        program = Program([0] * first + [1] * len(model.events), self.meter)
        rows: list[list[tuple[int, int]]] = [[(place, 1)] for place in range(first)]
        reset = set()
        for event, factors in enumerate(model.factors):
            self.meter.budget.check()
            if event not in self._facts.live:
                program.limit(((first + event, 1),), Bound(0))
                continue
            for place, _, _, resets, amount in factors:
                if resets:
                    reset.add(place)
                elif amount:
                    rows[place].append((first + event, -amount))
        for place, tokens in enumerate(model.initial_state):
            if (bound := self._facts.bounds[place]) is not None:
                program.limit(((place, 1),), Bound(bound))
            if place not in reset:
                program.limit(tuple(rows[place]), Bound(tokens))
                program.limit(opposite(tuple(rows[place])), Bound(-tokens))
        return program

    def _search(self, condition: Condition, reasons: int, depth: int) -> Solution | int:
        """Assume the condition too. Gives a solution, or the reasons why there is none."""
        mark, choices = self._program.mark(), self._choices
        self._choices = list(choices)
        try:
            self._assume(condition, reasons)
            while True:
                if (conflict := self._propagate()) is not None:
                    return conflict
                for trap in self._traps:
                    self._assume(trap, 0)
                if isinstance(point := self._program.solve(), int):
                    return point
                if broken := [choice for choice in self._choices if shortfall(choice[0], point)]:
                    choice = min(broken, key=lambda choice: len(choice[0].parts))
                    return self._split(choice, point, depth)
                if not (self._refines and self._refine(point)):
                    return self._solution(point)
        finally:
            self._program.undo(mark)
            self._choices = choices

    def _split(self, choice: _Choice, point: Sequence[float], depth: int) -> Solution | int:
        if depth > _DEEPEST:
            raise SolverError
        self._choices.remove(choice)
        (_, parts), reasons = choice
        this_case = 1 << depth
        for part in sorted(parts, key=lambda part: shortfall(part, point)):
            found = self._search(part, this_case, depth + 1)
            if isinstance(found, Solution) or not found & this_case:
                return found
            reasons |= found ^ this_case
            if isinstance(part, AtMost):
                self._assume(part.negated(), found ^ this_case)
        return reasons

    def _assume(self, condition: Condition, reasons: int) -> None:
        if isinstance(condition, AtMost):
            self._program.limit(condition.terms, Bound(condition.bound, reasons))
        elif condition.needs_all:
            for part in condition.parts:
                self._assume(part, reasons)
        else:
            self._choices.append((condition, reasons))

    def _propagate(self) -> int | None:
        """Strike out the cases that a bound excludes. Gives the reasons if a choice has none."""
        bound, forced = self._program.bound, True
        while forced:
            choices, self._choices, forced = self._choices, [], False
            self.meter.spend(_PART_WORK * sum([len(choice.parts) for choice, _ in choices]))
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
                    self._assume(left[0] if len(left) == 1 else Junction(False, tuple(left)), reasons)
        return None

    def _refine(self, point: Sequence[float]) -> bool:
        """Add a condition that every run meets and the point does not, if one is found."""
        self.meter.spend(_ARC_WORK * self._refiner.size)
        if traps := self._refiner.traps(point):
            if any(self._program.bound(trap.terms) == Bound(trap.bound) for trap in traps):
                raise SolverError  # the point should not have broken it
            self._traps += traps
            return True
        if not self._roundings:
            return False
        self._roundings -= 1
        condition = self._refiner.causes(point) or _rounding(point)
        if condition is not None:
            self._assume(condition, 0)
        return condition is not None

    def _solution(self, point: Sequence[float]) -> Solution:
        firings = enumerate(point[len(self._facts.bounds) :])
        return Solution({e: math.ceil(n - TOLERANCE) for e, n in firings if n > TOLERANCE})

    @cached_property
    def _refiner(self) -> Refiner:
        return Refiner(self._facts)


def _rounding(point: Sequence[float]) -> Condition | None:
    for column, value in enumerate(point):
        if abs(value - round(value)) > 100 * TOLERANCE:
            below = AtMost(((column, 1),), math.floor(value))
            return Junction(False, (below, below.negated()))
    return None
