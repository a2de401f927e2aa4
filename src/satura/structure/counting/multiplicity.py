"""How many of the user's markings each marking of a reduced net stands for.

That number is a product of polynomials in the places. Berthomieu, Le Botlan and Dal Zilio,
"Counting Petri net markings from reduction equations".
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

from satura.kernel.core.meter import Meter
from satura.structure.counting.equations import (
    Affine,
    Drain,
    Equation,
    Merge,
    Rational,
    Substitution,
)
from satura.structure.counting.polynomials import (
    Polynomial,
    Ring,
    TooLargeError,
    constant_of,
    is_root,
    variables_of,
    ways_to_share,
)


class Multiplicity:
    """An operation that would make too large a polynomial changes nothing, and gives False."""

    def __init__(self, meter: Meter) -> None:
        self.equations: list[Equation] = []  # those that it has applied
        self._meter = meter
        self._scale: Rational = 1
        self._factors: dict[int, Polynomial] = {}
        self._holders: defaultdict[int, set[int]] = defaultdict(set)  # by place, its factors
        self._next = 0
        # By place: among how many places its tokens can be shared out at will. That is a binomial
        # factor, which is kept apart since its degree may be in the thousands.
        self._shares: dict[int, int] = {}

    def apply(self, equation: Equation) -> bool:
        match equation:
            case Merge(place, others):
                is_applied = self._merge(place, sorted(others))
            case Substitution(place, value, least):
                is_applied = self._vanishes(place, least) and self._substitute(place, value)
            case Drain(place, tokens):
                is_applied = self._drain(place, tokens)
        if is_applied:
            self.equations.append(equation)
        return is_applied

    def _merge(self, kept: int, others: Iterable[int]) -> bool:
        members = [kept, *others]
        plain = [place for place in members if not self._holders[place]]
        tied = [place for place in members if self._holders[place]]
        shares = sum(self._shares.get(place, 1) for place in plain)
        if not tied:
            self._forget_shares(members)
            self._shares[kept] = shares
            return True
        try:
            ring, product = self._product(tied, [kept, *plain[:1]])
            if plain:
                product = ring.multiply(product, ring.sharings(ring.variable(plain[0]), shares))
            first, *rest = [*tied, *plain[:1]]
            for place in rest:
                total = ring.variable(first)
                product = ring.substitute(product, first, total - ring.variable(place))
                product = ring.sum(product, place, ring.constant(0), total)
            product = ring.substitute(product, first, ring.variable(kept))
        except TooLargeError:
            return False
        self._replace(members, [product])
        return True

    def _vanishes(self, place: int, least: int) -> bool:
        """Whether the product is 0 at each of the place's values from `least` to -1."""
        factors = self.factors_of([place])
        return all(
            any(is_root(factor, place, value) for factor in factors)
            for value in range(-self._shares.get(place, 1), least - 1, -1)
        )

    def _substitute(self, place: int, value: Affine) -> bool:
        shares, terms = self._shares.get(place, 1), dict(value.terms)
        results = []
        try:
            for factor in self.factors_of([place]):
                ring = Ring([*variables_of(factor), *terms], self._meter)
                tokens = ring.affine(terms, value.constant)
                results.append(ring.substitute(ring.adopt(factor), place, tokens))
            if shares > 1 and terms:
                ring = Ring(terms, self._meter)
                results.append(ring.sharings(ring.affine(terms, value.constant), shares))
        except TooLargeError:
            return False
        if not terms:
            self._scale *= ways_to_share(math.floor(value.constant), shares)
        self._replace([place], results)
        return True

    def _drain(self, place: int, tokens: int) -> bool:
        if not self._holders[place]:
            shares = self._shares.pop(place, 1)
            self._scale *= ways_to_share(tokens, shares + 1)
            return True
        try:
            ring, product = self._product([place], [])
            product = ring.sum(product, place, ring.constant(0), ring.constant(tokens))
        except TooLargeError:
            return False
        self._replace([place], [product])
        return True

    @property
    def scale(self) -> Rational:
        """The factor that depends on no place."""
        return self._scale

    @property
    def factors(self) -> list[Polynomial]:
        return list(self._factors.values())

    def factors_of(self, places: Iterable[int]) -> list[Polynomial]:
        return [self._factors[number] for number in self._numbers(places)]

    @property
    def shares(self) -> Mapping[int, int]:
        """With `n` tokens, such a place has the further factor `comb(n + shares - 1, n)`."""
        return self._shares

    def _product(self, places: list[int], further: list[int]) -> tuple[Ring, Polynomial]:
        """Of all that depends on the places, in a ring that has the further variables too."""
        factors = self.factors_of(places)
        variables = [variable for factor in factors for variable in variables_of(factor)]
        ring = Ring([*variables, *places, *further], self._meter)
        product = ring.constant(1)
        for factor in factors:
            product = ring.multiply(product, ring.adopt(factor))
        for place in places:
            sharings = ring.sharings(ring.variable(place), self._shares.get(place, 1))
            product = ring.multiply(product, sharings)
        return ring, product

    def _numbers(self, places: Iterable[int]) -> list[int]:
        return sorted({number for place in places for number in self._holders[place]})

    def _replace(self, places: list[int], factors: list[Polynomial]) -> None:
        self._forget_shares(places)
        for number in self._numbers(places):
            for variable in variables_of(self._factors.pop(number)):
                self._holders[variable].remove(number)
        for factor in factors:
            if factor.is_constant():
                self._scale *= constant_of(factor)
                continue
            self._next += 1
            self._factors[self._next] = factor
            for variable in variables_of(factor):
                self._holders[variable].add(self._next)

    def _forget_shares(self, places: list[int]) -> None:
        for place in places:
            self._shares.pop(place, None)
