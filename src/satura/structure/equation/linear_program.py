"""An incremental linear program. Infeasibility needs an exact Farkas proof.

HiGHS and NumPy take 15 MiB and 60 ms to load. So a program stays on the kernel's dense tableau
while it is small, and while that gives answers that can be confirmed.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from satura.kernel.core.meter import Meter
from satura.kernel.numeric.tableau import Tableau
from satura.model.syntax import Terms, opposite

if TYPE_CHECKING:
    from satura.structure.equation.simplex import Simplex

_DENOMINATORS = (1, 1_000, 10_000_000)
_MOST_SCALE_BITS = 512
_MOST_ENTRIES = 10_000  # in a tableau
_LARGEST_COEFFICIENT = 10**14  # HiGHS takes no row with a much larger one


class UpperBound(NamedTuple):
    value: int
    reasons: int = 0  # a bit for each assumption that it rests on


class SolverError(Exception):
    """Floating point gave an answer that could not be confirmed, or none."""


class LinearProgram:
    """Upper bounds on sums of integer columns, which are not negative. Bounds can be taken back."""

    def __init__(self, costs: Sequence[float], meter: Meter) -> None:
        self._meter = meter
        self._costs = list(costs)
        self._equations: list[tuple[Terms, int]] = []  # the first rows
        self._bounds: dict[Terms, UpperBound] = dict.fromkeys(
            [((column, -1),) for column in range(len(costs))], UpperBound(0)
        )
        self._trail: list[tuple[Terms, UpperBound | None]] = []
        self._stale: set[Terms] = set()  # sums whose bounds the solver has not been told
        self._row_of: dict[Terms, int] = {}
        self.rows: list[Terms] = []  # the first weight of each is positive
        self.refutation: list[tuple[Terms, int]] = []  # the last one's bounds, and their multiples
        self._solver: Tableau | Simplex | None = None
        self._solver_costs: Sequence[float] = ()

    def define(self, equations: Sequence[tuple[Terms, int]]) -> None:
        """Require for good that each sum has its total. It must come first, and only once.

        Each starts with a column of weight 1 that no other has. Those are the first basis.
        """
        for terms, total in equations:
            self._meter.budget.check()
            negated = opposite(terms)
            if len(terms) > 1 and max([abs(w) for _, w in terms]) <= _LARGEST_COEFFICIENT >= abs(
                total
            ):
                self._bounds[terms], self._bounds[negated] = UpperBound(total), UpperBound(-total)
                self._row_of[terms] = len(self.rows)
                self.rows.append(terms)
                self._equations.append((terms, total))
            else:
                self.limit(terms, UpperBound(total))
                self.limit(negated, UpperBound(-total))

    def bound(self, terms: Terms) -> UpperBound | None:
        return self._bounds.get(terms)

    def limit(self, terms: Terms, bound: UpperBound) -> None:
        """Require that the sum is at most the bound."""
        known = self._bounds.get(terms)
        if known is None or bound.value < known.value:
            self._trail.append((terms, known))
            self._bounds[terms] = bound
            self._stale.add(terms)

    def mark(self) -> int:
        return len(self._trail)

    def undo(self, mark: int) -> None:
        """Take back the bounds that were set since the mark."""
        while len(self._trail) > mark:
            terms, earlier = self._trail.pop()
            self._stale.add(terms)
            if earlier is None:
                del self._bounds[terms]
            else:
                self._bounds[terms] = earlier

    def solve(self) -> list[float] | int:
        """A real solution of least cost, or the reasons of some bounds that exclude any."""
        for found in self._answers(self._costs):
            if isinstance(found, list | int):
                return found
            if (reasons := self._confirm(found)) is not None:
                return reasons
        raise SolverError

    def propose(self, costs: Sequence[float] | None = None) -> list[float] | None:
        """A real solution of least cost, if it finds one. This proves nothing."""
        found = next(self._answers(costs or self._costs), None)
        return found if isinstance(found, list) else None

    def estimate(self, terms: Terms) -> float | None:
        """About the greatest value of a sum, if it has one. This proves nothing."""
        costs = [0.0] * len(self._costs)
        for column, weight in terms:
            costs[column] = -weight
        point = self.propose(costs)
        return None if point is None else sum(w * point[column] for column, w in terms)

    def _answers(self, costs: Sequence[float]) -> Iterator[list[float] | int | dict[int, float]]:
        """Each solver's solution, reasons, or multiples of rows that seem to exclude any."""
        for solver in self._solvers():
            if costs is not self._solver_costs:
                solver.set_costs(costs)
                self._solver_costs = costs
            if (reasons := self._send_bounds(solver)) is not None:
                yield reasons
            elif (found := solver.solve()) is not None:
                yield found

    def _solvers(self) -> Iterator["Tableau | Simplex"]:
        """HiGHS takes over for good."""
        solver = self._solver
        if solver is None or isinstance(solver, Tableau):
            if self._fits_tableau():
                yield solver or self._start_tableau()
            solver = self._start_highs()
        yield solver

    def _fits_tableau(self) -> bool:
        most_rows = _MOST_ENTRIES // (len(self._costs) + 1)
        sums = (terms for terms in self._stale if len(terms) > 1 or abs(terms[0][1]) > 1)
        new = {_upright(terms) for terms in islice(sums, 2 * most_rows + 1)} - self._row_of.keys()
        return len(self.rows) + len(new) <= most_rows

    def _start_tableau(self) -> Tableau:
        tableau = Tableau(len(self._costs), self._meter)
        for terms, total in self._equations:
            tableau.add_row(terms, total, total)
        self._solver = tableau
        return tableau

    def _start_highs(self) -> "Simplex":
        from satura.structure.equation.simplex import Simplex

        simplex = Simplex(self._costs, self._equations, self._meter)
        if self._solver is not None:  # all that the tableau was told is to be told again
            del self.rows[len(self._equations) :]
            self._row_of = {terms: row for row, terms in enumerate(self.rows)}
            self._stale.update(self._bounds)
        self._solver, self._solver_costs = simplex, self._costs
        return simplex

    def _confirm(self, ray: dict[int, float]) -> int | None:
        smallest = min(map(abs, ray.values()), default=1)
        scaled = [multiplier / smallest for multiplier in ray.values()]
        for denominator in _DENOMINATORS:
            multipliers = dict(zip(ray, _as_integers(scaled, denominator), strict=False))
            if (reasons := self.refutes(multipliers)) is not None:
                return reasons
        return None

    def _send_bounds(self, solver: "Tableau | Simplex") -> int | None:
        """Gives the reasons instead, if two bounds on one sum contradict each other."""
        columns: dict[int, tuple[float, float]] = {}
        try:
            for stale in list(self._stale):
                terms = _upright(stale)
                above, below = self._bounds.get(terms), self._bounds.get(opposite(terms))
                if above is not None and below is not None and above.value < -below.value:
                    self.refutation = [(terms, 1), (opposite(terms), 1)]
                    return above.reasons | below.reasons
                self._stale.remove(stale)
                low = -math.inf if below is None else float(-below.value)
                high = math.inf if above is None else float(above.value)
                if len(terms) == 1 and terms[0][1] == 1:
                    columns[terms[0][0]] = low, high
                elif terms in self._row_of:
                    solver.bound_row(self._row_of[terms], low, high)
                elif above is not None or below is not None:
                    self._add_row(solver, terms, low, high)
        finally:
            if columns:
                solver.bound_columns(columns)
        return None

    def _add_row(self, solver: "Tableau | Simplex", terms: Terms, low: float, high: float) -> None:
        """One that HiGHS cannot take is left out, which only allows more solutions."""
        self._meter.budget.check()
        is_small = max(abs(weight) for _, weight in terms) <= _LARGEST_COEFFICIENT
        if is_small and solver.add_row(terms, low, high):
            self._row_of[terms] = len(self.rows)
            self.rows.append(terms)

    def refutes(self, multipliers: dict[int, int]) -> int | None:
        """Farkas's lemma, in integers: the bounds add up to `0 <= a negative number`.

        The rows are taken as often as their multipliers say, and the bounds of the columns cancel
        what is left. Gives the reasons of all those bounds, or None if that proves nothing.
        """
        left: Counter[int] = Counter()
        used = []
        for row, multiplier in multipliers.items():
            terms = self.rows[row]
            for column, weight in terms:
                left[column] += multiplier * weight
            used.append((terms if multiplier > 0 else opposite(terms), abs(multiplier)))
        used += [(((column, -1 if rest > 0 else 1),), abs(rest)) for column, rest in left.items()]
        self.refutation = used
        total = reasons = 0
        for terms, times in used:
            if times:
                if (bound := self._bounds.get(terms)) is None:
                    return None
                total += times * bound.value
                reasons |= bound.reasons
        return reasons if total < 0 else None


def _upright(terms: Terms) -> Terms:
    """The sum or its opposite, whichever has a positive first weight."""
    return terms if terms[0][1] > 0 else opposite(terms)


def _as_integers(numbers: list[float], denominator: int) -> list[int]:
    """In about the same proportions; or none, if those are not simple."""
    if denominator == 1:
        return list(map(round, numbers))
    near = {number: Fraction(number).limit_denominator(denominator) for number in set(numbers)}
    scale = math.lcm(*[fraction.denominator for fraction in near.values()])
    if scale.bit_length() > _MOST_SCALE_BITS:
        return []
    return [int(near[number] * scale) for number in numbers]
