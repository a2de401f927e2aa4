"""Completes the traces of verdicts that rest on simplified formulas, or on several engines."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from satura.engines.protocol import Goal, Problem
from satura.model.syntax import Formula, Ltl, Never
from satura.portfolio.answers import Answers
from satura.runtime import tuning
from satura.runtime.budget import Budget

if TYPE_CHECKING:
    from satura.portfolio.goals import GoalTable


class TraceCompleter:
    def __init__(self, problem: Problem, answers: Answers, budget: Budget) -> None:
        self._problem, self._answers, self._budget = problem, answers, budget
        self._tried: set[Goal] = set()

    def try_briefly(self, goals: Sequence[Goal], table: "GoalTable") -> None:
        """While goals are open, since those may take all the time that there is."""
        if any(goal.answer is None for goal in goals):
            for goal in self._drafts(goals):
                if goal not in self._tried and goal.answer and not goal.answer.awaits_trace:
                    self._tried.add(goal)
                    self._complete(goal, table, tuning.TUNING.early_traces)

    def finish(self, goals: Sequence[Goal], table: "GoalTable | None") -> None:
        for goal in (drafts := self._drafts(goals)):
            self._complete(goal, table, len(drafts))

    def _drafts(self, goals: Sequence[Goal]) -> list[Goal]:
        """A goal with fairness is never simplified, so its engine's trace is whole."""
        return [
            goal
            for goal in (goals if self._problem.traces else ())
            if (answer := goal.answer) and not (answer.is_whole or goal.fairness)
            if isinstance(goal.written, Formula)
            or (isinstance(goal.written, Ltl | Never) and answer.trace)
        ]

    def _complete(self, goal: Goal, table: "GoalTable | None", among: int) -> None:
        """The time for traces is shared `among` so many."""
        from satura.engines.fixpoint.tracing import seconds_each
        from satura.engines.onthefly.completion import complete_trace

        assert goal.answer is not None and isinstance(goal.written, Formula | Ltl | Never)
        model, seconds = self._problem.model, seconds_each(among, self._budget)
        answer = complete_trace(model, goal.written, goal.answer, self._budget, seconds, table)
        self._answers.replace_draft(goal, answer)
