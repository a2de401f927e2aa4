"""Unbounded sums, found along random branches of the coverability tree (Karp and Miller, 1969)."""

import math
from typing import TYPE_CHECKING

from satura.engines.bounds.narrowing import COVERABILITY, BoundsEngine, narrow, terms_of
from satura.engines.protocol import Assignment, Goal, Problem
from satura.kernel.core.meter import Meter
from satura.model.expressions import MAX_VALUE
from satura.model.system import Model
from satura.runtime import tuning

if TYPE_CHECKING:
    from collections.abc import Sequence

# The stepper holds omega as a large number. No branch is long enough to confuse it with another.
_OMEGA = 1 << 60
_LARGEST_NUMBER = 1 << 40  # of tokens at first, or on an arc
_DEEPEST = 400
_MOST_VALUES = 2_000_000  # in the markings of one branch
_SAMPLE = 3  # of the enabled transitions; the least fired of them goes next


class CoverabilityEngine(BoundsEngine):
    """For any n, a node stands for a reachable marking with over n tokens wherever it has omega."""

    name = COVERABILITY

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return super().accepts(goal, problem) and problem.analysis.is_ordinary

    def run(self, assignment: Assignment) -> None:
        net = assignment.model
        if not (_has_open_end(assignment) and _is_monotone(net)):
            return
        import random

        import numpy as np

        from satura.statespace.simulator import make_stepper

        assignment.weight_factor = min(
            1, tuning.TUNING.coverability_places / (len(net.variables) + 1)
        )
        stepper, rng = make_stepper(net, Meter(assignment.budget)), random.Random(assignment.seed)
        deepest = max(min(_DEEPEST, _MOST_VALUES // (len(net.variables) + 1)), 2)
        branch = np.zeros((deepest, len(net.variables)), dtype=np.int64)
        branch[0], depth, fired = net.initial_state, 0, [0] * len(net.events)
        while _has_open_end(assignment):
            depth = rng.choice((0, rng.randint(0, depth)))
            stepper.load(branch[depth].tolist())
            while depth + 1 < deepest and (enabled := stepper.enabled_events()):
                assignment.budget.check()
                event = min(rng.choices(enabled, k=_SAMPLE), key=fired.__getitem__)
                fired[event] += 1
                depth += 1
                marking, ancestors = branch[depth], branch[:depth]
                marking[:] = ancestors[-1]
                for place, _, after in stepper.fire(event):
                    marking[place] = _OMEGA if marking[place] == _OMEGA else after
                covered = ancestors[(ancestors <= marking).all(axis=1)]
                if (growing := (covered < marking).any(axis=0) & (marking < _OMEGA)).any():
                    marking[growing] = _OMEGA
                    stepper.load(values := marking.tolist())
                    _note(values, assignment)
            _note(branch[rng.randint(0, depth)].tolist(), assignment)


def _has_open_end(assignment: Assignment) -> bool:
    return any(goal.interval.upper == math.inf for goal in assignment.open_goals)


def _is_monotone(net: Model) -> bool:
    """Whether more tokens disable nothing, and outlast any step; and its numbers are small."""
    return (
        not net.has_priorities
        and max(net.initial_state, default=0) < _LARGEST_NUMBER
        and all(
            high == MAX_VALUE and not resets and max(low, abs(amount)) < _LARGEST_NUMBER
            for factors in net.factors
            for _, low, high, resets, amount in factors
        )
    )


def _note(marking: "Sequence[int]", assignment: Assignment) -> None:
    for goal in assignment.open_goals:
        terms = terms_of(goal)
        unbounded = [weight for place, weight in terms if marking[place] == _OMEGA]
        if not unbounded:
            narrow(goal, assignment, lower=sum([weight * marking[p] for p, weight in terms]))
        elif min(unbounded) > 0:
            narrow(goal, assignment, lower=math.inf)
