"""Translates state predicates to and-or trees of linear inequalities."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from satura.logic.constructors import terms_of
from satura.model import syntax
from satura.model.syntax import Formula, Terms, opposite
from satura.structure import guards
from satura.structure.facts import Facts

TOLERANCE = 1e-6
_FEW_PARTS = 16  # among more, repeats are looked for


class AtMost(NamedTuple):
    terms: Terms  # their weights have no common divisor
    bound: int

    def negated(self) -> "AtMost":
        return AtMost(opposite(self.terms), -self.bound - 1)


class Junction(NamedTuple):
    needs_all: bool  # or else any
    parts: tuple["AtMost | Junction", ...]


Condition = AtMost | Junction
TRUE, FALSE = Junction(True, ()), Junction(False, ())


def at_most(terms: Terms, bound: int) -> Condition:
    if not terms:
        return TRUE if bound >= 0 else FALSE
    unit = math.gcd(*[weight for _, weight in terms])
    if unit > 1:
        terms = tuple((column, weight // unit) for column, weight in terms)
    return AtMost(terms, bound // unit)


def junction(needs_all: bool, parts: Iterable[Condition]) -> Condition:
    flat: list[Condition] = []
    for part in parts:
        if isinstance(part, Junction) and part.needs_all == needs_all:
            flat += part.parts
        elif isinstance(part, Junction) and not part.parts:
            return part
        else:
            flat.append(part)
    flat = list(dict.fromkeys(flat)) if len(flat) > _FEW_PARTS else flat
    return flat[0] if len(flat) == 1 else Junction(needs_all, tuple(flat))


def shortfall(condition: Condition, point: Sequence[float]) -> float:
    """How far the point is from meeting the condition."""
    if isinstance(condition, AtMost):
        excess = sum([weight * point[column] for column, weight in condition.terms])
        excess -= condition.bound
        return excess if excess > TOLERANCE else 0
    if condition.needs_all:
        return sum([shortfall(part, point) for part in condition.parts])
    least = math.inf
    for part in condition.parts:
        if not (least := min(least, shortfall(part, point))):
            break
    return least


class Translator:
    """Gives a condition that holds in every reachable marking in which a formula has a value."""

    def __init__(self, facts: Facts) -> None:
        self._facts, self._model = facts, facts.model
        # By identity, since hashing a formula walks all of it. The entry keeps the id in use.
        self._done: dict[tuple[int, bool], tuple[Formula, Condition]] = {}
        self._inequalities: dict[tuple[Terms, int], Condition] = {}

    def condition(self, formula: Formula, value: bool = True) -> Condition:
        key = id(formula), value
        if key not in self._done:
            self._done[key] = formula, self._translate(formula, value)
        return self._done[key][1]

    def _translate(self, formula: Formula, value: bool) -> Condition:
        model = self._model
        match formula:
            case syntax.Truth(truth):
                return TRUE if truth == value else FALSE
            case syntax.Not(operand):
                return self.condition(operand, not value)
            case syntax.And(operands) | syntax.Or(operands):
                needs_all = isinstance(formula, syntax.And) == value
                joined = junction(needs_all, (self.condition(part, value) for part in operands))
                return joined if needs_all else self._strengthened(joined)
            case syntax.Comparison(terms, "==" | "!=" as relation, bound):
                equal = (relation == "==") == value
                sides = (terms, bound - (not equal)), (opposite(terms), -bound - (not equal))
                return junction(equal, (self._at_most(*side) for side in sides))
            case syntax.Comparison(terms, relation, bound):
                bound -= relation in ("<", ">=")
                if (relation in ("<", "<=")) == value:
                    return self._at_most(terms, bound)
                return self._at_most(opposite(terms), -bound - 1)
            case syntax.Fireable(events):
                live = filter(self._may_fire, events)
                return self.condition(guards.enabling(model, live), value)
            case syntax.Deadlock():
                return self.condition(guards.deadlock(model), value)
        return TRUE

    def greatest(self, terms: Terms) -> int | None:
        """A value that the sum never exceeds, by the bounds of the places alone."""
        return self._facts.greatest(self.upper_bound(terms))

    def upper_bound(self, terms: Terms) -> Terms:
        """A sum of the program's columns that is never less."""
        return terms

    def _may_fire(self, event: int) -> bool:
        return event in self._facts.live

    def _at_most(self, terms: Terms, bound: int) -> Condition:
        if (terms, bound) not in self._inequalities:
            most, least = self._facts.greatest(terms), self._facts.greatest(opposite(terms))
            if most is not None and most <= bound:
                condition: Condition = TRUE
            else:
                condition = FALSE if least is not None and -least > bound else at_most(terms, bound)
            self._inequalities[terms, bound] = condition
        return self._inequalities[terms, bound]

    def _strengthened(self, choice: Condition) -> Condition:
        """With one inequality in place of those that fail only where their sum is greatest.

        So "some input of this transition is empty" needs no case split in a safe net.
        """
        if isinstance(choice, AtMost) or choice.needs_all:
            return choice
        tight, others = [], []
        for part in choice.parts:
            if isinstance(part, AtMost) and self._greatest(part.terms) == part.bound + 1:
                tight.append(part)
            else:
                others.append(part)
        if len(tight) < 2:
            return choice
        total: Counter[int] = Counter()
        for part in tight:
            total.update(dict(part.terms))
        merged = at_most(terms_of(total), sum(part.bound + 1 for part in tight) - 1)
        return junction(False, [merged, *others])

    def _greatest(self, terms: Terms) -> int | None:
        bounds = [(self._facts.bounds[place], weight) for place, weight in terms if weight > 0]
        known = [bound * weight for bound, weight in bounds if bound is not None]
        return sum(known) if len(known) == len(bounds) else None
