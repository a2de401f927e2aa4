"""The on-the-fly engines for CTL and LTL: one that goes on to the end, and brief first tries."""

import sys
from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from satura.engines.protocol import ON_THE_FLY, Answer, Assignment, Engine, Goal, Problem
from satura.logic.dag import FormulaDag, Node
from satura.model.syntax import Formula, Ltl, Never
from satura.model.system import Model
from satura.model.trace import Trace
from satura.runtime import tuning
from satura.runtime.errors import LimitError, OutOfTimeError
from satura.runtime.jobs import Resumable

if TYPE_CHECKING:
    from satura.engines.onthefly.context import SearchContext
    from satura.logic.questions import Question


class OnTheFlyEngine(Engine):
    """It honours fairness in LTL only."""

    name = ON_THE_FLY

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        is_ctl = isinstance(goal.query, Formula)
        return not goal.fairness if is_ctl else isinstance(goal.query, Ltl | Never)

    def run(self, assignment: Assignment) -> None:
        from satura.logic.questions import question_of

        for goal in assignment.open_goals:
            dag = FormulaDag(assignment.model, assignment.budget, goal.fairness)
            question = question_of(goal.query, dag)
            search = search_for(question, _context(dag, assignment), assignment.problem.traces)
            if (answer := search.advance(self._work(assignment.problem))) is not None:
                assignment.answer(goal, answer)

    def _work(self, problem: Problem) -> int:
        return sys.maxsize


class UnwoundAutomatonSearch(Engine):
    """Seeks a counterexample of LTL with the search for CTL.

    That makes one successor at a time, and is guided, so it goes far deeper than a product does.
    """

    name = ON_THE_FLY

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        is_linear = isinstance(goal.query, Ltl | Never)
        return is_linear and not goal.fairness and problem.model.kind == "net"

    def run(self, assignment: Assignment) -> None:
        from satura.engines.onthefly.ctl import CtlSearch

        for goal in assignment.open_goals:
            dag = FormulaDag(assignment.model, assignment.budget)
            formula, traces = _as_ctl(goal, dag), assignment.problem.traces
            search = CtlSearch(_context(dag, assignment), formula, traces=traces)
            _report(goal, search.advance(sys.maxsize), assignment)


class HintedSearch(Engine):
    """The search for CTL, along the paths that other engines have found to rare states.

    Those have reductions and the state equation to guide them, but only one state to look for.
    """

    name = ON_THE_FLY
    may_accept_later = True

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        has_paths = isinstance(goal.query, Formula | Ltl | Never) and goal.target is None
        return has_paths and not goal.fairness and bool(problem.paths)

    def run(self, assignment: Assignment) -> None:
        for goal in assignment.open_goals:
            _report(goal, self._decide(goal, assignment), assignment)

    def _decide(self, goal: Goal, assignment: Assignment) -> Answer:
        from satura.engines.onthefly.ctl import CtlSearch

        problem, dag = assignment.problem, FormulaDag(assignment.model, assignment.budget)
        formula, context = _as_ctl(goal, dag), _context(dag, assignment)
        numbers = {event.id: number for number, event in enumerate(assignment.model.events)}
        tries: Counter[int] = Counter()
        while True:
            index = min(reversed(range(len(problem.paths))), key=tries.__getitem__)
            hint = [numbers[event] for event in problem.paths[index].events]
            tries[index] += 1
            seed = tries.total()
            search = CtlSearch(context, formula, traces=problem.traces, seed=seed, hint=hint)
            if (answer := search.advance(tuning.TUNING.hint_look << tries[index])) is not None:
                return answer


def _as_ctl(goal: Goal, dag: FormulaDag) -> Node:
    """The query, or for LTL a formula that implies a counterexample."""
    from satura.logic.buchi.automaton import Automaton
    from satura.logic.buchi.to_ctl import sufficient_formula
    from satura.logic.questions import question_of

    question = question_of(goal.query, dag)
    assert isinstance(question, Node | Automaton)
    return question if isinstance(question, Node) else sufficient_formula(question, dag)


def _report(goal: Goal, found: Answer | None, assignment: Assignment) -> None:
    """`found` is the answer to `_as_ctl`."""
    if found is not None and isinstance(goal.query, Formula):
        assignment.answer(goal, found)
    elif found is not None and found.verdict:
        trace = (found.trace or Trace(())) if assignment.problem.traces else None
        assignment.answer(goal, Answer(verdict=False, trace=trace))


class BriefFormulaSearch(OnTheFlyEngine):
    """Searches a net for about as long as it would take to reduce it."""

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return goal.target is None and super().accepts(goal, problem) and problem.may_reduce(goal)

    def lead(self, model: Model) -> float:
        return tuning.TUNING.formula_lead

    def _work(self, problem: Problem) -> int:
        tuned = tuning.TUNING
        return tuned.formula_look + tuned.formula_look_per_arc * problem.analysis.arc_count


class BriefTargetSearch(Engine):
    """Most targets are met at once, by a search that takes far less to set up than walks."""

    name = ON_THE_FLY

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        # Walks give the shorter traces.
        return goal.target is not None and (goal.is_probe or not problem.traces)

    def run(self, assignment: Assignment) -> None:
        from satura.engines.onthefly.ctl import CtlSearch

        dag, tuned = FormulaDag(assignment.model, assignment.budget), tuning.TUNING
        context = _context(dag, assignment)
        while True:
            work = max(tuned.target_looks // max(len(assignment.goals), tuned.few_targets), 1)
            for goal in assignment.untried_goals():
                assert isinstance(goal.query, Formula)
                node = dag.add(goal.query)
                search = CtlSearch(context, node, traces=assignment.problem.traces)
                if (answer := search.advance(work)) is not None:
                    assignment.answer(goal, answer)
            if not assignment.wait():
                return


class BriefPropertySearch(OnTheFlyEngine):
    """A brief search for each whole property, before any exploration is set up."""

    def __init__(self, *, only_ltl: bool) -> None:
        self._only_ltl = only_ltl

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        is_wanted = not (self._only_ltl and isinstance(goal.query, Formula))
        return is_wanted and super().accepts(goal, problem)

    def run(self, assignment: Assignment) -> None:
        from satura.engines.translation import translation_of

        translation = translation_of(assignment)
        context = _context(translation.dag, assignment)
        for goal in assignment.open_goals:
            if (question := translation.question(goal)) is None:
                continue
            try:
                search = search_for(question, context, assignment.problem.traces)
                answer = search.advance(tuning.TUNING.ltl_look)
            except OutOfTimeError:
                raise
            except (LimitError, MemoryError):
                continue
            if answer is not None:
                is_whole = question is translation.written(goal)
                assignment.answer(goal, answer._replace(is_whole=is_whole))


def search_for(
    question: "Question | None", context: "SearchContext", traces: bool
) -> Resumable[Answer]:
    from satura.engines.onthefly.ctl import CtlSearch
    from satura.engines.onthefly.ltl import LtlSearch, TargetSearch
    from satura.logic.buchi.automaton import Automaton

    if isinstance(question, Automaton):
        return LtlSearch(context, question, traces=traces)
    assert isinstance(question, Node)
    if context.dag.target(question) is not None:
        return TargetSearch(context, question, traces=traces)
    return CtlSearch(context, question, traces=traces)


def _context(dag: FormulaDag, assignment: Assignment) -> "SearchContext":
    from satura.engines.onthefly.context import SearchContext

    analysis = assignment.problem.analysis
    return SearchContext(dag, partial(analysis.dependencies, assignment.budget))
