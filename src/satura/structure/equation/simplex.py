"""A linear program in floating point, on HiGHS's simplex method. Its answers prove nothing."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, chain

import highspy
import numpy as np

from satura.kernel.core.meter import Meter
from satura.model.syntax import Terms

_ITERATIONS = 500  # between polls of the budget
_MOST_POLLS = 400
_WORK_PER_LINE = 20  # for each row and column, in a solve; a tenth of it in an iteration
_NOISE = 1e-9  # a smaller multiplier, as against the largest, is taken for zero


class Simplex:
    """The columns start with a lower bound of 0, and the first rows are the equations."""

    def __init__(
        self, costs: Sequence[float], equations: Sequence[tuple[Terms, int]], meter: Meter
    ) -> None:
        self._meter = meter
        self._columns = count = len(costs)
        self._highs = highs = highspy.Highs()  # type: ignore[no-untyped-call]
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("presolve", "off")  # it would lose the certificate and the basis
        highs.setOptionValue("threads", 1)
        highs.setOptionValue("simplex_iteration_limit", _ITERATIONS)
        highs.addVars(count, np.zeros(count), np.full(count, math.inf))
        self.set_costs(costs)
        if equations:
            self._add_equations(*zip(*equations, strict=True))

    def _add_equations(self, rows: Sequence[Terms], totals: Sequence[int]) -> None:
        """Their first columns are the first basis."""
        entries = chain.from_iterable(chain.from_iterable(rows))
        matrix = np.fromiter(entries, np.int64).reshape(-1, 2)
        columns, weights = matrix[:, 0].astype(np.int32), matrix[:, 1].astype(float)
        starts = np.fromiter(accumulate(map(len, rows[:-1]), initial=0), np.int32)
        sides = np.array(totals, dtype=float)
        self._highs.addRows(len(sides), sides, sides, len(columns), starts, columns, weights)
        assert self._highs.getNumRow() == len(rows)
        statuses = [highspy.HighsBasisStatus.kLower] * self._columns
        for terms in rows:
            statuses[terms[0][0]] = highspy.HighsBasisStatus.kBasic
        basis = highspy.HighsBasis()
        basis.col_status = statuses
        basis.row_status = [highspy.HighsBasisStatus.kLower] * len(rows)
        basis.alien = False
        self._highs.setBasis(basis)

    def add_row(self, terms: Terms, low: float, high: float) -> bool:
        """Whether HiGHS took it."""
        before = self._highs.getNumRow()
        columns, weights = zip(*terms, strict=True)
        indexes, values = np.array(columns, dtype=np.int32), np.array(weights, dtype=float)
        self._highs.addRow(low, high, len(terms), indexes, values)
        return self._highs.getNumRow() > before

    def bound_row(self, row: int, low: float, high: float) -> None:
        self._highs.changeRowBounds(row, low, high)

    def bound_columns(self, ranges: Mapping[int, tuple[float, float]]) -> None:
        lows, highs = np.array(list(ranges.values())).T.copy()
        indexes = np.array(list(ranges), dtype=np.int32)
        self._highs.changeColsBounds(len(ranges), indexes, lows, highs)

    def set_costs(self, costs: Sequence[float]) -> None:
        indexes = np.arange(len(costs), dtype=np.int32)
        self._highs.changeColsCost(len(costs), indexes, np.array(costs, dtype=float))

    def solve(self) -> list[float] | dict[int, float] | None:
        """A solution of least cost, or multiples of rows that exclude any; or None, if neither."""
        lines = self._columns + self._highs.getNumRow() + 200
        for _ in range(_MOST_POLLS):
            self._highs.run()
            iterations = max(self._highs.getInfo().simplex_iteration_count, 0)
            self._meter.spend(_WORK_PER_LINE * lines * (10 + iterations) // 10)
            self._meter.budget.check()
            status = self._highs.getModelStatus()
            if status == highspy.HighsModelStatus.kOptimal:
                return list(self._highs.getSolution().col_value)
            if status == highspy.HighsModelStatus.kInfeasible:
                return self._dual_ray()
            if status != highspy.HighsModelStatus.kIterationLimit:
                break
        self._highs.clearSolver()
        return None

    def _dual_ray(self) -> dict[int, float] | None:
        _, found, ray = self._highs.getDualRay()  # type: ignore[attr-defined]
        sizes = np.abs(ray)
        if not (found and len(sizes) and 0 < sizes.max() < math.inf):
            return None
        rows = np.flatnonzero(sizes > _NOISE * sizes.max())
        return dict(zip(rows.tolist(), (-ray[rows]).tolist(), strict=True))
