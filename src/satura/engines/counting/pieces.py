"""The markings of a piece of a reduced net: the solutions of its flows, or else a diagram."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace

from satura.engines.exploration.explore import explore
from satura.engines.options import Options
from satura.kernel.core.meter import Meter
from satura.model.syntax import Terms
from satura.model.system import Model
from satura.ordering.heuristics import OrderFactory
from satura.runtime.budget import Budget
from satura.runtime.caching import cached_property
from satura.runtime.errors import OutOfWorkError
from satura.statespace.mdd.space import MddSpace
from satura.statespace.mdd.weighted_count import WeightedCounter
from satura.structure.analysis import Analysis
from satura.structure.counting.completeness import prove_complete
from satura.structure.counting.solutions import Trap, Unknown, count_solutions, greatest_solution
from satura.structure.counting.subnets import Weighting
from satura.structure.invariants import Flow

_PROOF_WORK = 20_000_000
_SOLUTION_WORK = 1_000_000_000


class Piece:
    def __init__(
        self, model: Model, budget: Budget, options: Options, on_exploring: Callable[[Model], None]
    ) -> None:
        self._analysis, self._budget, self._options = Analysis(model), budget, options
        self._on_exploring = on_exploring
        self._counts: dict[Weighting, int] = {}
        self._maxima: dict[Terms, int] = {}
        self._counter: WeightedCounter | None = None  # once it has a diagram

    def count(self, weighting: Weighting) -> int:
        """Not yet divided by the denominator."""
        if weighting not in self._counts:
            if (count := self._solve(weighting)) is None:
                self._counter = self._counter or WeightedCounter(self._space, weighting)
                count = self._counter.count(weighting)
            self._counts[weighting] = count
        return self._counts[weighting]

    def bound(self, place: int) -> int:
        """No marking has more tokens there. Call it after `count`."""
        if self._counter is None:
            return self._unknowns[place].bound
        return self._largest_values[place]

    def maximum(self, terms: Terms) -> int:
        """Of a sum with positive weights. Call it after `count`."""
        if terms not in self._maxima:
            if self._counter is None:
                unknowns, flows = list(self._unknowns.values()), self._analysis.flows(self._budget)
                traps, meter = self._traps or [], Meter(self._budget)
                self._maxima[terms] = greatest_solution(unknowns, flows, traps, meter, dict(terms))
            elif len(terms) == 1:
                self._maxima[terms] = sum(weight * self.bound(place) for place, weight in terms)
            else:
                self._maxima[terms] = self._space.maximum(terms)
        return self._maxima[terms]

    def _solve(self, weighting: Weighting) -> int | None:
        if self._counter is not None or weighting.factors or self._traps is None:
            return None
        shares, needs = weighting.shares, weighting.needs
        unknowns = [Unknown(p, u.bound - needs[p], shares[p]) for p, u in self._unknowns.items()]
        if any(unknown.bound < 0 for unknown in unknowns):
            return 0
        flows = [
            Flow(terms, total - sum(weight * needs[place] for place, weight in terms))
            for terms, total in self._analysis.flows(self._budget)
        ]
        traps = [trap for trap in self._traps if not any(needs[place] for place in trap)]
        meter = Meter(self._budget)
        meter.allow(_SOLUTION_WORK)
        with suppress(OutOfWorkError):
            return count_solutions(unknowns, flows, traps, meter)
        return None

    @cached_property
    def _traps(self) -> list[Trap] | None:
        """Those of a proof that the markings are the solutions of the flows."""
        facts, meter = self._analysis.facts(self._budget), Meter(self._budget)
        meter.allow(_PROOF_WORK)
        if None not in facts.bounds:
            with suppress(OutOfWorkError):
                return prove_complete(facts, self._analysis.flows(self._budget), meter)
        return None

    @cached_property
    def _unknowns(self) -> Mapping[int, Unknown]:
        """By place, in a good order."""
        analysis, bounds = self._analysis, self._analysis.facts(self._budget).bounds
        order = OrderFactory(analysis.model, self._budget, analysis).order("force", "places")
        return {place: Unknown(place, bounds[place] or 0) for place in order.variables}

    @cached_property
    def _space(self) -> MddSpace:
        model, options = self._analysis.model, replace(self._options, engine="mdd")
        self._on_exploring(model)
        space = explore(model, self._budget, options, analysis=self._analysis)
        assert isinstance(space, MddSpace)
        return space

    @cached_property
    def _largest_values(self) -> Mapping[int, int]:
        levels = enumerate(reversed(self._space.encoding.order.levels), 1)
        return {
            place: value
            for level, places in levels
            for place, value in zip(places, self._space.layers.largest_values(level), strict=True)
        }
