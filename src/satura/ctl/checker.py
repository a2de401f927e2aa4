"""Takes a list of properties to their results.

The initial state goes first. Then searches on the fly share the time with the exploration, and
what they leave open is decided on the finished state space.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from satura.ctl.answers import Answers
from satura.ctl.deciding import Decider
from satura.ctl.graph import Graph, Node
from satura.ctl.local import LocalView
from satura.ctl.questions import Question, question_of
from satura.ctl.space import Exploration, StateSpace
from satura.ctl.steps import Steps, trace_of
from satura.ctl.tracing import MAY_BE_SHORTER
from satura.ctl.witness import last_moves, shown_claim
from satura.logic.syntax import Fairness, Formula, Property
from satura.ltl.automaton import Automaton
from satura.model.budget import Budget
from satura.model.caching import cached_property
from satura.model.errors import LimitError, OutOfTimeError
from satura.model.results import reason_for
from satura.model.system import Model
from satura.model.trace import Trace

if TYPE_CHECKING:
    from satura.onthefly.turns import Turns

INITIAL_STATE = "initial-state"  # the engine named for a verdict that needed no exploration
ON_THE_FLY = "on-the-fly"

# In the Meter's units.
_HEAD_START = 500_000  # for each automaton, before the exploration is set up
_LONE_TURN = 20_000_000
_LONE_TURNS = 10  # once the exploration has failed, unless there is a time limit to end them

_PATIENCE_SECONDS = 2.0  # in which the exploration goes on only for the sake of shorter traces

# It is given `between_slices`, and the explicit exploration to use if it uses one.
Explore = Callable[[Callable[[int], None], Callable[[], Exploration]], StateSpace[Any]]


class _SettledError(Exception):
    """Ends an exploration that nothing waits for."""


class Checker:
    """One thread works, and any other may read or add to `answers` meanwhile."""

    def __init__(
        self,
        model: Model,
        properties: Sequence[Property],
        budget: Budget,
        *,
        traces: bool,
        fairness: Sequence[Fairness] = (),
        on_the_fly: bool = True,
    ) -> None:
        self.answers = Answers(prop.name for prop in properties)
        self._model = model
        self._properties = properties
        self._budget = budget
        self._traces = traces
        self._on_the_fly = on_the_fly
        self._graph = Graph(model, budget, fairness)
        self._steps = Steps(model, budget)
        self._initial = LocalView(self._graph, self._steps, model.initial_state)
        self._questions: dict[int, Question] = {}
        self._restated: dict[int, Formula] = {}
        self._roughly_traced: dict[int, Node] = {}  # the true formula that each trace shows
        self._started = time.monotonic()

    def run(self, explore: Explore) -> None:
        """Calls `explore` only if something is left open."""
        self.decide_initially()
        automata = {i: q for i, q in self._open().items() if isinstance(q, Automaton)}
        self._search(automata, _HEAD_START * len(automata))
        with suppress(_SettledError):
            self._stop_if_settled()
            if (space := self._explore(explore)) is not None:
                self.finish(space)

    def decide_initially(self) -> None:
        """Comes before the other steps."""
        for index in self.answers.open:
            try:
                question = question_of(self._properties[index].query, self._graph)
            except OutOfTimeError:
                raise
            except LimitError as error:
                self.answers.give_up(index, reason_for(error))
                continue
            if question is not None:
                self._questions[index] = question
                verdict, trace = self._at_a_glance(question)
                if verdict is not None:
                    self.answers.record(index, verdict=verdict, engine=INITIAL_STATE, trace=trace)

    def search(self, work: int) -> bool:
        """Share this much work among the searches on the fly. Says whether any is left."""
        return self._search(self._open(), work)

    def finish(self, space: StateSpace[Any]) -> None:
        """Decide what is open on the finished space, and then find the traces."""
        decider = Decider(space, self._graph, self._initial, self._steps, self.answers)
        failures = decider.decide(self._open(), self._latest, self.search, traces=self._traces)
        self._search_alone(failures)
        decider.find_traces(self._roughly_traced)

    def withdraw(self, index: int) -> None:
        """From any thread: spend no more work on a property."""
        self.answers.give_up(index, "it was withdrawn")

    def restate(self, index: int, formula: Formula) -> None:
        """From any thread: go on with a simpler formula that has the same verdict."""
        self._restated[index] = formula

    def _open(self) -> dict[int, Question]:
        return {
            index: self._latest(index) for index in filter(self.answers.is_open, self._questions)
        }

    def _latest(self, index: int) -> Question:
        if (formula := self._restated.pop(index, None)) is not None:
            self._questions[index] = self._graph.add(formula)
        return self._questions[index]

    def _at_a_glance(self, question: Question) -> tuple[bool | None, Trace | None]:
        if isinstance(question, Automaton):
            arcs = (arc for arc in question.arcs if arc.source == 0)
            targets = {arc.target for arc in arcs if self._initial.value(arc.label)}
            if question.sink in targets:
                return False, Trace(()) if self._traces else None
            return None if targets else True, None
        if not isinstance(question, Node) or (verdict := self._initial.value(question)) is None:
            return None, None
        claim = shown_claim(self._graph, question, verdict, self._initial.value)
        if claim is None or not self._traces:
            return verdict, None
        moves = last_moves(self._steps, self._model.initial_state, claim.operands[-1])
        return verdict, trace_of(self._model, moves)

    def _explore(self, explore: Explore) -> StateSpace[Any] | None:
        try:
            return explore(self._between_slices, self._watching_exploration)
        except OutOfTimeError:
            raise
        except (LimitError, MemoryError) as error:
            reason = reason_for(error)
        self._search_alone(dict.fromkeys(self._open(), reason))  # now that its memory is free
        return None

    def _between_slices(self, work: int) -> None:
        self.search(work)
        self._stop_if_settled()

    def _stop_if_settled(self) -> None:
        is_patient = self._roughly_traced and time.monotonic() < self._started + _PATIENCE_SECONDS
        if not is_patient and not any(map(self.answers.is_open, self._questions)):
            raise _SettledError

    def _watching_exploration(self) -> Exploration:
        from satura.onthefly.goals import WatchingExploration

        def report(index: int, verdict: bool, trace: Trace | None) -> None:
            if not self.answers.record(index, verdict=verdict, engine="explicit", trace=trace):
                self._roughly_traced.pop(index, None)
                self.answers.explain(index, trace=trace, note=None)

        formulas = {i: q for i, q in self._open().items() if isinstance(q, Node)}
        return WatchingExploration(
            self._graph, formulas, report, self._stop_if_settled, traces=self._traces
        )

    def _search(self, questions: Mapping[int, Question], work: int, *, alone: bool = False) -> bool:
        if not self._on_the_fly or not questions:
            return False
        for index, (verdict, trace, note) in self._turns.advance(questions, work, alone=alone):
            is_first = self.answers.record(
                index, verdict=verdict, engine=ON_THE_FLY, trace=trace, note=note
            )
            if is_first and isinstance(node := questions[index], Node) and note == MAY_BE_SHORTER:
                self._roughly_traced[index] = node if verdict else self._graph.negation(node)
        return self._turns.is_busy

    def _search_alone(self, reasons: dict[int, str]) -> None:
        """For the properties that the state space cannot decide, each with the reason why."""
        turns = 0
        try:
            while turns < _LONE_TURNS or self._budget.deadline < math.inf:
                self._budget.status = "searching on the fly"
                if not self._search(self._open(), _LONE_TURN, alone=True):
                    break
                turns += 1
        finally:
            for index, reason in reasons.items():
                self.answers.give_up(index, reason)

    @cached_property
    def _turns(self) -> "Turns":
        from satura.onthefly.turns import Turns

        return Turns(self._graph, traces=self._traces)
