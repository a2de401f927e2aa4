"""Takes a list of properties to their results: first every verdict, then the traces."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from satura.ctl.graph import Graph, Node
from satura.ctl.local import LocalView
from satura.ctl.sets import Sets
from satura.ctl.space import StateSpace
from satura.ctl.steps import Steps, trace_of
from satura.ctl.tracing import Tracer
from satura.ctl.verdicts import Verdicts
from satura.ctl.witness import last_moves, path_claim
from satura.logic.syntax import Ltl, Maximum, Never, Property
from satura.model.budget import Budget
from satura.model.results import Result
from satura.model.system import Model

INITIAL_STATE = "initial-state"  # the engine named for a verdict that needed no exploration
FIRST_ALLOWANCE = 1_000_000  # in the Meter's units


class Checker:
    """One thread works, and any other may read `decided` and `results` meanwhile."""

    def __init__(
        self, model: Model, properties: Sequence[Property], budget: Budget, *, traces: bool
    ) -> None:
        self.decided: list[Result] = []  # in the order of their verdicts; it only grows
        self._properties = properties
        self._budget = budget
        self._traces = traces
        self._graph = Graph(model, budget)
        self._steps = Steps(model, budget)
        self._initial = LocalView(self._graph, self._steps, model.initial_state)
        self._results = [Result(name=prop.name) for prop in properties]
        self._to_trace: dict[int, Node] = {}  # the true formula that each trace has to show

    def results(self, reason: str | None) -> list[Result]:
        """The results so far, with `reason` for whatever is missing."""
        results = list(self._results)
        for index, result in enumerate(results):
            if not result.decided and result.reason is None:
                results[index] = replace(result, reason=reason)
            elif index in self._to_trace and result.trace is None and result.note is None:
                results[index] = replace(result, note=f"no trace: {reason}")
        return results

    def run(self, explore: Callable[[], StateSpace[Any]]) -> None:
        """Calls `explore` only if the initial state leaves something open."""
        remaining = [i for i in range(len(self._results)) if not self._decide_initially(i)]
        if remaining:
            sets = Sets(explore())
            verdicts = Verdicts(self._graph, self._initial, sets)
            self._take_turns({i: self._decide(i, verdicts, sets) for i in remaining}, sets)
            self._find_traces(Tracer(self._graph, sets, verdicts, self._steps))

    def _decide_initially(self, index: int) -> bool:
        query = self._properties[index].query
        if isinstance(query, Maximum):
            return False
        if isinstance(query, Ltl | Never):
            self._update(index, reason="LTL is not supported")
            return True
        node = self._graph.add(query)
        verdict = self._initial.value(node)
        if verdict is None:
            return False
        trace = None
        if claim := self._claim(node, verdict, self._initial.value):
            model = self._steps.model
            trace = trace_of(
                model, last_moves(self._steps, model.initial_state, claim.operands[-1])
            )
        self._record(index, verdict=verdict, engine=INITIAL_STATE, trace=trace)
        return True

    def _take_turns(self, deciders: dict[int, Iterator[None]], sets: Sets[Any]) -> None:
        """The property that has had the least work goes next."""
        meter = sets.space.meter
        queue = [(0, index) for index in deciders]
        while queue:
            total = len(self._results)
            self._budget.status = f"checking: {len(queue)} of {total} properties are open"
            self._budget.check()
            spent, index = heapq.heappop(queue)
            before = meter.work
            for _ in deciders[index]:
                heapq.heappush(queue, (spent + meter.work - before, index))
                break

    def _decide(self, index: int, verdicts: Verdicts[Any], sets: Sets[Any]) -> Iterator[None]:
        query = self._properties[index].query
        question = query if isinstance(query, Maximum) else self._graph.add(query)
        allowance = FIRST_ALLOWANCE
        while question not in verdicts.failures:
            if isinstance(question, Maximum):
                if (value := (yield from verdicts.maximum(question, allowance))) is not None:
                    return self._record(index, value=value, engine=sets.space.engine)
            elif (verdict := (yield from verdicts.decide(question, allowance))) is not None:
                if self._claim(question, verdict, verdicts.known):
                    self._to_trace[index] = question if verdict else self._graph.negation(question)
                return self._record(index, verdict=verdict, engine=sets.space.engine)
            allowance *= 2
        self._update(index, reason=verdicts.failures[question])

    def _claim(
        self, node: Node, verdict: bool, known: Callable[[Node], bool | None]
    ) -> Node | None:
        """What a trace of the verdict starts to show, if it is to have one."""

        def choose(options: list[Node]) -> Node:
            return next(filter(known, options))

        shown = node if verdict else self._graph.negation(node)
        return path_claim(self._graph, shown, choose) if self._traces else None

    def _find_traces(self, tracer: Tracer[Any]) -> None:
        for node, trace, note in tracer.findings(self._to_trace.values()):
            for index in [index for index, shown in self._to_trace.items() if shown is node]:
                self._update(index, trace=trace, note=note)

    def _update(self, index: int, **changes: Any) -> None:
        self._results[index] = replace(self._results[index], **changes)

    def _record(self, index: int, **answer: Any) -> None:
        self._update(index, **answer)
        self.decided.append(self._results[index])
