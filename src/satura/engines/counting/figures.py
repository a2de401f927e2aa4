"""The figures of a net's state space, from its reduction equations and the pieces that are left."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction

from satura.engines.counting.pieces import Piece
from satura.engines.options import Options
from satura.kernel.core.meter import Meter
from satura.model.expressions import MAX_VALUE
from satura.model.syntax import FigureName
from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.errors import LimitError
from satura.structure.analysis import Analysis
from satura.structure.components import connected_components
from satura.structure.counting.equations import (
    Affine,
    Equation,
    Rational,
    greatest_sum,
    places_of,
    under_guard,
)
from satura.structure.counting.multiplicity import Multiplicity
from satura.structure.counting.polynomials import variables_of
from satura.structure.counting.rules import shrink
from satura.structure.counting.subnets import Subnet, independent_subnets
from satura.structure.facts import Facts
from satura.structure.reduction.net import MutableNet

_WORTHWHILE = 1.1  # the least shrinkage at which a piece is worth exploring
_MOST_INHIBITORS = 8  # of one transition: each doubles the work for its edges
_EQUATION_WORK = 200

_Guard = tuple[tuple[int, int], ...]  # places, and the tokens that they need


class _NoGainError(LimitError):
    """The reductions do not help with this."""


class _Component:
    """Places whose tokens do not depend on any others, with their equations and their pieces."""

    def __init__(self, meter: Meter) -> None:
        self.places: list[int] = []
        self.equations: list[Equation] = []
        self.states = 0
        self._pieces: list[tuple[Subnet, Piece]] = []
        self._homes: dict[int, tuple[int, int]] = {}  # of a place that is left: its piece and place
        self._meter = meter
        self._counts: dict[Hashable, int] = {}

    def add(self, subnet: Subnet, piece: Piece) -> None:
        self._homes |= {place: (len(self._pieces), n) for n, place in enumerate(subnet.places)}
        self._pieces.append((subnet, piece))

    def count(self, guard: Mapping[int, int]) -> int:
        """The markings that have at least these tokens."""
        self._meter.spend(_EQUATION_WORK * (1 + len(self.equations)))
        if (shifted := under_guard(self.equations, guard)) is None:
            return 0
        equations, needs = shifted
        changed = (new for new, old in zip(equations, self.equations, strict=True) if new != old)
        if (key := (tuple(changed), frozenset(needs.items()))) not in self._counts:
            self._counts[key] = self._weighted_count(equations, needs)
        return self._counts[key]

    def greatest(self, places: Sequence[int]) -> Affine:
        self._meter.spend(_EQUATION_WORK * (1 + len(self.equations)))
        return greatest_sum(self.equations, places)

    def bound(self, total: Affine) -> Rational:
        homes = ((*self._homes[place], weight) for place, weight in total.terms)
        return sum((w * self._pieces[n][1].bound(place) for n, place, w in homes), total.constant)

    def maximum(self, total: Affine) -> int:
        scale = math.lcm(*[weight.denominator for _, weight in total.terms])
        terms: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        for place, weight in total.terms:
            number, own = self._homes[place]
            terms[number].append((own, int(weight * scale)))
        most = sum(self._pieces[n][1].maximum(tuple(own)) for n, own in terms.items())
        return _whole(Fraction(most, scale) + total.constant)

    def _weighted_count(self, equations: Sequence[Equation], needs: Mapping[int, int]) -> int:
        self._meter.spend(_EQUATION_WORK * (len(equations) + len(self._homes)))
        weights = Multiplicity(self._meter)
        if not all(map(weights.apply, equations)):
            raise _NoGainError
        if any(len({self._homes[p][0] for p in variables_of(f)}) > 1 for f in weights.factors):
            raise _NoGainError
        total = weights.scale
        for subnet, piece in self._pieces:
            weighting = subnet.weighting(weights, needs)
            total *= Fraction(piece.count(weighting), weighting.denominator)
        return _whole(total)


class ReducedFigures:
    def __init__(self, facts: Facts, components: Sequence[_Component], budget: Budget) -> None:
        self._facts, self._components, self._budget = facts, components, budget
        self._states = math.prod(component.states for component in components)

    def value(self, name: FigureName) -> int | None:
        """None if it does not follow from the equations."""
        if name == "states":
            return self._states
        with suppress(_NoGainError):
            if name == "max_tokens_per_marking":
                return sum(each.maximum(each.greatest(each.places)) for each in self._components)
            if name == "max_tokens_in_place":
                return self._largest_value()
            if name == "edges":
                return self._edges()
        return None

    def _largest_value(self) -> int:
        largest = max(self._facts.model.initial_state, default=0)
        for component in self._components:
            sums = {component.greatest([place]) for place in component.places}
            for total in sorted(sums, key=component.bound, reverse=True):
                if component.bound(total) >= largest + 1:
                    largest = max(largest, component.maximum(total))
        return largest

    def _edges(self) -> int:
        owners = {place: each for each in self._components for place in each.places}
        # By the components that guards touch: the markings of those in which they hold.
        enabling: Counter[frozenset[_Component]] = Counter()
        for guard, times in self._guards().items():
            parts: defaultdict[_Component, dict[int, int]] = defaultdict(dict)
            for place, tokens in guard:
                parts[owners[place]][place] = tokens
            counts = (component.count(part) for component, part in parts.items())
            enabling[frozenset(parts)] += times * math.prod(counts)
        edges = 0
        for touched, count in enabling.items():
            self._budget.check()
            edges += self._states // math.prod(each.states for each in touched) * count
        return edges

    def _guards(self) -> Counter[_Guard]:
        guards: Counter[_Guard] = Counter()
        for event in self._facts.live:
            self._budget.check()
            for guard, sign in self._without_inhibitors(event):
                guards[guard] += sign
        return guards

    def _without_inhibitors(self, event: int) -> Iterator[tuple[_Guard, int]]:
        """Guards to add and to subtract, by inclusion and exclusion."""
        factors, bounds = self._facts.model.factors[event], self._facts.bounds
        needs = {factor.variable: factor.low for factor in factors if factor.low > 0}
        too_many = [
            (place, high + 1)
            for place, _, high, _, _ in factors
            if high < (MAX_VALUE if (bound := bounds[place]) is None else min(bound, MAX_VALUE))
        ]
        if len(too_many) > _MOST_INHIBITORS:
            raise _NoGainError
        for size in range(len(too_many) + 1):
            for chosen in itertools.combinations(too_many, size):
                yield tuple(sorted((needs | dict(chosen)).items())), (-1) ** size


def reduced_figures(
    analysis: Analysis,
    budget: Budget,
    options: Options,
    on_shrinkage: Callable[[float], None] = lambda ratio: None,
) -> ReducedFigures | None:
    """None if reducing does not help.

    `on_shrinkage` is told the net's places over those of each piece that has to be explored.
    """

    def on_exploring(piece: Model) -> None:
        if (ratio := len(analysis.model.variables) / len(piece.variables)) < _WORTHWHILE:
            raise _NoGainError
        on_shrinkage(ratio)

    facts, meter = analysis.facts(budget), Meter(budget)
    net = MutableNet(facts, budget)
    weights = shrink(net, meter)
    subnets = list(independent_subnets(net, weights))
    ties = (*map(places_of, weights.equations), *(subnet.places for subnet in subnets))
    together = {p: members[0] for members in connected_components(ties) for p in members}
    components: defaultdict[int, _Component] = defaultdict(lambda: _Component(meter))
    for place in range(len(analysis.model.variables)):
        components[together[place]].places.append(place)
    for equation in weights.equations:
        components[together[equation.place]].equations.append(equation)
    pieces: dict[Hashable, Piece] = {}
    for subnet in subnets:
        if (key := subnet.key) not in pieces:
            pieces[key] = Piece(subnet.model, budget, options, on_exploring)
        components[together[subnet.places[0]]].add(subnet, pieces[key])
    try:
        for component in components.values():
            component.states = component.count({})
    except _NoGainError:
        return None
    return ReducedFigures(facts, list(components.values()), budget)


def _whole(number: Rational) -> int:
    assert number.denominator == 1, "the weights of the reduced net do not add up"
    return number.numerator
