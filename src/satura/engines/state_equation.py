"""The engine that refutes targets by the state equation, refined as Esparza and Melzer do."""

from functools import partial
from typing import TYPE_CHECKING

from satura.engines.equations import Constraints, in_rounds
from satura.engines.protocol import EQUATION, Answer, Assignment, Engine, Goal, Problem
from satura.model.system import Model
from satura.runtime import tuning

if TYPE_CHECKING:
    from satura.structure.equation.solver import StateEquation


class StateEquationEngine(Engine):
    """One linear program serves all its targets. A solution is passed on, to guide searches."""

    name = EQUATION

    def __init__(self, constraints: Constraints = Constraints.EQUATION) -> None:
        self._constraints = constraints

    def lead(self, model: Model) -> float:
        return self._constraints.lead(model)

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return goal.target is not None and self._constraints.suit(goal, problem)

    def run(self, assignment: Assignment) -> None:
        if (equation := self._constraints.equation(assignment)) is None:
            return

        def screen(goal: Goal) -> None:
            assert goal.target is not None
            if equation.is_plainly_false(goal.target):
                assignment.answer(goal, Answer(verdict=False))

        in_rounds(partial(self._solve, equation, assignment), equation.meter, assignment, screen)

    def _solve(self, equation: "StateEquation", assignment: Assignment, goal: Goal) -> bool:
        """Whether it refuted the target."""
        assert goal.target is not None
        if (solution := equation.solve(goal.target)) is None:
            assignment.answer(goal, Answer(verdict=False))
        elif solution.firings:
            goal.parikh_vectors.append(solution.firings)
        return solution is None


class FlowEquationEngine(StateEquationEngine):
    """Uses the flows alone. Its share of the time shrinks with each try, until one succeeds."""

    def __init__(self) -> None:
        super().__init__(Constraints.FLOWS)

    def _solve(self, equation: "StateEquation", assignment: Assignment, goal: Goal) -> bool:
        tuned = tuning.TUNING
        factor = assignment.weight_factor * tuned.fruitless_factor ** (2 - goal.is_probe)
        assignment.weight_factor = max(factor, tuned.least_factor)
        if is_refuted := super()._solve(equation, assignment, goal):
            assignment.weight_factor = 1
        return is_refuted
