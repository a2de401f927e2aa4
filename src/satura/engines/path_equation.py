"""The engine that proves LTL by the state equation, and refutes CTL that asks for a path."""

from satura.engines.equations import in_rounds
from satura.engines.protocol import EQUATION, Assignment, Engine, Goal, Problem
from satura.model.syntax import Formula, Ltl, Never


class PathEquationEngine(Engine):
    """It also tells the portfolio of each nested EG that it finds to hold nowhere."""

    name = EQUATION

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        has_paths = isinstance(goal.query, Formula | Ltl | Never) and goal.target is None
        return has_paths and not goal.fairness and problem.analysis.is_ordinary

    def run(self, assignment: Assignment) -> None:
        from satura.engines.path_refuter import PathRefuter

        refuter = PathRefuter(assignment)
        in_rounds(refuter.solve, refuter.meter, assignment)
