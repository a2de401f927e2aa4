"""The engine that counts a net's markings by their orbits under its symmetries."""

from satura.engines.counting.engine import count_head_start
from satura.engines.protocol import EXPLICIT, SYMMETRY, Assignment, Engine, Goal, Problem
from satura.model.syntax import Figure
from satura.model.system import Model


class SymmetryEngine(Engine):
    name = SYMMETRY
    has_deep_recursion = True  # as deep as there are colours

    @property
    def rests_on(self) -> frozenset[str]:
        return frozenset({self.name, EXPLICIT})

    def head_start(self, model: Model) -> float:
        return count_head_start(model)

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        is_count = isinstance(goal.query, Figure) and not goal.is_probe
        is_net = problem.model.kind == "net" and problem.model.folded is None
        return is_count and is_net and not problem.is_brief

    def run(self, assignment: Assignment) -> None:
        from satura.engines.counting.orbits import count_orbits

        count_orbits(assignment)
