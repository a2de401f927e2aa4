"""Polynomials with exact coefficients in a few numbered variables, and their sums over ranges.

Most nets need none, so FLINT is loaded with the first.
"""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, TypeAlias

from satura.kernel.core.meter import Meter
from satura.structure.counting.equations import Rational

if TYPE_CHECKING:
    from flint import fmpq_mpoly

Polynomial: TypeAlias = "fmpq_mpoly"

_MOST_VARIABLES = 40
_MOST_DEGREE = 400
_MOST_TERMS = 200_000
_MOST_PRODUCTS = 20_000_000  # of two terms, in one multiplication
_CALL_WORK = 1000
_SHORT_BITS = 100_000  # of a binomial coefficient that Python finds in milliseconds


class TooLargeError(Exception):
    """The result could pass the limits above."""


def ways_to_share(tokens: int, places: int) -> int:
    """A binomial coefficient. `math.comb` can take minutes, which no limit could interrupt."""
    fewer, more = sorted((tokens, places - 1))
    if fewer * more.bit_length() <= _SHORT_BITS:
        return math.comb(more + fewer, fewer)
    from flint import fmpz

    return int(fmpz(more + 1).rising(fewer) // fmpz(1).rising(fewer))


def constant_of(polynomial: Polynomial) -> Fraction:
    """The value of one that has no variables."""
    return sum((Fraction(int(n.p), int(n.q)) for n in polynomial.coeffs()), Fraction())


def all_variables(polynomial: Polynomial) -> list[int]:
    """Those of its ring, in the order of its exponents."""
    return [int(name[1:]) for name in polynomial.context().names()]


def variables_of(polynomial: Polynomial) -> list[int]:
    degrees = zip(all_variables(polynomial), polynomial.degrees(), strict=True)
    return [variable for variable, degree in degrees if degree > 0]


def is_root(polynomial: Polynomial, variable: int, value: int) -> bool:
    """Whatever the other variables are."""
    return bool(polynomial.subs({f"p{variable}": value}).is_zero())


class Ring:
    """FLINT stores an exponent for every variable of a ring, so each ring has only a few."""

    def __init__(self, variables: Iterable[int], meter: Meter) -> None:
        from flint import fmpq_mpoly_ctx

        self.variables = sorted(set(variables))
        if len(self.variables) > _MOST_VARIABLES:
            raise TooLargeError
        self._meter = meter
        self._context = fmpq_mpoly_ctx.get([f"p{variable}" for variable in self.variables])

    def adopt(self, polynomial: Polynomial) -> Polynomial:
        return polynomial.project_to_context(self._context)

    def constant(self, value: Rational) -> Polynomial:
        return self._context.constant(value.numerator) / value.denominator

    def variable(self, variable: int) -> Polynomial:
        return self._context.gen(self.variables.index(variable))

    def affine(self, terms: Mapping[int, Rational], constant: Rational) -> Polynomial:
        return sum(
            (self.variable(v) * self.constant(w) for v, w in terms.items()), self.constant(constant)
        )

    def multiply(self, left: Polynomial, right: Polynomial) -> Polynomial:
        products = len(left) * len(right)
        if products > _MOST_PRODUCTS or left.total_degree() + right.total_degree() > _MOST_DEGREE:
            raise TooLargeError
        self._meter.spend(_CALL_WORK + 10 * products)
        if len(product := left * right) > _MOST_TERMS:
            raise TooLargeError
        return product

    def sharings(self, tokens: Polynomial, places: int) -> Polynomial:
        """In how many ways the tokens can be shared out among the places."""
        if tokens.is_constant():
            return self.constant(ways_to_share(math.floor(constant_of(tokens)), places))
        product = self.constant(1)
        for step in range(1, places):
            product = self.multiply(product, tokens / step + 1)
        return product

    def substitute(self, polynomial: Polynomial, variable: int, value: Polynomial) -> Polynomial:
        return self._evaluate(self.coefficients(polynomial, variable), value)

    def sum(
        self, polynomial: Polynomial, variable: int, low: Polynomial, high: Polynomial
    ) -> Polynomial:
        """Over the variable's values from `low` to `high`, which must be at least `low - 1`."""
        from flint import fmpq_poly

        coefficients = self.coefficients(polynomial, variable)
        # The sum of x^n for x below b is (B(b) - B(0)) / (n + 1), by Bernoulli's polynomial n + 1.
        primitive = [self.constant(0)] * (len(coefficients) + 1)
        for power, coefficient in enumerate(coefficients, 1):
            self._meter.spend(power * (_CALL_WORK + 10 * len(coefficient)))
            for lower, number in enumerate(fmpq_poly.bernoulli_poly(power).coeffs()):
                if number:
                    primitive[lower] += coefficient * (number / power)
        return self._evaluate(primitive, high + 1) - self._evaluate(primitive, low)

    def coefficients(self, polynomial: Polynomial, variable: int) -> list[Polynomial]:
        """Of the variable's powers, from 0 up."""
        index = self.variables.index(variable)
        found: list[Polynomial] = []
        while not polynomial.is_zero():
            self._meter.spend(_CALL_WORK + 20 * len(polynomial))
            polynomial, rest = divmod(polynomial, self._context.gen(index))
            found.append(rest)
        return found

    def _evaluate(self, coefficients: list[Polynomial], value: Polynomial) -> Polynomial:
        result = self.constant(0)
        for coefficient in reversed(coefficients):
            result = self.multiply(result, value) + coefficient
        return result
