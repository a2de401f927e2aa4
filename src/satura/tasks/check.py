"""The work of `check`: turns the user's properties into goals, and the answers into results."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from satura.engines.exploration.given_order import with_order_read
from satura.engines.options import Options
from satura.engines.protocol import Problem
from satura.logic.definedness import DEFINEDNESS, definedness, unless_undefined
from satura.logic.names import ColourNamedError
from satura.logic.vacuity import VACUITY, may_leave_no_path, unless_vacuous
from satura.model.endless import with_endless_steps_idle
from satura.model.expressions import EndlessEffectError
from satura.model.results import Result
from satura.model.syntax import (
    Coverage,
    Invariant,
    Ltl,
    Maximum,
    Not,
    Probabilistic,
    Property,
    Query,
    Raises,
    SomeRun,
    Uncheckable,
)
from satura.model.system import Model
from satura.portfolio.answers import Answers
from satura.portfolio.solve import solve
from satura.runtime.budget import Budget, Lead, Relay
from satura.runtime.errors import InputError, OutOfTimeError
from satura.runtime.tuning import TUNING
from satura.statespace.validity import VALIDITY, fault_of, validity
from satura.structure.analysis import Analysis
from satura.structure.rendezvous_fairness import with_partners_seen
from satura.tasks.deadlocks import DeadlockCounter
from satura.tasks.questions import Questions
from satura.tasks.task import Task
from satura.tasks.why.review import Review

if TYPE_CHECKING:
    from satura.statespace.protocol import StateSpace
    from satura.structure.initial_states import SingleStart
    from satura.tasks.soundness.task import SoundnessTask

_WITHOUT_FAIRNESS = Invariant | Maximum | Coverage | Probabilistic | Uncheckable


@dataclass
class Kept:
    """A finished state space to decide on, and what its model was derived by."""

    space: "StateSpace[Any]"
    relay: Relay
    one_start: "SingleStart | None"


class CheckTask(Task[list[Result]]):
    def __init__(
        self,
        questions: Questions,
        options: Options,
        *,
        traces: bool,
        reviews: bool = False,
        why: bool = False,
        kept: Kept | None = None,
    ) -> None:
        """If it `reviews` its verdicts, it shortens traces, finds vacuity, and may say `why`."""
        if why and not traces:
            raise InputError("the evidence for a verdict needs its traces, so leave those on")
        self._reviews, self._why = reviews, why
        self._review: Review | None = None
        self._kept = kept
        self._deadlocks: DeadlockCounter | None = None
        self._questions = questions
        self._options = options
        self._traces = traces
        self._answers: Answers | None = None
        self._early = Answers()  # on a folded net
        self._one_start: SingleStart | None = None
        self._vacuity_index: int | None = None  # of the answer that says whether no path is fair
        self._definedness: dict[int, int] = {}  # by property: the answer that says it is defined
        self.properties: list[Property] = []
        self.unfolded: Model | None = None  # if it was given a folded net, and had to unfold it

    def own_constants(self, budget: Budget) -> Collection[str]:
        return self._questions.declared_constants(budget)

    def run(self, model: Model, budget: Budget) -> None:
        budget.status = "reading the properties"
        if not model.folded:
            self.properties = self._questions.read(model, budget)
        elif (unfolded := self._before_unfolding(model, budget)) is None:
            return
        else:
            self.properties = self._questions.read(unfolded, budget)
            model = self.unfolded = unfolded
        if not self._reviews:
            self._solve(model, budget)
            return
        self._review = Review(model, self.properties, self._questions.fairness, why=self._why)
        before, reason = time.process_time(), None
        try:
            self._solve(model, Lead(budget, TUNING.why_verdicts) if self._why else budget)
        except OutOfTimeError as error:
            budget.check()
            if self._answers is None:
                raise
            self._answers.reasons |= {goal: error for goal in self._answers.goals if goal.is_open}
            reason = str(error)
        seconds = time.process_time() - before
        self._review.run(self._verdicts(reason), self._problem, self._fairness, budget, seconds)

    def _before_unfolding(self, model: Model, budget: Budget) -> Model | None:
        """Decides what it can of a folded net. Gives the unfolding, if that is to be checked."""
        from satura.tasks.folded import decide_or_unfold

        options = self._options
        unfold: Callable[[Model, Budget], Model] = model.folded.unfold
        if self._why or self._questions.fairness or options.cross_check or not options.is_automatic:
            return unfold(model, budget)
        try:
            self.properties = self._questions.read(model, budget)
        except ColourNamedError:
            return unfold(model, budget)
        self._answers = self._early = Answers(self._checkable())
        return decide_or_unfold(model, self._answers, options, budget, traces=self._traces)

    def _checkable(self) -> list[Property]:
        return [_dual(p) for p in self.properties if not isinstance(p.query, Uncheckable)]

    def _solve(self, model: Model, budget: Budget) -> None:
        properties = self._checkable()
        fairness = self._fairness = self._questions.assumptions(model, properties, budget)
        needs_path = not all(isinstance(p.query, _WITHOUT_FAIRNESS) for p in properties)
        if needs_path and may_leave_no_path(fairness):
            self._vacuity_index = len(properties)
            properties = [*properties, VACUITY]
        for index, prop in enumerate(self.properties if model.kind == "program" else ()):
            assumed = [] if isinstance(prop.query, _WITHOUT_FAIRNESS) else fairness
            if (defined := definedness(prop.query, assumed)) is not None:
                self._definedness[index] = len(properties)
                properties.append(defined)
        chances = [prop for prop in properties if isinstance(prop.query, Probabilistic)]
        if chances and fairness:
            raise InputError("fairness does not apply to probabilistic properties")
        guards = validity(model) if len(chances) < len(properties) else []
        properties, explored = [*properties, *guards], model
        if model.starts:
            from satura.structure.initial_states import SingleStart

            self._one_start = one = (self._kept and self._kept.one_start) or SingleStart(
                model, budget
            )
            properties, fairness = [*map(one.property, properties)], [*map(one.fairness, fairness)]
            explored = one.model
        elif fairness:
            explored, properties, fairness = with_partners_seen(model, properties, fairness, budget)
        self._options = with_order_read(self._options, model, explored)
        answers = Answers(properties)
        for goal, early in zip(answers.goals, self._early.goals, strict=False):
            if early.answer is not None and early.answer.note is None:  # else it lacks a trace
                answers.record(goal, early.answer)
        self._answers = answers
        if chances:  # on the model itself, with all its initial states, and with no cross-check
            goals = [goal for goal in answers.goals if isinstance(goal.query, Probabilistic)]
            solve(Problem(Analysis(model), Options(), traces=False), answers, budget, goals)
            for goal in goals:
                goal.is_wanted = False
        traces = self._traces or bool(guards)
        if self._questions.examination is None and (explored is model or model.starts):
            self._deadlocks = DeadlockCounter(model, self.properties, answers)
        kept = self._kept if self._kept and self._kept.space.model is explored else None
        self._problem = Problem(
            Analysis(explored),
            self._options,
            traces=traces,
            fairness=fairness,
            on_space=self._deadlocks.count if self._deadlocks else None,
            kept=(kept.space, kept.relay) if kept else None,
        )
        try:
            _decide(self._problem, answers, budget)
        finally:
            if kept is not None:  # it may have been sifted
                kept.space = self._problem.space or kept.space
            found = answers.result(answers.goals[-1]) if guards else None
            if found is not None and found.verdict is False:
                trace = (self._one_start.result(found) if self._one_start else found).trace
                raise fault_of(model, trace) from None

    @property
    def decided(self) -> list[Result]:
        """In the order of their verdicts, and as they were then."""
        decided = self._answers.decided[:] if self._answers else []
        needed = dict.fromkeys(self._definedness.values(), True)
        if self._vacuity_index is not None:
            needed[self._vacuity_index] = False
        results = self._answers.results(None) if self._answers and needed else []
        if results and any(results[at].verdict is not verdict for at, verdict in needed.items()):
            return []  # they may yet be withheld
        duals = {prop.name for prop in self.properties if isinstance(prop.query, SomeRun)}
        hidden = VACUITY.name, VALIDITY, DEFINEDNESS
        shown = (result for result in decided if result.name not in hidden)
        return [_opposite(result) if result.name in duals else result for result in shown]

    def _unless_vacuous(self, result: Result, query: Query, reason: str | None) -> Result:
        answers, index = self._answers, self._vacuity_index
        if answers is None or index is None or isinstance(query, _WITHOUT_FAIRNESS):
            return result
        vacuity = answers.result(answers.goals[index], reason)
        return unless_vacuous(result, query, vacuity.verdict, vacuity.reason)

    def result(self, reason: str | None) -> list[Result]:
        results = self._verdicts(reason)
        if self._review is None or self._answers is None:
            return results
        return [self._review.added(index, result) for index, result in enumerate(results)]

    def _verdicts(self, reason: str | None) -> list[Result]:
        if self._answers is None:
            return [Result(name=name, reason=reason) for name in self._questions.names]
        results = self._answers.results(reason)
        for index, early in enumerate(self._early.results(reason)):
            if early.decided and not results[index].decided:
                results[index] = early
        if self._one_start is not None:
            results = [*map(self._one_start.result, results)]
        if not self._traces:
            results = [replace(result, trace=None) for result in results]
        for index, prop in enumerate(self.properties):
            if isinstance(prop.query, Uncheckable):
                results.insert(index, Result(name=prop.name, reason=prop.query.reason))
        pairs = zip(self.properties, results, strict=False)
        results = [self._unless_vacuous(result, _dual(p).query, reason) for p, result in pairs]
        if self._deadlocks:
            results = [*map(self._deadlocks.added, self.properties, results)]
        for index, at in self._definedness.items():
            defined = self._answers.result(self._answers.goals[at], reason)
            results[index] = unless_undefined(results[index], defined)
        return [
            _opposite(result) if isinstance(prop.query, SomeRun) else result
            for prop, result in zip(self.properties, results, strict=True)
        ]


def _decide(problem: Problem, answers: Answers, budget: Budget) -> None:
    """A step that never ends stops an exploration, but other runs may still meet a fault."""
    try:
        solve(problem, answers, budget)
    except EndlessEffectError as error:
        answers.reasons |= dict.fromkeys(answers.goals, error)
    if problem.options.cross_check or problem.options.engine not in ("auto", "explicit"):
        return
    for goal, reason in list(answers.reasons.items()):
        match goal.written, reason, goal.answer:
            case Invariant(Not(Raises())), EndlessEffectError(), None:
                found = Answers([Property("", goal.written)])
                analysis = Analysis(with_endless_steps_idle(problem.model))
                solve(
                    Problem(analysis, Options(engine="explicit"), traces=problem.traces),
                    found,
                    budget,
                )
                if (answer := found.goals[0].answer) and answer.verdict is False:
                    answers.record(goal, answer)


def _dual(prop: Property) -> Property:
    """Some run meets a formula unless every run breaks it. Other properties stay as they are."""
    if isinstance(prop.query, SomeRun):
        return replace(prop, query=Ltl(Not(prop.query.formula)))
    return prop


def _opposite(result: Result) -> Result:
    return result if result.verdict is None else replace(result, verdict=not result.verdict)


def check_task(
    questions: Questions, options: Options, *, traces: bool, soundness: bool, why: bool = False
) -> "CheckTask | SoundnessTask":
    if not soundness:
        return CheckTask(questions, options, traces=traces, reviews=True, why=why)
    if why:
        raise InputError("soundness always says why, and has no tree of evidence")
    if questions._replace(constants=None) != Questions():
        raise InputError("soundness is checked by itself, without formulas or fairness")
    from satura.tasks.soundness.task import SoundnessTask

    return SoundnessTask(options, traces=traces)
