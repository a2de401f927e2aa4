"""Splits a reduced net into independent subnets, whose counts multiply."""

import math
from collections.abc import Hashable, Iterator, Mapping
from typing import NamedTuple

from satura.model.system import Model
from satura.runtime.errors import TokenOverflowError
from satura.structure.components import connected_components
from satura.structure.counting.multiplicity import Multiplicity
from satura.structure.counting.polynomials import Polynomial, all_variables, variables_of
from satura.structure.reduction.net import MutableNet

Monomial = tuple[tuple[int, int], ...]  # pairs of a place and its power
PolynomialTerms = tuple[tuple[Monomial, int], ...]  # a polynomial with whole coefficients


class Weighting(NamedTuple):
    """A marking counts as often as the factors and shares say, over `denominator`.

    They speak of the tokens beyond those that it `needs`. With fewer it does not count.
    """

    factors: tuple[PolynomialTerms, ...]
    shares: tuple[int, ...]  # by place, as in Multiplicity
    needs: tuple[int, ...]  # by place
    denominator: int


class Subnet(NamedTuple):
    model: Model
    places: tuple[int, ...]  # their numbers in the whole net

    @property
    def key(self) -> Hashable:
        """Subnets with equal keys have the same markings."""
        return self.model.initial_state, frozenset(self.model.factors)

    def weighting(self, weights: Multiplicity, needs: Mapping[int, int]) -> Weighting:
        """Each factor must have all of its places in the subnet, or none."""
        index = {place: number for number, place in enumerate(self.places)}
        whole = [_whole(factor, index) for factor in weights.factors_of(self.places)]
        return Weighting(
            tuple(terms for terms, _ in whole),
            tuple(weights.shares.get(place, 1) for place in self.places),
            tuple(needs.get(place, 0) for place in self.places),
            math.prod(denominator for _, denominator in whole),
        )


def independent_subnets(net: MutableNet, weights: Multiplicity) -> Iterator[Subnet]:
    ties = (*zip(net.tokens), *net.at_transition.values(), *map(variables_of, weights.factors))
    for members in connected_components(ties):
        if (model := net.as_model(members)) is None:
            raise TokenOverflowError
        yield Subnet(model, tuple(members))


def _whole(factor: Polynomial, index: dict[int, int]) -> tuple[PolynomialTerms, int]:
    denominator = math.lcm(*[int(number.denominator) for number in factor.coeffs()])
    places = all_variables(factor)
    terms = tuple(
        (
            tuple((index[p], int(power)) for p, power in zip(places, powers, strict=True) if power),
            int((number * denominator).numerator),
        )
        for powers, number in factor.terms()
    )
    return terms, denominator
