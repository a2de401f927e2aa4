"""Variable reordering of a built MDD, by Rudell's sifting."""

from satura.kernel.core.meter import Meter
from satura.kernel.dd.layers import Layers
from satura.kernel.dd.sifting import Sifter
from satura.ordering.hypergraph import Hypergraph
from satura.ordering.order import Levels

_REACH = 60  # levels
_WORTHWHILE_PASS = 0.95  # another pass follows one that left less than this share of the size
_MOST_SWELLING = 4  # of the size, on the way to a given order
_PATIENCE = 3


class Reordering:
    """A copy of a diagram whose levels can move."""

    def __init__(self, layers: Layers, levels: Levels, meter: Meter) -> None:
        self.sifter = Sifter(layers, meter)
        self._meter = meter
        self._bottom_up = list(levels[::-1])

    @property
    def levels(self) -> Levels:
        return tuple(self._bottom_up[::-1])

    def weigh(self, graph: Hypergraph) -> None:
        """Let each level cost more for each event that spans it. Call it before any level moves."""
        level_of = {graph.vertex_of[group[0]]: k for k, group in enumerate(self._bottom_up, 1)}
        self.sifter.weigh([[level_of[vertex] for vertex in edge] for edge in graph.edges])

    def arrange(self, levels: Levels, work: int) -> bool:
        """Move towards that order. False if it stops because of the work, or of the size.

        It may take more than `work` while that has lowered the cost.
        """
        sifter, start = self.sifter, self._meter.work
        first_cost, largest = sifter.cost, _MOST_SWELLING * sifter.size
        for target, group in enumerate(reversed(levels), 1):
            allowed = work * (_PATIENCE if sifter.cost < first_cost else 1)
            if self._meter.work > start + allowed:
                return False
            level = self._bottom_up.index(group, target - 1) + 1
            self._meter.spend(100 + level - target)
            reached = sifter.move(level, target, largest)
            self._bottom_up.insert(reached - 1, self._bottom_up.pop(level - 1))
            if reached != target:
                return False
        return True

    def sift(self, work: int) -> None:
        """Move each level to its best place, the largest first, until about `work` is spent."""
        end = self._meter.work + work
        while True:
            before = self.sifter.cost
            sizes = {group: self.sifter.size_at(k) for k, group in enumerate(self._bottom_up, 1)}
            for group in sorted(sizes, key=sizes.__getitem__, reverse=True):
                level = self._bottom_up.index(group) + 1
                self._meter.spend(100 + 4 * level)
                target = self.sifter.sift(level, _REACH)
                self._bottom_up.insert(target - 1, self._bottom_up.pop(level - 1))
                if self._meter.work >= end:
                    return
            if self.sifter.cost >= _WORTHWHILE_PASS * before:
                return
