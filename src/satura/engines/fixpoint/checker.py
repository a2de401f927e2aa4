"""Explores a model, answering reachability on the way, and then decides the rest on the sets."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from satura.engines.exploration.explore import explore
from satura.engines.fixpoint.figures import answer_figures
from satura.engines.protocol import EXPLICIT, Answer, Assignment, Goal
from satura.logic.dag import Node
from satura.model.syntax import Figure, Formula, Ltl, Maximum
from satura.model.trace import Trace, UnboundedError
from satura.runtime import tuning
from satura.runtime.caching import cached_property
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.protocol import Exploration, StateSpace

if TYPE_CHECKING:
    from satura.engines.translation import Translation


class Checker:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment

    @cached_property
    def _translation(self) -> "Translation":
        """A count needs none."""
        from satura.engines.translation import translation_of

        return translation_of(self._assignment)

    def run(self) -> None:
        assignment = self._assignment
        if assignment.model.kind == "program":
            assignment.weight_factor = tuning.TUNING.program_factor
        goals = [
            goal
            for goal in assignment.open_goals
            if isinstance(goal.query, Figure)
            or goal.holds_if_reversible
            or self._translation.question(goal) is not None
        ]
        if not self._is_count():
            assignment.reasons.update(self._translation.failures)
        bounds = sum(isinstance(goal.query, Maximum) for goal in goals)
        if assignment.model.kind == "net":
            tuned, plain = tuning.TUNING, len(self._targets(goals)) + bounds
            if plain == len(goals):
                assignment.weight_factor = tuned.reachability_factor
            elif all(goal.holds_if_reversible for goal in goals):
                assignment.weight_factor = tuned.liveness_factor
            is_linear = plain + sum(isinstance(goal.query, Ltl) for goal in goals) == len(goals)
            if is_linear and assignment.problem.analysis.arc_count >= tuned.large_arcs:
                assignment.weight_factor *= tuned.large_factor
        if not (goals or self._roughly_traced()):
            return
        problem = assignment.problem
        if problem.relay is not None and problem.space is not None:
            problem.relay.lend(assignment.budget, partial(self._answer_on, problem.space))
        elif (space := self._explore()) is not None:
            self._answer_on(space)

    def _answer_on(self, space: StateSpace[Any]) -> None:
        assignment, on_space = self._assignment, self._assignment.problem.on_space
        assignment.is_finishing = on_space is not None
        answer_figures(space, assignment)
        if on_space is not None:
            on_space(space)
            assignment.is_finishing = False
        if not self._is_count():
            self._decide(space)

    def _is_count(self) -> bool:
        return all(isinstance(goal.query, Figure) for goal in self._assignment.goals)

    def _explore(self) -> StateSpace[Any] | None:
        assignment, problem = self._assignment, self._assignment.problem
        assignment.budget.status = "exploring"
        try:
            problem.space = explore(
                problem.model,
                assignment.budget,
                problem.options,
                analysis=problem.analysis,
                explicit=self._on_the_fly_exploration,
                on_record=self._look_at,
            )
        except UnboundedError as error:
            from satura.engines.unboundedness.answers import answer_unbounded

            answer_unbounded(error.pump, assignment)
        return problem.space

    def _decide(self, space: StateSpace[Any]) -> None:
        from satura.engines.fixpoint.deciding import Decider

        self._assignment.weight_factor = tuning.TUNING.finished_factor
        decider = Decider(space, self._translation, self._assignment)
        decider.decide()
        self._assignment.is_tracing = True
        decider.find_traces(self._roughly_traced())

    def _roughly_traced(self) -> list[Goal]:
        return [
            goal
            for goal in self._assignment.goals
            if goal.answer and goal.answer.is_rough and isinstance(goal.written, Formula)
        ]

    def _targets(self, goals: list[Goal]) -> dict[Goal, Node]:
        """Those that are `EF p` or its negation."""
        if self._is_count():
            return {}
        questions = {g: self._translation.question(g) for g in goals if not g.holds_if_reversible}
        target = self._translation.dag.target
        return {g: q for g, q in questions.items() if isinstance(q, Node) and target(q) is not None}

    def _look_at(self, exploration: Exploration, work: int) -> None:
        """Searches an unfinished diagram, so that saturation ends once it has met the targets."""
        if work < tuning.TUNING.worth_a_look or not isinstance(exploration, MddExploration):
            return
        if formulas := self._targets(self._assignment.open_goals):
            from satura.engines.fixpoint.partial_space import met_targets

            dag, traces = self._translation.dag, self._assignment.problem.traces
            with suppress(MemoryError):
                part = exploration.part()
                for goal, answer in met_targets(part, dag, formulas, work // 2, traces=traces):
                    self._assignment.answer(goal, answer)

    def _on_the_fly_exploration(self) -> Exploration:
        from satura.engines.exploration.on_the_fly import OnTheFlyExploration

        assignment, translation = self._assignment, self._translation
        formulas = self._targets(assignment.open_goals + self._roughly_traced())
        whole = {goal for goal, node in formulas.items() if node is translation.written(goal)}

        def report(goal: Goal, verdict: bool, trace: Trace | None) -> None:
            found = Answer(verdict=verdict, trace=trace, is_whole=goal in whole, engine=EXPLICIT)
            assignment.answer(goal, found)

        traces = assignment.problem.traces
        return OnTheFlyExploration(translation.dag, formulas, report, traces=traces)
