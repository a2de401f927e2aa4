"""Proves by induction that a net reaches every solution of its P-flows that marks some traps.

The induction is on a distance from the initial marking: each other solution has a run that leads to
it from a nearer one. A solver proposes a solution that no run so far accounts for, and a short
search backward from it finds one more run, which serves wherever it has the tokens.
"""

import operator
from collections import deque
from collections.abc import Iterator, Sequence

from satura.kernel.core.meter import Meter
from satura.model.syntax import opposite
from satura.model.system import Model, State
from satura.structure.counting.solutions import Trap
from satura.structure.equation.conditions import AtMost, Condition, at_most, junction
from satura.structure.equation.linear_program import LinearProgram, SolverError
from satura.structure.equation.refinement import Refiner
from satura.structure.equation.splitting import CaseSplitter, rounding
from satura.structure.facts import Facts
from satura.structure.invariants import Flow

_MOST_RUNS = 150
_MOST_TRAPS = 12
_MOST_VISITS = 3000  # in one search backward
_MOST_ROUNDINGS = 300
_PLACE_WORK = 10


def prove_by_induction(
    facts: Facts, model: Model, flows: Sequence[Flow], meter: Meter
) -> list[Trap] | None:
    """The runs are those of the `model`, and the traps those of the facts."""
    try:
        return _Induction(facts, model, flows, meter).run()
    except SolverError:
        return None


class _Induction:
    def __init__(self, facts: Facts, model: Model, flows: Sequence[Flow], meter: Meter) -> None:
        self._model = model
        self._flows = flows
        self._meter = meter
        self._initial = model.initial_state
        self._depths = _depths(model)
        self._refiner = Refiner(facts)
        self._splitter = CaseSplitter(LinearProgram(self._depths, meter), meter, self._round)
        self._roundings = _MOST_ROUNDINGS
        self._traps: list[Trap] = []
        self._runs: list[tuple[list[AtMost], State]] = []  # what its end has to meet; its change

    def run(self) -> list[Trap] | None:
        while len(self._runs) <= _MOST_RUNS and len(self._traps) <= _MOST_TRAPS:
            point = self._splitter.solve(junction(True, self._unaccounted()))
            if point is None:
                return self._traps
            if traps := self._refiner.traps(point):
                self._traps.append(frozenset(place for place, _ in traps[0].terms))
            elif not self._add_run(tuple(map(round, point))):
                break
        return None

    def _round(self, point: Sequence[float]) -> bool:
        if (condition := rounding(point)) is None:
            return False
        self._roundings -= 1
        if self._roundings < 0:
            raise SolverError
        self._splitter.assume(condition)
        return True

    def _unaccounted(self) -> Iterator[Condition]:
        """Together they say: a solution, not the initial one, at which no run ends."""
        for terms, total in self._flows:
            yield from (at_most(terms, total), at_most(opposite(terms), -total))
        for trap in self._traps:
            yield _at_least(trap, 1)
        yield junction(False, self._differences())
        for needs, change in self._runs:
            # The run must also start in a marking that marks the traps.
            gains = ((trap, sum(change[place] for place in trap)) for trap in self._traps)
            marked = [_at_least(trap, gain + 1) for trap, gain in gains if gain > 0]
            yield junction(False, [need.negated() for need in needs + marked])

    def _differences(self) -> Iterator[Condition]:
        if empty := frozenset(p for p, tokens in enumerate(self._initial) if not tokens):
            yield _at_least(empty, 1)
        for place, tokens in enumerate(self._initial):
            if tokens:
                yield from (AtMost(((place, 1),), tokens - 1), AtMost(((place, -1),), -tokens - 1))

    def _distance(self, marking: State) -> tuple[int, int]:
        """First by the tokens in places that start empty, and then by the other places."""
        apart = (
            abs(now - first) for now, first in zip(marking, self._initial, strict=True) if first
        )
        return sum(map(operator.mul, marking, self._depths)), sum(apart)

    def _add_run(self, end: State) -> bool:
        distance = self._distance(end)
        needs: dict[State, State] = {end: (0,) * len(end)}  # for the run from there to the end
        queue = deque([end])
        while queue and len(needs) < _MOST_VISITS:
            later = queue.popleft()
            self._meter.spend(_PLACE_WORK * len(end) * (4 + len(self._model.events)))
            for factors in self._model.factors:
                earlier, need = list(later), list(needs[later])
                for place, low, _, _, amount in factors:
                    earlier[place] -= amount
                    need[place] = max(need[place], max(low, 0) + end[place] - earlier[place])
                if (start := tuple(earlier)) in needs or any(map(operator.gt, need, end)):
                    continue
                if not all(any(start[place] for place in trap) for trap in self._traps):
                    continue
                needs[start] = tuple(need)
                queue.append(start)
                if self._distance(start) < distance:
                    self._generalise(start, end, needs[start])
                    return True
        return False

    def _generalise(self, start: State, end: State, need: State) -> None:
        conditions = [
            AtMost(((place, -1),), -tokens) for place, tokens in enumerate(need) if tokens
        ]
        if self._distance(start)[0] == self._distance(end)[0]:
            # Going back brings a place nearer, as it does here, only if it is far enough away.
            for place, (before, after, first) in enumerate(
                zip(start, end, self._initial, strict=True)
            ):
                side = 1 if after > first else -1
                if first and side * (after - before) > 0 and after != first:
                    apart = min(side * (after - before), side * (after - first))
                    conditions.append(AtMost(((place, -side),), -side * first - apart))
        self._runs.append((conditions, tuple(map(operator.sub, end, start))))


def _at_least(places: Trap, tokens: int) -> AtMost:
    return AtMost(tuple((place, -1) for place in sorted(places)), -tokens)


def _depths(model: Model) -> list[int]:
    """Weights that are 0 on just the marked places, and that a place's first filling raises."""
    depths = {place: 0 for place, tokens in enumerate(model.initial_state) if tokens}
    known = -1
    while known < len(depths):
        known = len(depths)
        for factors in model.factors:
            if all(f.variable in depths for f in factors if f.low > 0):
                taken = sum(depths[f.variable] * f.low for f in factors if f.low > 0)
                for factor in factors:
                    depths.setdefault(factor.variable, min(taken + 1, 1000))
    return [depths.get(place, 1) for place in range(len(model.variables))]
