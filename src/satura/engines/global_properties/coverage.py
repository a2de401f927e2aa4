"""Settles most parts of a very wide property by the transitions that a few walks fire."""

from collections import Counter

from satura.engines.global_properties.parts import (
    conjuncts,
    is_global,
    live_events,
    quasi_live_events,
    stable_sum,
)
from satura.engines.protocol import WALK, Answer, Assignment, Engine, Goal, Problem
from satura.logic.constructors import conjunction, disjunction
from satura.model.syntax import And, Formula, Or, Terms, Truth
from satura.model.system import Model
from satura.runtime import tuning
from satura.runtime.errors import TokenOverflowError

_FRUITLESS_ROUNDS = 3  # in a row, after which the other engines take the rest one by one
_FRUITFUL = 0.02  # of the transitions that are left
_MOST_ROUNDS = 40


class CoverageWalkEngine(Engine):
    """It restates the property as the parts that are left, before any engine has to read it."""

    name = WALK

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        query = goal.query
        if not isinstance(query, And | Or) or len(query.operands) < tuning.TUNING.wide_property:
            return False
        return is_global(query) and problem.model.kind == "net" and not problem.fairness

    def run(self, assignment: Assignment) -> None:
        # One dead state refutes liveness, so there is no use in walking on.
        is_liveness = all(live_events(conjuncts(goal.query)[0]) for goal in assignment.open_goals)
        fired = _fired_events(assignment, stops_if_dead=is_liveness)
        for goal in assignment.open_goals:
            assert isinstance(goal.query, And | Or)
            rest = _rest(goal.query, fired, assignment.model)
            if isinstance(rest, Truth):
                assignment.answer(goal, Answer(verdict=rest.value))
            else:
                goal.query = rest
                groups = (live_events(part) or () for part in conjuncts(rest))
                goal.holds_if_reversible = not any(map(fired.isdisjoint, groups))


def _fired_events(assignment: Assignment, *, stops_if_dead: bool) -> set[int]:
    from satura.engines.global_properties.blind_walks import BlindWalks

    net = assignment.model
    walks = BlindWalks(assignment, stops_if_dead=stops_if_dead)
    left, fruitless = len(net.events), 0
    try:
        for _, is_dead in zip(range(_MOST_ROUNDS), walks.rounds(), strict=False):
            before, left = left, len(net.events) - len(walks.walk.fired_events())
            fruitless = 0 if before - left > _FRUITFUL * before else fruitless + 1
            if is_dead or not left or fruitless == _FRUITLESS_ROUNDS:
                break
    except TokenOverflowError:
        pass
    return set(walks.walk.fired_events())


def _rest(query: And | Or, fired: set[int], net: Model) -> Formula:
    """With the same verdict. The transitions that never fired go first: they may be dead."""
    if isinstance(query, And):
        left = (p for p in query.operands if fired.isdisjoint(quasi_live_events(p) or ()))
        return conjunction(sorted(left, key=lambda p: not fired.isdisjoint(live_events(p) or ())))
    changes: list[dict[int, int]] = [{} for _ in net.variables]
    for event in fired:
        if not any(factor.resets for factor in net.factors[event]):
            for place, _, _, _, amount in net.factors[event]:
                changes[place][event] = amount
    return disjunction(p for p in query.operands if not _changes(stable_sum(p) or (), changes))


def _changes(terms: Terms, changes: list[dict[int, int]]) -> bool:
    total: Counter[int] = Counter()
    for place, weight in terms:
        for event, amount in changes[place].items():
            total[event] += weight * amount
    return any(total.values())
