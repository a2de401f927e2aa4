"""The markings of a piece of a reduced net: known from its structure, or else explored."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Protocol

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
from satura.structure.counting.blocking import Network, as_network, greatest_sum
from satura.structure.counting.completeness import prove_complete
from satura.structure.counting.convolution import Convolution
from satura.structure.counting.knots import all_markings, knotted_markings
from satura.structure.counting.solutions import Trap, Unknown, count_solutions, greatest_solution
from satura.structure.counting.subnets import Weighting
from satura.structure.invariants import Flow

_PROOF_WORK = 20_000_000
_SOLUTION_WORK = 1_000_000_000
_KNOT_WORK = 5_000_000_000


class _Markings(Protocol):
    """One description of a piece's markings. It gives None for what it cannot say."""

    def count(self, weighting: Weighting) -> int | None: ...

    def bound(self, place: int) -> int: ...

    def maximum(self, terms: Terms) -> int | None: ...


class Piece:
    """It keeps to the cheapest description that has had an answer to every question so far."""

    def __init__(
        self, model: Model, budget: Budget, options: Options, on_exploring: Callable[[Model], None]
    ) -> None:
        self._analysis, self._budget, self._options = Analysis(model), budget, options
        self._on_exploring = on_exploring
        self._counts: dict[Weighting, int] = {}
        self._maxima: dict[Terms, int] = {}
        self._structural = self._from_structure()

    def count(self, weighting: Weighting) -> int:
        """Not yet divided by the denominator."""
        if weighting not in self._counts:
            self._counts[weighting] = self._ask(lambda markings: markings.count(weighting))
        return self._counts[weighting]

    def bound(self, place: int) -> int:
        """No marking has more tokens there."""
        return self._markings.bound(place)

    def maximum(self, terms: Terms) -> int:
        """Of a sum with positive weights."""
        if terms not in self._maxima:
            self._maxima[terms] = self._ask(lambda markings: markings.maximum(terms))
        return self._maxima[terms]

    def _ask(self, question: Callable[[_Markings], int | None]) -> int:
        while (answer := question(self._markings)) is None:
            self._markings = self._next()
        return answer

    @cached_property
    def _markings(self) -> _Markings:
        return self._next()

    def _next(self) -> _Markings:
        if markings := next(self._structural, None):
            return markings
        model, options = self._analysis.model, replace(self._options, engine="mdd")
        self._on_exploring(model)
        space = explore(model, self._budget, options, analysis=self._analysis)
        assert isinstance(space, MddSpace)
        return _Diagram(space)

    def _from_structure(self) -> Iterator[_Markings]:
        analysis, budget = self._analysis, self._budget
        if network := as_network(analysis.model, Meter(budget)):
            with suppress(OutOfWorkError):
                yield _KnotFree(network, budget)
        facts, meter = analysis.facts(budget), Meter(budget)
        meter.allow(_PROOF_WORK)
        if None not in facts.bounds:
            with suppress(OutOfWorkError):
                if (traps := prove_complete(facts, analysis.flows(budget), meter)) is not None:
                    yield _Solutions(analysis, traps, budget)


class _KnotFree:
    """The markings of a queueing network with blocking: all, less those with a knot."""

    def __init__(self, network: Network, budget: Budget) -> None:
        self._network, self._meter = network, Meter(budget)
        self._meter.allow(_KNOT_WORK)
        self._automata = all_markings(network), knotted_markings(network, self._meter)
        self._sums: dict[tuple[int, ...], list[Convolution]] = {}  # by shares
        self._bounds = {
            place: capacity if place == slots else min(capacity, network.tokens)
            for slots, capacity, waits in network.stations
            for place in (slots, *waits)
        }

    def count(self, weighting: Weighting) -> int | None:
        if weighting.factors:
            return None
        shares, tokens, meter = weighting.shares, self._network.tokens, self._meter
        needs = {place: need for place, need in enumerate(weighting.needs) if need}
        meter.allow(_KNOT_WORK)
        with suppress(OutOfWorkError):
            if shares not in self._sums:
                self._sums[shares] = [Convolution(a, tokens, shares, meter) for a in self._automata]
            every, knotted = self._sums[shares]
            return every.count(needs) - knotted.count(needs)
        return None

    def bound(self, place: int) -> int:
        return self._bounds[place]

    def maximum(self, terms: Terms) -> int | None:
        return greatest_sum(self._network, dict(terms), Meter(self._meter.budget))


class _Solutions:
    """The solutions of the flows that mark the traps."""

    def __init__(self, analysis: Analysis, traps: list[Trap], budget: Budget) -> None:
        self._flows, self._traps, self._budget = analysis.flows(budget), traps, budget
        bounds = analysis.facts(budget).bounds
        order = OrderFactory(analysis.model, budget, analysis).order("force", "places")
        self._unknowns = {place: Unknown(place, bounds[place] or 0) for place in order.variables}

    def count(self, weighting: Weighting) -> int | None:
        if weighting.factors:
            return None
        shares, needs = weighting.shares, weighting.needs
        unknowns = [Unknown(p, u.bound - needs[p], shares[p]) for p, u in self._unknowns.items()]
        if any(unknown.bound < 0 for unknown in unknowns):
            return 0
        flows = [
            Flow(terms, total - sum(weight * needs[place] for place, weight in terms))
            for terms, total in self._flows
        ]
        traps = [trap for trap in self._traps if not any(needs[place] for place in trap)]
        meter = Meter(self._budget)
        meter.allow(_SOLUTION_WORK)
        with suppress(OutOfWorkError):
            return count_solutions(unknowns, flows, traps, meter)
        return None

    def bound(self, place: int) -> int:
        return self._unknowns[place].bound

    def maximum(self, terms: Terms) -> int:
        unknowns, meter = list(self._unknowns.values()), Meter(self._budget)
        return greatest_solution(unknowns, self._flows, self._traps, meter, dict(terms))


class _Diagram:
    def __init__(self, space: MddSpace) -> None:
        self._space = space
        self._counter: WeightedCounter | None = None

    def count(self, weighting: Weighting) -> int:
        self._counter = self._counter or WeightedCounter(self._space, weighting)
        return self._counter.count(weighting)

    def bound(self, place: int) -> int:
        return self._largest_values[place]

    def maximum(self, terms: Terms) -> int:
        if len(terms) == 1:
            return sum(weight * self.bound(place) for place, weight in terms)
        return self._space.maximum(terms)

    @cached_property
    def _largest_values(self) -> Mapping[int, int]:
        levels = enumerate(reversed(self._space.encoding.order.levels), 1)
        return {
            place: value
            for level, places in levels
            for place, value in zip(places, self._space.layers.largest_values(level), strict=True)
        }
