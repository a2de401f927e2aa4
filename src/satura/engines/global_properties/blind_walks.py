"""Walks with no target, which serve all the parts of a property at once."""

from collections.abc import Iterator
from itertools import count, cycle

from satura.engines.protocol import Assignment
from satura.engines.search.space import guided_walk
from satura.kernel.core.meter import Meter
from satura.kernel.search.condition import Condition, Kind
from satura.kernel.search.target import Target
from satura.kernel.search.trail import Trail
from satura.runtime import tuning
from satura.statespace.simulator import make_stepper

# Each style, with the unit of its runs' lengths; 0 is one endless run.
_STYLES = (("rare", 0), ("uniform", 0), ("biased", 0), ("rare", 64), ("newest", 0), ("biased", 64))


class BlindWalks:
    """Walks in each of the styles that need no target. They stop at a dead state, if asked to."""

    def __init__(self, assignment: Assignment, *, stops_if_dead: bool) -> None:
        self.stepper = make_stepper(assignment.model, Meter(assignment.budget))
        self.trail = Trail(self.stepper)
        targets = [Target(self.stepper, [Condition(Kind.DEAD)])] if stops_if_dead else []
        self.walk = guided_walk(self.trail, targets, assignment.seed, assignment.budget)
        tuned, arcs = tuning.TUNING, assignment.problem.analysis.arc_count
        self._work = tuned.coverage_round + tuned.coverage_per_arc * arcs

    def rounds(self) -> Iterator[bool]:
        """After each, says whether the trail ends in a dead state. They grow slowly."""
        for number, (style, unit) in zip(count(), cycle(_STYLES)):
            self.walk.begin(style, unit=unit)
            yield bool(self.walk.run(self._work * (1 + number // len(_STYLES))))
