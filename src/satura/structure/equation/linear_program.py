"""An incremental linear program on HiGHS. Infeasibility needs an exact Farkas proof."""

import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from satura.kernel.core.meter import Meter
from satura.model.syntax import Terms, opposite
from satura.runtime.caching import cached_property

if TYPE_CHECKING:
    from satura.structure.equation.simplex import Simplex

_DENOMINATORS = (1, 1_000, 10_000_000)
_MOST_SCALE_BITS = 512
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
        self._stale: set[Terms] = set()  # sums whose bounds HiGHS has not been told
        self._row_of: dict[Terms, int] = {}
        self.rows: list[Terms] = []  # the first weight of each is positive
        self.refutation: list[tuple[Terms, int]] = []  # the last one's bounds, and their multiples

    @cached_property
    def _simplex(self) -> "Simplex":
        """HiGHS and NumPy take 20 MiB, so they are loaded only when something has to be solved."""
        from satura.structure.equation.simplex import Simplex

        return Simplex(self._costs, self._equations, self._meter)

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
        if (reasons := self._send_bounds()) is not None:
            return reasons
        if isinstance(found := self._simplex.solve(), list):
            return found
        if found is not None:
            for denominator in _DENOMINATORS:
                whole = _as_integers(found.multipliers, denominator)
                multipliers = dict(zip(found.rows, whole, strict=False))
                if (reasons := self.refutes(multipliers)) is not None:
                    return reasons
        raise SolverError

    def estimate(self, terms: Terms) -> float | None:
        """About the greatest value of a sum, if it has one. This proves nothing."""
        costs = [0.0] * len(self._costs)
        for column, weight in terms:
            costs[column] = -weight
        self._simplex.set_costs(costs)
        try:
            point = self.solve()
        except SolverError:
            return None
        finally:
            self._simplex.set_costs(self._costs)
        return None if isinstance(point, int) else sum(w * point[column] for column, w in terms)

    def _send_bounds(self) -> int | None:
        """Gives the reasons instead, if two bounds on one sum contradict each other."""
        simplex = self._simplex  # first, so that no bound is lost if it cannot be loaded
        columns: dict[int, tuple[float, float]] = {}
        try:
            for stale in list(self._stale):
                terms = stale if stale[0][1] > 0 else opposite(stale)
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
                    simplex.bound_row(self._row_of[terms], low, high)
                elif above is not None or below is not None:
                    self._add_row(terms, low, high)
        finally:
            if columns:
                simplex.bound_columns(columns)
        return None

    def _add_row(self, terms: Terms, low: float, high: float) -> None:
        """One that HiGHS cannot take is left out, which only allows more solutions."""
        self._meter.budget.check()
        is_small = max(abs(weight) for _, weight in terms) <= _LARGEST_COEFFICIENT
        if is_small and self._simplex.add_row(terms, low, high):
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


def _as_integers(numbers: list[float], denominator: int) -> list[int]:
    """In about the same proportions; or none, if those are not simple."""
    if denominator == 1:
        return list(map(round, numbers))
    near = {number: Fraction(number).limit_denominator(denominator) for number in set(numbers)}
    scale = math.lcm(*[fraction.denominator for fraction in near.values()])
    if scale.bit_length() > _MOST_SCALE_BITS:
        return []
    return [int(near[number] * scale) for number in numbers]
