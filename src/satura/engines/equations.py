"""The linear programs that engines may use, from the cheapest to the strongest, and their turns."""

from collections.abc import Callable, Iterator, Sequence
from enum import Enum, auto
from typing import TYPE_CHECKING

from satura.engines.protocol import Assignment, Goal, Problem
from satura.kernel.core.meter import Meter
from satura.logic.constructors import operands_of
from satura.model.syntax import Comparison, Formula, Maximum, Terms
from satura.model.system import Model
from satura.runtime import tuning
from satura.runtime.errors import OutOfWorkError

if TYPE_CHECKING:
    from satura.structure.equation.solver import StateEquation

_GROWTH = 4  # of the allowance, from one try to the next; a probe is one such step behind


class Constraints(Enum):
    QUOTIENT = auto()  # the state equation of the net's quotient, or of a coloured net's skeleton
    FLOWS = auto()
    EQUATION = auto()
    MUTEXES = auto()  # the equation, with mutexes: worth finding only once it has failed alone

    def suit(self, goal: Goal, problem: Problem) -> bool:
        """The first two only save time, and so are for large nets."""
        net, tuned = problem.model, tuning.TUNING
        if not problem.analysis.is_ordinary:
            return False
        if self is Constraints.QUOTIENT:
            return len(net.events) >= tuned.worth_a_quotient and any(_long_sums([goal]))
        return self is not Constraints.FLOWS or len(net.events) >= tuned.worth_flows_alone

    def lead(self, net: Model) -> float:
        """Nothing waits for the whole equation of a large net."""
        tuned = tuning.TUNING
        if self is Constraints.FLOWS:
            return tuned.flows_lead
        is_slow = self is not Constraints.QUOTIENT and len(net.events) >= tuned.worth_flows_alone
        return 0 if is_slow else tuned.equation_lead

    def equation(self, assignment: Assignment) -> "StateEquation | None":
        from satura.structure.equation.solver import StateEquation

        analysis, budget = assignment.problem.analysis, assignment.budget
        if self is Constraints.QUOTIENT:
            from satura.structure.equation.relaxations import QuotientEquation
            from satura.structure.quotient import quotient_of

            quotient = quotient_of(analysis.model, _long_sums(assignment.goals), Meter(budget))
            return quotient and QuotientEquation(analysis.model, quotient, Meter(budget))
        if self is Constraints.FLOWS:
            from satura.structure.equation.relaxations import FlowEquation

            return FlowEquation(
                analysis.facts(budget), lambda: analysis.flows(budget), Meter(budget)
            )
        if not self.lead(analysis.model):
            assignment.weight_factor = tuning.TUNING.slow_equation_factor
        mutexes = analysis.mutexes(budget) if self is Constraints.MUTEXES else None
        return StateEquation(analysis.facts(budget), Meter(budget), mutexes)


def in_rounds(
    solve: Callable[[Goal], object],
    meter: Meter,
    assignment: Assignment,
    screen: Callable[[Goal], None] = lambda goal: None,
) -> None:
    """Call `solve` on each goal until it ends within its allowance, which grows with each try.

    `screen` is a quick look, which each goal gets as soon as it has come.
    """
    failures: dict[Goal, int] = {}
    screened: set[Goal] = set()
    solved: set[Goal] = set()

    def rank(goal: Goal) -> int:
        return failures.get(goal, 0) + goal.is_probe

    while True:
        for goal in assignment.open_goals:
            if goal not in screened:
                assignment.budget.check()
                screen(goal)
                screened.add(goal)
        goals = [goal for goal in assignment.open_goals if goal not in solved]
        if not goals:
            if assignment.wait():
                continue
            return
        tries = failures.get(goal := min(goals, key=rank), 0)
        meter.allow(tuning.TUNING.equation_look * _GROWTH**tries)
        try:
            solve(goal)
            solved.add(goal)
        except OutOfWorkError:
            failures[goal] = tries + 1
        goal.tried_by.add(assignment.engine)


def _long_sums(goals: Sequence[Goal]) -> Iterator[Terms]:
    """Each once."""
    pending: list[Formula | Maximum] = [goal.target for goal in goals if goal.target is not None]
    pending += [goal.query for goal in goals if isinstance(goal.query, Maximum)]
    seen: set[int | Terms] = set()
    while pending:
        if id(part := pending.pop()) not in seen:
            seen.add(id(part))
            if not isinstance(part, Comparison | Maximum):
                pending += operands_of(part)
            elif len(part.terms) >= tuning.TUNING.long_sum and part.terms not in seen:
                seen.add(part.terms)
                yield part.terms
