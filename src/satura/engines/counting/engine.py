"""The engine that finds the figures of a state space through the net's reductions."""

from satura.engines.protocol import REDUCTION, Answer, Assignment, Engine, Goal, Problem
from satura.model.syntax import Figure
from satura.model.system import Model
from satura.runtime import tuning


class ReducedCountEngine(Engine):
    name = REDUCTION
    has_deep_recursion = True

    def head_start(self, model: Model) -> float:
        return tuning.TUNING.crowded_head_start if _is_crowded(model) else count_head_start(model)

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        model = problem.model
        is_plain_net = model.kind == "net" and not model.has_priorities
        is_count = isinstance(goal.query, Figure) and goal.query.name != "deadlock"
        return is_count and not goal.is_probe and problem.options.reduce and is_plain_net

    def run(self, assignment: Assignment) -> None:
        from satura.engines.counting.figures import reduced_figures

        tuned, problem = tuning.TUNING, assignment.problem
        least = tuned.crowded_count_factor if _is_crowded(problem.model) else 1

        def on_shrinkage(ratio: float) -> None:
            assignment.weight_factor = min(max(ratio**2, least), tuned.most_count_factor)

        on_shrinkage(1)
        figures = reduced_figures(
            problem.analysis, assignment.budget, problem.options, on_shrinkage
        )
        if figures is None:
            return
        # The edges take longest, and a limit should not cost the others.
        for goal in sorted(assignment.goals, key=lambda goal: goal.query == Figure("edges")):
            assert isinstance(goal.query, Figure)
            if goal.is_open and (value := figures.value(goal.query.name)) is not None:
                assignment.answer(goal, Answer(value=value))


def count_head_start(model: Model) -> float:
    """Of the state space, over the other ways to count."""
    tuned = tuning.TUNING
    return tuned.count_head_start + tuned.count_head_start_per_place * len(model.variables)


def _is_crowded(model: Model) -> bool:
    return (
        model.kind == "net" and max(model.initial_state, default=0) >= tuning.TUNING.crowded_tokens
    )
