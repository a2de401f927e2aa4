"""Decides a property of all transitions or places by those that never fire, or not for ever."""

from contextlib import suppress
from typing import TYPE_CHECKING

from satura.engines.global_properties.parts import is_global, live_events, quasi_live_events
from satura.engines.protocol import EQUATION, Answer, Assignment, Engine, Goal, Problem
from satura.kernel.core.meter import Meter
from satura.model.syntax import And, Comparison, Forall, Formula, Globally, Or, opposite
from satura.model.trace import Trace
from satura.runtime import tuning
from satura.runtime.errors import OutOfWorkError

if TYPE_CHECKING:
    from satura.structure.facts import Facts


class DeadEventsEngine(Engine):
    """It reads all the parts at once, where the goal table takes up a few at a time."""

    name = EQUATION

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        if not isinstance(goal.written, And | Or) or problem.fairness:
            return False
        return is_global(goal.written) and problem.analysis.is_ordinary

    def run(self, assignment: Assignment) -> None:
        analysis, budget = assignment.problem.analysis, assignment.budget
        analysis.mutexes(budget)  # they find dead transitions
        facts = analysis.facts(budget)
        for goal in assignment.open_goals:
            if isinstance(goal.written, And):
                _refute(goal, goal.written, facts, assignment)
            elif isinstance(goal.written, Or):
                for part in goal.written.operands:
                    budget.check()
                    if _is_stable(part, facts):
                        assignment.answer(goal, Answer(verdict=True))
                        break


def _is_stable(part: Formula, facts: "Facts") -> bool:
    match part:
        case Forall(Globally(Comparison(terms, "==", value))):
            return facts.greatest(terms) == value and facts.greatest(opposite(terms)) == -value
    return False


def _refute(goal: Goal, query: And, facts: "Facts", assignment: Assignment) -> None:
    from satura.structure.repetitiveness import may_repeat

    traces, tuned = assignment.problem.traces, tuning.TUNING
    lasting = list(filter(None, map(live_events, query.operands)))
    if any(map(facts.live.isdisjoint, lasting)):
        trace = Trace(()) if traces else None
        assignment.answer(goal, Answer(verdict=False, trace=trace, is_whole=True))
    elif any(map(facts.live.isdisjoint, filter(None, map(quasi_live_events, query.operands)))):
        assignment.answer(goal, Answer(verdict=False))
    elif lasting:
        if traces:  # this proof has no path, and another engine may find one
            assignment.budget.sleep(tuned.trace_patience)
        (meter := Meter(assignment.budget)).allow(tuned.repetitiveness_work)
        with suppress(OutOfWorkError):
            if goal.is_open and not may_repeat(facts, lasting, meter):
                assignment.answer(goal, Answer(verdict=False))
