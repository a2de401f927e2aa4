"""Searches the orbits of a net. If that takes long, it tries a larger group or a smaller net."""

import math

from satura.engines.protocol import Answer, Assignment, Goal
from satura.kernel.core.meter import Meter
from satura.kernel.explicit.orbits import OrbitSearch
from satura.model.syntax import Figure, FigureName
from satura.model.system import Model, State
from satura.runtime import tuning
from satura.runtime.budget import Budget
from satura.statespace.simulator import make_stepper
from satura.structure.symmetric_start import symmetric_start
from satura.structure.symmetry import Symmetries, find_symmetries


class _Orbits:
    """A search whose share of the time follows its prospects."""

    def __init__(
        self,
        assignment: Assignment,
        model: Model,
        group: Symmetries,
        shares: dict[int, int] | None = None,
    ) -> None:
        self._assignment = assignment
        self._meter = Meter(assignment.budget)
        self.order = group.order
        self.search = OrbitSearch(make_stepper(model, self._meter), *group, shares)
        self.is_finished = self._are_large = False

    def advance(self, work: float = math.inf) -> bool:
        """Until it is finished, or has done that much in all. False if it should give up."""
        assignment, search, tuned = self._assignment, self.search, tuning.TUNING
        while not self.is_finished and self._meter.work < work:
            self.is_finished = search.advance(tuned.search_turn)
            if not self.is_finished and self._is_unwanted():
                return False
            assignment.budget.status = f"{search.store.count:,} orbits"
            if assignment.problem.options.is_automatic:  # as a second engine, it keeps its share
                assignment.weight_factor = self._weight_factor()
        return True

    def has_found(self, marking: State) -> bool:
        return self.search.store.find(marking) is not None

    def mean_size(self) -> int:
        return self.totals()[0] // max(self.search.expanded, 1)

    def totals(self) -> tuple[int, int]:
        """The markings of the expanded orbits, and their edges."""
        markings = edges = 0
        for stabiliser, weight, steps in self.search.tally():
            self._assignment.budget.check()
            size, rest = divmod(self.order, stabiliser)
            assert not rest, "a stabiliser is no subgroup"
            markings, edges = markings + size * weight, edges + size * steps
        return markings, edges

    def _weight_factor(self) -> float:
        search, tuned = self.search, tuning.TUNING
        if search.expanded >= tuned.symmetry_expanded * search.store.count:
            self._are_large = self._are_large or self.mean_size() >= tuned.large_orbit_size
            if self._are_large:
                return tuned.promising_symmetry_factor
        fall = (1 + self._meter.work / tuned.symmetry_work) ** 2
        return max(tuned.first_symmetry_factor / fall, 1)

    def _is_unwanted(self) -> bool:
        assignment, store = self._assignment, self.search.store
        if not assignment.open_goals or any(map(_is_infinite, assignment.goals)):
            return True
        return _is_in_the_way(store.count * (store.bits_per_state // 8 + 8), assignment.budget)


def count_orbits(assignment: Assignment) -> None:
    model, tuned = assignment.model, tuning.TUNING
    is_automatic = assignment.problem.options.is_automatic
    assignment.weight_factor = tuned.first_symmetry_factor
    if (group := find_symmetries(model, assignment.budget)) is None:
        return
    only_rotates = all(is_cyclic for _, is_cyclic in group.classes)
    if is_automatic and only_rotates and group.order > tuned.most_rotations:
        return
    orbits, starts = _Orbits(assignment, model, group), 0
    if is_automatic and not _passes_trial(orbits):
        return
    if is_automatic and not orbits.is_finished:
        if larger := symmetric_start(model, group, orbits.has_found, assignment.budget):
            model, group, starts = larger
            orbits = _Orbits(assignment, model, group)
        else:
            _count_reduced(assignment, group.order)
    if not orbits.advance():
        return
    (states, edges), search = orbits.totals(), orbits.search
    figures: dict[FigureName, int] = {
        "states": states - bool(starts),
        "edges": edges - starts,
        "deadlock": search.has_deadlock,
        "max_tokens_in_place": search.store.largest_value,
        "max_tokens_per_marking": sum(model.initial_state) + search.largest_gain,
    }
    for goal in assignment.goals:
        assert isinstance(goal.query, Figure)
        assignment.answer(goal, Answer(value=figures[goal.query.name]))


def _passes_trial(orbits: _Orbits) -> bool:
    tuned = tuning.TUNING
    if not orbits.advance(tuned.symmetry_trial):
        return False
    is_worthwhile = orbits.is_finished or orbits.mean_size() >= tuned.least_orbit_size
    return is_worthwhile and orbits.advance(tuned.symmetry_patience)


def _count_reduced(assignment: Assignment, order: int) -> None:
    """Only the states, and only if reducing merges places and keeps as many symmetries."""
    from satura.structure.counting.rules import shrink
    from satura.structure.reduction.net import MutableNet

    problem, budget = assignment.problem, assignment.budget
    goals = [goal for goal in assignment.open_goals if goal.query == Figure("states")]
    if not goals or not problem.options.reduce or problem.model.has_priorities:
        return
    net = MutableNet(problem.analysis.facts(budget), budget)
    weights = shrink(net, Meter(budget))
    shares = {n: weights.shares[p] for n, p in enumerate(net.tokens) if p in weights.shares}
    if weights.factors or not shares or (model := net.as_model()) is None:
        return
    if (group := find_symmetries(model, budget, shares)) is None or group.order < order:
        return
    orbits = _Orbits(assignment, model, group, shares)
    if orbits.advance():
        states = weights.scale * orbits.totals()[0]
        assert states.denominator == 1, "the weights of the reduced net do not add up"
        for goal in goals:
            assignment.answer(goal, Answer(value=states.numerator))


def _is_in_the_way(size: int, budget: Budget) -> bool:
    """Whether it holds so many bytes that the state space may fail for want of them."""
    tuned, limit = tuning.TUNING, budget.max_memory
    is_large = size > tuned.symmetry_memory * limit
    return is_large and not budget.has_room(int((1 - tuned.side_memory) * limit))


def _is_infinite(goal: Goal) -> bool:
    return goal.answer is not None and goal.answer.value == math.inf
