"""The reduction equations, which tie the places of a net to those of its reduced net.

They carry a guard, or a sum to maximise, from the one to the other.
"""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

Rational = int | Fraction


class Affine(NamedTuple):
    """Its weights are positive."""

    terms: tuple[tuple[int, Rational], ...]
    constant: Rational


class Merge(NamedTuple):
    """The place now holds the tokens of the others too. They can be shared out in any way."""

    place: int
    others: frozenset[int]


class Substitution(NamedTuple):
    """The place is gone, and always held this many tokens."""

    place: int
    value: Affine
    least: int = 0  # that the value can be. Where it is negative, no marking may be counted.


class Drain(NamedTuple):
    """The place is gone, and held any number up to this, whatever the others held."""

    place: int
    tokens: int


Equation = Merge | Substitution | Drain


def places_of(equation: Equation) -> list[int]:
    match equation:
        case Merge(place, others):
            return [place, *others]
        case Substitution(place, value):
            return [place, *dict(value.terms)]
    return [equation.place]


def under_guard(
    equations: Iterable[Equation], guard: Mapping[int, int]
) -> tuple[tuple[Equation, ...], dict[int, int]] | None:
    """The equations between the tokens that the places hold beyond those that the guard needs.

    With them come the tokens that the remaining places need. None if no marking has enough.
    """
    needs, shifted = dict(guard), []
    for equation in equations:
        match equation:
            case Merge(place, others):
                if moved := sum([needs.pop(other) for other in list(needs) if other in others]):
                    needs[place] = needs.get(place, 0) + moved
            case Substitution(place, (terms, constant)):
                need = needs.pop(place, 0)
                constant += sum([weight * needs[p] for p, weight in terms if p in needs]) - need
                if constant < 0 and not terms:
                    return None
                least = min(max(math.ceil(constant), -need), 0)
                equation = Substitution(place, Affine(terms, constant), least)
            case Drain(place, tokens):
                equation = Drain(place, tokens - needs.pop(place, 0))
                if equation.tokens < 0:
                    return None
        shifted.append(equation)
    return tuple(shifted), needs


def greatest_sum(equations: Iterable[Equation], places: Iterable[int]) -> Affine:
    """The most tokens in the places, of all the markings that one of the reduced net stands for."""
    weights: dict[int, Rational] = dict.fromkeys(places, 1)
    total: Rational = 0
    for equation in equations:
        match equation:
            case Merge(place, others):
                if members := weights.keys() & others:
                    weights[place] = max(weights.pop(p, 0) for p in (place, *members))
            case Substitution(place, (terms, constant)) if place in weights:
                weight = weights.pop(place)
                total += weight * constant
                for other, times in terms:
                    weights[other] = weights.get(other, 0) + weight * times
            case Drain(place, tokens) if place in weights:
                total += weights.pop(place) * tokens
    return Affine(tuple(sorted(weights.items())), total)
