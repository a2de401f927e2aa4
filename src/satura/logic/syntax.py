"""The syntax tree of formulas. Names are resolved: it holds indexes into one Model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Terms = tuple[tuple[int, int], ...]  # a linear sum: (variable, nonzero coefficient), by variable
Relation = Literal["<", "<=", "==", "!=", ">=", ">"]


@dataclass(frozen=True, slots=True)
class Truth:
    value: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    terms: Terms
    relation: Relation
    bound: int


@dataclass(frozen=True, slots=True)
class Fireable:
    """At least one of the events is enabled."""

    events: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Deadlock:
    """No event is enabled."""


@dataclass(frozen=True, slots=True)
class Initial:
    """This is the initial state."""


@dataclass(frozen=True, slots=True)
class Not:
    operand: Formula


@dataclass(frozen=True, slots=True)
class And:
    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Or:
    operands: tuple[Formula, ...]


@dataclass(frozen=True, slots=True)
class Equivalent:
    left: Formula
    right: Formula


@dataclass(frozen=True, slots=True)
class Next:
    operand: Formula


@dataclass(frozen=True, slots=True)
class Finally:
    operand: Formula


@dataclass(frozen=True, slots=True)
class Globally:
    operand: Formula


@dataclass(frozen=True, slots=True)
class Until:
    hold: Formula
    goal: Formula


@dataclass(frozen=True, slots=True)
class Exists:
    path: PathFormula


@dataclass(frozen=True, slots=True)
class Forall:
    path: PathFormula


PathFormula = Next | Finally | Globally | Until
Atom = Truth | Comparison | Fireable | Deadlock | Initial
Formula = Atom | Not | And | Or | Equivalent | Exists | Forall


@dataclass(frozen=True, slots=True)
class Maximum:
    """A numeric query: the greatest value of `terms + offset` in a reachable state."""

    terms: Terms
    offset: int = 0


@dataclass(frozen=True, slots=True)
class Property:
    name: str
    query: Formula | Maximum
