"""What the jobs beside the main exploration do for one goal."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any, Literal, NamedTuple

from satura.ctl.checker import ON_THE_FLY, Checker
from satura.ctl.formulas import Formulas
from satura.ctl.graph import Graph
from satura.ctl.tracing import MAY_BE_SHORTER
from satura.explicit.search.hunt import Finding, Hunt
from satura.logic.syntax import Comparison, Formula, Maximum, Property
from satura.model.budget import Budget
from satura.model.results import Result
from satura.model.system import Model
from satura.onthefly import search_for
from satura.portfolio.board import Goal
from satura.portfolio.options import Options
from satura.portfolio.whole import explorer
from satura.structure.facts import Facts
from satura.structure.reduction import Reduction, reduce_for
from satura.structure.reduction.traces import original_trace

WALK, SEARCH, EQUATION = "walk", "search", "state-equation"
REDUCED = "reduction+"  # before the name of an engine that worked on a reduced net

# In the Meter's units.
TURN = 2_000_000
_WORK_BEFORE_REDUCING = 10_000_000
_WORK_PER_ARC = 1000  # about what it takes to reduce a net

_WORTH_A_DIAGRAM = 0.9  # of the places, at most, are left in a net that gets a diagram of its own

Method = Literal["search", "equation", "diagram"]
Work = Callable[[Budget], Result | None]


class Setting(NamedTuple):
    model: Model
    options: Options
    traces: bool
    without: frozenset[str]  # the engines that may not be used
    facts: Callable[[Budget], Facts] | None  # None unless the model is an ordinary net


def result_of(finding: Finding, *, traces: bool) -> Result:
    """The verdict on `EF target`."""
    trace = finding.trace if traces else None
    return Result(
        name="",
        verdict=finding.trace is not None,
        engine=WALK if finding.method.endswith("walk") else SEARCH,
        trace=trace,
        note=MAY_BE_SHORTER if trace and trace.events else None,
    )


class Attempt:
    """Searches for one goal, on a net that is reduced for it. Other methods join from there."""

    def __init__(
        self, goal: Goal, setting: Setting, start: Callable[[Method, Work], None], seed: int
    ) -> None:
        self._setting = setting
        self._start = start
        self._seeds = count(seed << 16)
        self._model, self._query, self._target = setting.model, goal.query, goal.target
        self._reduction: Reduction | None = None
        self._may_reduce = setting.options.reduce and setting.facts is not None
        self._suggestions: list[dict[int, int]] = []

    def run(self, budget: Budget) -> Result | None:
        """It may be called again after a MemoryError."""
        if self._may_reduce:
            # The shared walks have looked for a target already.
            first_look = _WORK_BEFORE_REDUCING + _WORK_PER_ARC * sum(map(len, self._model.factors))
            if self._target is None and (result := self._search(budget, first_look)):
                return result
            self._reduce(budget)
            self._may_reduce = False
        if isinstance(self._query, Maximum):
            return self._told(self._maximum(self._query, budget), budget)
        return self._told(self._search(budget), budget)

    def _reduce(self, budget: Budget) -> None:
        assert self._setting.facts is not None
        reduction = reduce_for(self._query, self._setting.facts(budget), budget)
        whole = self._model
        if reduction is None or _size(reduction.model) == _size(whole):
            return
        self._reduction, self._model, self._query = reduction, reduction.model, reduction.query
        if self._target is not None:
            assert isinstance(self._query, Formula)
            graph = Graph(self._model, budget)
            node = graph.add(self._query)
            self._target = Formulas().of(graph.target(node) or node)
            self._start("equation", self._solve)
        if len(self._model.variables) <= _WORTH_A_DIAGRAM * len(whole.variables):
            self._start("diagram", self._explore)

    def _search(self, budget: Budget, work: int | None = None) -> Result | None:
        """With no `work`, until it is decided."""
        traces, without = self._setting.traces, self._setting.without
        if isinstance(self._query, Maximum):
            return None
        if self._target is not None and without.isdisjoint((WALK, SEARCH)):
            return self._hunt(self._target, budget)
        if ON_THE_FLY in without:
            return None
        search = search_for(self._query, self._model, budget, traces=traces)
        while (finding := search.advance(work or TURN)) is None:
            if work is not None:
                return None
        return Result(name="", engine=ON_THE_FLY, **finding._asdict())

    def _hunt(self, target: Formula, budget: Budget) -> Result:
        traces = self._setting.traces
        hunt = Hunt(self._model, [target], budget, seed=next(self._seeds))
        while not (findings := hunt.run(TURN, shorten=traces)):
            while self._suggestions:
                hunt.suggest(0, self._suggestions.pop())
        return result_of(findings[0], traces=traces)

    def _solve(self, budget: Budget) -> Result | None:
        assert self._target is not None
        equation = self._equation(budget)
        if (solution := equation.solve(self._target)) is None:
            return Result(name="", verdict=False, engine=REDUCED + EQUATION)
        if solution.firings:
            self._suggestions.append(solution.firings)
        return None

    def _maximum(self, query: Maximum, budget: Budget) -> Result | None:
        """Looks for a state that meets the state equation's bound, and else for the next value."""
        if self._setting.facts is None or not self._setting.without.isdisjoint((EQUATION, SEARCH)):
            return None
        least = sum(weight * self._model.initial_state[place] for place, weight in query.terms)
        if (most := self._equation(budget).greatest(query.terms, least)) is None:
            return None
        engine = EQUATION
        while most > least and not self._hunt(Comparison(query.terms, ">=", most), budget).verdict:
            most, engine = most - 1, SEARCH
        return Result(name="", value=most + query.offset, engine=engine)

    def _equation(self, budget: Budget) -> Any:
        from satura.kernel.meter import Meter
        from satura.structure.equation.solver import StateEquation

        return StateEquation(Facts(self._model, budget), Meter(budget))

    def _explore(self, budget: Budget) -> Result | None:
        model, options = self._model, replace(self._setting.options, jobs=1)
        properties = [Property("", self._query)]
        checker = Checker(model, properties, budget, traces=self._setting.traces, on_the_fly=False)
        checker.run(explorer(model, budget, options))
        return self._told(checker.answers[0], budget) if checker.answers[0].decided else None

    def _told(self, result: Result | None, budget: Budget) -> Result | None:
        """In terms of the user's net."""
        if result is None or self._reduction is None:
            return result
        result = replace(result, engine=f"{REDUCED}{result.engine}")
        if result.trace is None:
            return result
        trace = original_trace(result.trace, self._reduction, self._setting.model, budget)
        if trace is None:
            return replace(result, trace=None, note="no trace: it is too long, or never repeats")
        return replace(result, trace=trace, note=MAY_BE_SHORTER if trace.events else None)


def _size(model: Model) -> tuple[int, int]:
    return len(model.variables), len(model.events)
