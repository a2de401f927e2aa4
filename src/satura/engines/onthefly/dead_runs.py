"""The engine that tests LTL on random walks that end in a dead state.

It stores no states, and one walk serves every formula, so it suits long runs of large nets.
"""

from array import array

from satura.engines.protocol import WALK, Answer, Assignment, Engine, Goal, Problem
from satura.model.syntax import Ltl
from satura.model.trace import Trace

_ENDLESS_ROUNDS = 6  # in a row, after which it gives up
_MOST_ROUNDS = 300
_LONGEST_RUN = 500_000


class DeadRunEngine(Engine):
    name = WALK

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return isinstance(goal.written, Ltl) and not goal.fairness and problem.model.kind == "net"

    def run(self, assignment: Assignment) -> None:
        from satura.engines.global_properties.blind_walks import BlindWalks

        walks = BlindWalks(assignment, stops_if_dead=True)
        endless, checker = 0, None
        for _, is_dead in zip(range(_MOST_ROUNDS), walks.rounds(), strict=False):
            endless = 0 if is_dead and walks.trail.length <= _LONGEST_RUN else endless + 1
            if not endless:
                checker = checker or _RunChecker(assignment)
                checker.check(walks.trail.path()[::2])
            if endless == _ENDLESS_ROUNDS or not assignment.open_goals:
                return
            assignment.budget.check()


class _RunChecker:
    def __init__(self, assignment: Assignment) -> None:
        from satura.engines.onthefly.context import SearchContext
        from satura.logic.buchi.labels import Labels
        from satura.logic.buchi.terms import LtlTerms
        from satura.logic.dag import FormulaDag

        dag = FormulaDag(assignment.model, assignment.budget)
        terms = LtlTerms(dag, Labels(dag), assignment.budget)
        self._assignment, self._context = assignment, SearchContext(dag)
        self._negations = {
            goal: terms.add(goal.written.formula, negated=True)
            for goal in assignment.open_goals
            if isinstance(goal.written, Ltl)
        }

    def check(self, events: "array[int]") -> None:
        from satura.kernel.temporal.valuations import valuations
        from satura.logic.path_checking import conditions_in, holds_on_path

        assignment, context = self._assignment, self._context
        negations = {goal: term for goal, term in self._negations.items() if goal.is_open}
        conditions = dict.fromkeys(c for term in negations.values() for c in conditions_in(term))
        nodes = array("I", map(context.condition, conditions))
        truths = dict(zip(conditions, valuations(context.predicates, nodes, events), strict=True))
        for goal, negation in negations.items():
            if holds_on_path(negation, len(events) + 1, truths):
                ids = (assignment.model.events[event].id for event in events)
                trace = Trace(tuple(ids)) if assignment.problem.traces else None
                assignment.answer(goal, Answer(verdict=False, trace=trace, is_whole=True))
