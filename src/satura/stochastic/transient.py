"""Expected values after a number of steps or, by uniformisation, after some time."""

import math
from collections.abc import Callable
from functools import cache
from itertools import count

import numpy as np

from satura.model.caching import cached_property
from satura.model.errors import LimitError
from satura.stochastic.chain import (
    EPSILON,
    PRECISION,
    Bounds,
    Chain,
    Mask,
    Matrix,
    Reals,
    best,
    exactly,
    reweighted,
    row_sums,
    slack_of,
    sparse,
    spread,
)
from satura.stochastic.qualitative import reaching

HEADROOM = 1.04  # of the clock's rate over the fastest state's
UNIFORM_SLACKS = 32  # how much the subtraction that gives a state's loop magnifies round-off

_STEPS_PER_LOOK = 16
_LONG_RUN = 1024  # steps, after which it pays to find what the values tend to


class Ticks:
    """How often the clock ticks: a Poisson number with this mean, or just so often."""

    def __init__(self, mean: float, *, is_exact: bool) -> None:
        if not mean < 1e300:
            raise LimitError("the time bound is too long for the model's rates")
        self._mean = mean
        reach = 0 if is_exact else 40 * math.sqrt(mean) + 200  # beyond it lies under 1e-300
        self.first, self.last = max(int(mean - reach), 0), int(mean + reach)

    def chance(self, ticks: int) -> float:
        return float(self._chances[ticks - self.first]) if ticks >= self.first else 0

    def at_least(self, ticks: int) -> float:
        if ticks <= self.first or ticks > self.last:
            return float(ticks <= self.first)
        return float(self._tails[ticks - self.first])

    @cached_property
    def _chances(self) -> Reals:
        """Outwards from the mode, so that nothing overflows."""
        mode = int(self._mean)
        above = np.cumprod(self._mean / np.arange(mode + 1, self.last + 1))
        below = np.cumprod(np.arange(mode, self.first, -1) / self._mean)
        weights = np.concatenate([below[::-1], [1.0], above])
        return weights / math.fsum(weights)

    @cached_property
    def _tails(self) -> Reals:
        return np.cumsum(self._chances[::-1])[::-1]


def uniformised(chain: Chain, states: Mask) -> tuple[Matrix, float]:
    """The rows of these states for one tick of a common clock, and that clock's rate."""
    numbers = np.flatnonzero(states)
    part = chain.matrix[numbers]
    part = reweighted(part, np.where(part.indices == numbers[spread(part.indptr)], 0, part.data))
    exits = row_sums(part)
    rate = HEADROOM * float(exits.max()) or 1.0
    loops = sparse(np.arange(len(numbers)), numbers, 1 - exits / rate, part.shape)
    return part / rate + loops, rate


def evolve(
    chain: Chain,
    moving: Mask,
    values: Reals,
    span: float,
    *,
    maximise: bool,
    wanted: Mask,
    limit: Callable[[], Bounds] | None = None,
) -> Bounds:
    """The expected value, from 0 to 1, of the state after `span`. Only the `moving` ones move.

    The bounds are tight in the `wanted` states. If the values go steadily towards a `limit`,
    a long span is cut short once they are provably there.
    """
    result = exactly(values)
    moving = moving & reaching(chain, moving, values > 0)
    if span == 0 or not moving.any():
        return result
    if chain.is_timed:
        rows, rate = uniformised(chain, moving)
        slack = UNIFORM_SLACKS * slack_of(chain.matrix)
    else:
        rows, rate, slack = chain.matrix[moving[chain.owners]], 1, slack_of(chain.matrix)
    first_row = np.append(0, np.diff(chain.first_row)[moving].cumsum())
    matrix, inflow = rows[:, moving], rows @ np.where(moving, 0, values)
    ticks = Ticks(rate * span, is_exact=not chain.is_timed)
    current, total = values[moving], np.zeros(len(first_row) - 1)
    limit = limit and cache(limit)

    for step in count():
        if chance := ticks.chance(step):
            total += chance * current
        if step % _STEPS_PER_LOOK == 0 or step == ticks.last:
            chain.budget.check()
            rest = ticks.at_least(step + 1)
            found = None
            if limit and _LONG_RUN <= step < ticks.first // 2:
                low, high = limit()
                found = Bounds(np.minimum(current, low[moving]), np.maximum(current, high[moving]))
            elif rest < PRECISION:
                found = Bounds(total, total + rest)
            if found and found.are_tight(wanted[moving]):
                break
        current = matrix @ current
        current += inflow
        current = best(current, first_row, maximise)
    assert found is not None
    weighing = 4 * EPSILON * (ticks.last - ticks.first) if step >= ticks.first else 0
    result.low[moving], result.high[moving] = found.widened((step + 1) * slack + weighing)
    return result


def support(chain: Chain, moving: Mask, positive: Mask, span: float, *, maximise: bool) -> Mask:
    """Where `evolve` is above 0, given where its values are."""
    if chain.is_timed:
        return reaching(chain, moving, positive) if span else positive
    for _ in range(int(span)):
        chain.budget.check()
        before, positive = (
            positive,
            np.where(moving, next_support(chain, positive, maximise), positive),
        )
        if np.array_equal(before, positive):
            break
    return positive


def next_support(chain: Chain, positive: Mask, maximise: bool) -> Mask:
    return best(chain.matrix @ positive.astype(float), chain.first_row, maximise) > 0
