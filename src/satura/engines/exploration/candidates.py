"""The orders that `--order auto` tries: good and different ones first."""

from collections.abc import Iterator

from satura.kernel.core.meter import Meter
from satura.kernel.dd.layers import Layers
from satura.ordering.heuristics import OrderFactory
from satura.ordering.order import Levels, Order
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.mdd.reordering import Reordering
from satura.statespace.mdd.scaled_down import scaled_down_orders

_MOST_SEEDS = 4
_ANNEALED = ("anneal-clusters", "invariants", "anneal-front", "anneal-widths")
_SWEPT = ("tovchigrechko", "sloan", "noack", "topological", "cuthill-mckee", "file")


class Candidates:
    def __init__(self, factory: OrderFactory, grouping: str) -> None:
        self._factory = factory
        self._grouping = grouping
        self._leader: MddExploration | None = None
        self._sifted_at = 0  # the work of the last leader that was sifted
        self._seen: set[tuple[Levels, bool]] = set()
        self._orders = self._all()
        self.favourite: Order | None = None  # the best on the scaled-down net

    def next(self, leader: MddExploration | None) -> Order | None:
        self._leader = leader
        try:
            order = next((order for order in self._orders if _key(order) not in self._seen), None)
        finally:
            self._leader = None  # or it could not be freed when it loses
        if order is not None:
            self._seen.add(_key(order))
        return order

    def _all(self) -> Iterator[Order]:
        factory = self._factory
        natural = factory.natural_grouping(self._grouping)
        if natural == "colours":
            yield factory.order("colours", natural)
            if self._grouping == "auto":
                yield factory.order("force", "places")
        yield factory.order("force", natural)
        yield from self._scaled_down()
        groupings = self._groupings()
        for seed in range(_MOST_SEEDS):
            for number, order in enumerate(self._static(groupings, seed)):
                yield order
                if number % 2:
                    yield from self._from_leader()
                if (seed, number) == (0, 1) and self._leader and not self.favourite:
                    yield self._leader.encoding.order.dynamic()

    def _groupings(self) -> list[str]:
        """Those that differ, the likeliest first."""
        factory = self._factory
        if self._grouping != "auto":
            return [self._grouping]
        distinct = {factory.groups("places"): "places"}
        for grouping in ("components", "invariants"):
            if len(distinct) == 1:
                distinct.setdefault(factory.groups(grouping), grouping)
        if factory.natural_grouping("auto") == "colours":
            distinct.setdefault(factory.groups("colours"), "colours")
        return list(distinct.values())[::-1]

    def _static(self, groupings: list[str], seed: int) -> Iterator[Order]:
        factory, likeliest = self._factory, groupings[0]
        yield factory.order(_ANNEALED[0], likeliest, seed)
        yield factory.order(_ANNEALED[1], likeliest, seed)
        for grouping in groupings[1:]:
            yield factory.order(_ANNEALED[seed % 2], grouping, seed)
        for heuristic in _ANNEALED[2:]:
            yield factory.order(heuristic, likeliest, seed)
        if seed == 0:
            swept = [factory.order(heuristic, likeliest) for heuristic in _SWEPT]
            swept.sort(key=lambda order: factory.metrics(order).shared_spans)
            yield from swept[:2]
            yield factory.order("sloan", likeliest)

    def _scaled_down(self) -> Iterator[Order]:
        factory, is_free = self._factory, self._grouping == "auto"
        grouping = "places" if is_free else self._grouping
        orders = scaled_down_orders(
            factory, lambda heuristic: factory.order(heuristic, grouping), merge=is_free
        )
        self.favourite = next(iter(orders), None)
        yield from orders

    def _from_leader(self) -> Iterator[Order]:
        """No metric tells well which end should be the top, and none knows the diagram itself."""
        if self._leader is not None:
            yield self._leader.encoding.order.reversed()
        if self._leader is not None and self._leader.meter.work > 1.5 * self._sifted_at:
            yield self._sifted(self._leader)

    def _sifted(self, leader: MddExploration) -> Order:
        order, self._sifted_at = leader.encoding.order, leader.meter.work
        reordering = Reordering(
            Layers(leader.found_so_far()), order.levels, Meter(leader.meter.budget)
        )
        reordering.weigh(self._factory.graph_of(order))
        reordering.sift(leader.meter.work // 2)
        return Order(f"{order.name}, sifted", reordering.levels)


def _key(order: Order) -> tuple[Levels, bool]:
    return order.levels, order.is_dynamic
