"""Chooses orders for a net with many tokens by trying them on a copy with few.

There a bad order costs milliseconds, and the finished diagram can be sifted. Only the order is
taken from the small net, so nothing about it needs to be true of the large one.
"""

import math
from collections.abc import Callable
from dataclasses import replace

from satura.kernel.core.meter import Meter
from satura.model.system import Model
from satura.ordering.grouping import merge_determined
from satura.ordering.heuristics import OrderFactory
from satura.ordering.order import Levels, Order
from satura.runtime.errors import OutOfWorkError, TokenOverflowError
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.mdd.reordering import Reordering
from satura.statespace.mdd.space import MddSpace

_HEURISTICS = ("invariants", "anneal-clusters", "anneal-widths", "force", "tovchigrechko")
_LOADS = (4, 8, 16)  # how many firings' worth of tokens the fullest place holds, in each round
_MOST_WORK = 1_500_000  # for one try
_ENOUGH_WORK = 100_000  # a round whose best try takes this much tells the orders apart
_MOST_FACTORS = 1000  # a larger net is hard even with few tokens
_FINALISTS = 4


def scaled_down_orders(
    factory: OrderFactory, order_by: Callable[[str], Order], *, merge: bool = False
) -> list[Order]:
    """The best orders, the very best first; none if the net has few tokens or is too hard anyway.

    `order_by` gives a heuristic's order. With `merge`, levels may join those that determine them.
    """
    model = factory.model
    if model.kind != "net" or factory.decomposition.size > _MOST_FACTORS:
        return []
    firing = [1] * len(model.variables)  # the most tokens that an event needs in each place
    for factors in factory.decomposition.supports():
        for factor in factors:
            firing[factor.variable] = max(firing[factor.variable], factor.low)
    loads = [value / need for value, need in zip(model.initial_state, firing, strict=True)]
    fullest = max(loads, default=0)
    if fullest < 2 * _LOADS[0]:
        return []

    orders = list(map(order_by, _HEURISTICS))
    ranked: list[Order] = []
    for load in (load for load in _LOADS if 2 * load <= fullest):
        variables = (
            replace(v, initial=min(v.initial, need * max(2, math.ceil(own * load / fullest))))
            for v, need, own in zip(model.variables, firing, loads, strict=True)
        )
        trials = _Trials(factory, replace(model, variables=tuple(variables)))
        for order in ranked or orders:
            trials.try_variants(order)
        ranked = trials.ranking()[:_FINALISTS] or ranked
        if trials.least_work > _ENOUGH_WORK:
            break
    if merge and trials.ranking():
        for order in ranked:
            merged = merge_determined(order.levels, factory.flows + factory.semiflows)
            trials.run(Order(f"{order.name}, merged", merged))
        return trials.ranking()[:_FINALISTS]
    return ranked


class _Trials:
    def __init__(self, factory: OrderFactory, model: Model) -> None:
        self.least_work = _MOST_WORK // 2
        self._factory = factory
        self._model = model
        self._tried: set[Levels] = set()
        self._work: dict[Order, int] = {}

    def try_variants(self, order: Order) -> None:
        for start in (order, order.reversed()):
            if space := self.run(start):
                sifted = self._sifted(start, space)
                self.run(sifted)
                self.run(sifted.reversed())

    def ranking(self) -> list[Order]:
        return sorted(self._work, key=self._work.__getitem__)

    def run(self, order: Order) -> MddSpace | None:
        """Note the order's work; unless it is far from the best."""
        if order.levels in self._tried:
            return None
        self._tried.add(order.levels)
        budget = self._factory.meter.budget
        exploration = MddExploration(self._model, self._factory.decomposition, budget, order)
        exploration.meter.allow(min(4 * self.least_work, _MOST_WORK))
        try:
            space = exploration.run()
        except (OutOfWorkError, TokenOverflowError):
            return None
        work = self._work[order] = exploration.meter.work
        self.least_work = min(self.least_work, work)
        exploration.meter.allow(None)
        return space

    def _sifted(self, order: Order, space: MddSpace) -> Order:
        reordering = Reordering(space.layers, order.levels, Meter(self._factory.meter.budget))
        reordering.sift(2 * self._work[order])
        return Order(f"{order.name.partition(',')[0]}, rehearsed", reordering.levels)
