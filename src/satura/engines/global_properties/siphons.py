"""Refutes liveness by walking to a marking that leaves a siphon empty: its outputs stay dead."""

from array import array
from bisect import bisect_left
from contextlib import suppress
from typing import TYPE_CHECKING

from satura.engines.global_properties.parts import conjuncts, live_events
from satura.engines.protocol import WALK, Answer, Assignment, Engine, Goal, Problem
from satura.model.trace import Trace
from satura.runtime.errors import TokenOverflowError
from satura.structure.dead_events import firable_events

if TYPE_CHECKING:
    from satura.engines.global_properties.blind_walks import BlindWalks

_ROUNDS = 48
_LONGEST_TRACE = 100_000


class SiphonWalkEngine(Engine):
    name = WALK

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return problem.model.kind == "net" and not problem.fairness and bool(_live_groups(goal))

    def run(self, assignment: Assignment) -> None:
        from satura.engines.global_properties.blind_walks import BlindWalks

        net = assignment.model
        groups = {goal: _live_groups(goal) for goal in assignment.open_goals}
        walks = BlindWalks(assignment, stops_if_dead=True)
        with suppress(TokenOverflowError):
            for _ in zip(range(_ROUNDS), walks.rounds(), strict=False):
                firable = set(firable_events(net, walks.stepper.state(), assignment.budget))
                path = walks.trail.path()
                for goal in assignment.open_goals:
                    if dead := next(filter(firable.isdisjoint, groups[goal]), None):
                        _refute(goal, dead, path, walks, assignment)
                if not assignment.open_goals:
                    return


def _live_groups(goal: Goal) -> list[tuple[int, ...]]:
    """The property needs one event of each to stay possible."""
    return list(filter(None, map(live_events, conjuncts(goal.written))))


def _refute(
    goal: Goal,
    dead: tuple[int, ...],
    path: "array[int]",
    walks: "BlindWalks",
    assignment: Assignment,
) -> None:
    """The trace ends at the first marking of the path at which the events are seen to be dead."""
    net = assignment.model

    def is_dead_after(steps: int) -> bool:
        walks.trail.follow(path[: 2 * steps])
        return set(firable_events(net, walks.stepper.state(), assignment.budget)).isdisjoint(dead)

    answer = Answer(verdict=False)
    if assignment.problem.traces:
        steps = bisect_left(range(len(path) // 2), True, key=is_dead_after)
        if steps <= _LONGEST_TRACE:
            trace = Trace(tuple(net.events[event].id for event in path[: 2 * steps : 2]))
            answer = answer._replace(trace=trace, is_rough=steps > 0, is_whole=True)
    assignment.answer(goal, answer)
