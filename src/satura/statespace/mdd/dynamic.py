"""Dynamic reordering: pauses saturation, moves the levels, and goes on from the states found.

Vörös proposed it in "Optimizing saturation based model checking". Sifting moves one level at a
time, and cannot undo an order that is wrong as a whole. So each pause also tries to carry the
diagram over to the order of a static heuristic.
"""

import itertools
from contextlib import suppress
from dataclasses import replace

from satura.kernel.dd.forest import Diagram
from satura.kernel.dd.layers import Layers
from satura.ordering.heuristics import HEURISTICS, OrderFactory
from satura.ordering.hypergraph import Hypergraph
from satura.ordering.metrics import measure
from satura.ordering.order import Levels, Order
from satura.runtime import tuning
from satura.runtime.caching import cached_property
from satura.statespace.mdd.encoding import MddEncoding
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.mdd.reordering import Reordering
from satura.statespace.mdd.scaled_down import scaled_down_orders
from satura.statespace.mdd.space import MddSpace

_NEVER = 2**63 - 1
_FIRST_HEURISTIC = "force"
_LATER_HEURISTICS = ("anneal-clusters", "invariants", "anneal-front", "anneal-widths")


class _Reordered(Exception):
    """Ends the saturation under the old order."""

    def __init__(self, encoding: MddEncoding, found: Diagram) -> None:
        self.encoding, self.found = encoding, found


class DynamicExploration(MddExploration):
    def __init__(
        self,
        factory: OrderFactory,
        order: Order,
        *,
        strategy: str = "saturation",
        until: str = "constrained",
        scale_down: bool = False,
    ) -> None:
        model, budget = factory.model, factory.meter.budget
        super().__init__(
            model, factory.decomposition, budget, order, strategy=strategy, until=until
        )
        self.reordering_work = 0
        self._factory = factory
        self._may_scale_down = scale_down
        self._untouched: int | None = None  # levels that it had not reached at the last pause
        self._is_first = not order.name.startswith(_FIRST_HEURISTIC)
        self._later = ((name, seed) for seed in itertools.count() for name in _LATER_HEURISTICS)
        self._interval = tuning.TUNING.first_pause + tuning.TUNING.first_pause_per_level * len(
            order.levels
        )

    def run(self) -> MddSpace:
        while True:
            try:
                return super().run()
            except _Reordered as reordered:
                self._adopt(reordered.encoding, reordered.found)

    def _close(self, states: Diagram) -> Diagram:
        firing, _ = self.encoding.firing, self._relations  # their work is not saturation's
        firing.on_pause, firing.pause_at = self._pause, self.meter.work + self._interval
        try:
            return super()._close(states)
        finally:
            self._interval = max(firing.pause_at - self.meter.work, 0)
            firing.on_pause, firing.pause_at = None, _NEVER

    def _sweep(self, states: Diagram) -> Diagram:
        if self.meter.work >= self.encoding.firing.pause_at:
            self._pause()
        return super()._sweep(states)

    def _pause(self) -> None:
        tuned, meter, firing = tuning.TUNING, self.meter, self.encoding.firing
        start, reordered = meter.work, None
        explored = start - self.reordering_work
        firing.pause_at = start
        if self._may_scale_down:
            self._try_scaled_down()
        if self._may_be_nearly_done():
            firing.pause_at = start + explored
            return
        with suppress(MemoryError):
            reordered = self._reorder(int(tuned.reordering_share * explored))
        self.reordering_work += meter.work - start
        # It waits until the exploration has caught up with it, and longer after a failure.
        owed = self.reordering_work * (
            tuned.reordering_debt if reordered else tuned.failed_reordering_debt
        )
        firing.pause_at = meter.work + max(explored, int(owed) - explored)
        if reordered is not None:
            self._untouched = 0
            raise reordered

    def _may_be_nearly_done(self) -> bool:
        """Whether this is the first pause, or it has climbed more levels since than it has left."""
        before, self._untouched = self._untouched, self.encoding.firing.untouched_levels()
        return before is None or 0 < 2 * self._untouched < before

    def _try_scaled_down(self) -> None:
        """Start over in the order that is best with fewer tokens, if the net has many."""
        self._may_scale_down = False
        orders = scaled_down_orders(self._factory, lambda name: Order(name, self._levels_by(name)))
        if orders:
            encoding = self._encoding_for(orders[0].levels)
            self.encoding.firing.pause_at = self.meter.work + tuning.TUNING.scaled_down_pause
            raise _Reordered(encoding, self._initial_states(encoding))

    def _reorder(self, work: int) -> _Reordered | None:
        tuned, layers, start = tuning.TUNING, Layers(self.found_so_far()), self.meter.work
        proposal, levels = self._proposal(), self.encoding.order.levels
        best = self._copy(layers)
        worthwhile = tuned.reordering_gain * best.sifter.cost
        has_arrived = best.arrange(proposal, work + 2 * (self.meter.work - start))
        if not has_arrived and self._spans(proposal) < tuned.restart_gain * self._spans(levels):
            encoding = self._encoding_for(proposal)
            return _Reordered(encoding, self._initial_states(encoding))
        if best.sifter.cost >= worthwhile:
            best = self._copy(layers)
        best.sift(work)
        if best.sifter.cost >= worthwhile:
            return None
        encoding = self._encoding_for(best.levels)
        return _Reordered(encoding, best.sifter.export(encoding.forest))

    def _proposal(self) -> Levels:
        name, seed = (_FIRST_HEURISTIC, 0) if self._is_first else next(self._later)
        self._is_first = False
        return self._levels_by(name, seed)

    def _levels_by(self, heuristic: str, seed: int = 0) -> Levels:
        return self._graph.levels(HEURISTICS[heuristic](self._factory, self._graph, seed))

    def _copy(self, layers: Layers) -> Reordering:
        reordering = Reordering(layers, self.encoding.order.levels, self.meter)
        reordering.weigh(self._graph)
        return reordering

    def _spans(self, levels: Levels) -> int:
        graph = self._graph
        return measure(graph, [graph.vertex_of[level[0]] for level in levels]).shared_spans

    def _encoding_for(self, levels: Levels) -> MddEncoding:
        old = self.encoding
        order = replace(old.order, levels=levels)
        return MddEncoding(old.model, old.decomposition, order, self.meter)

    @cached_property
    def _graph(self) -> Hypergraph:
        encoding = self.encoding
        return Hypergraph(encoding.decomposition, tuple(sorted(encoding.order.levels)), self.meter)


def mdd_exploration(
    factory: OrderFactory,
    order: Order,
    *,
    strategy: str,
    until: str = "constrained",
    scale_down: bool = True,
) -> MddExploration:
    """`scale_down` lets a dynamic order try others on a net with fewer tokens."""
    if order.is_dynamic:
        return DynamicExploration(
            factory, order, strategy=strategy, until=until, scale_down=scale_down
        )
    model, decomposition, budget = factory.model, factory.decomposition, factory.meter.budget
    return MddExploration(model, decomposition, budget, order, strategy=strategy, until=until)
