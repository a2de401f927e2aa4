"""Checks proofs that a condition never holds: inductive invariants, cases and Farkas sums."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from satura.evidence.claims import Literal, alternatives, is_temporal, operands
from satura.evidence.firing import RejectedError
from satura.model import syntax as f
from satura.model.evidence import EQUATIONS, Contradiction, Inequality, LinearInvariant, Proof
from satura.model.expressions import MAX_VALUE
from satura.model.syntax import Formula, Terms, opposite
from satura.model.system import Model, State
from satura.runtime.budget import Budget


class Junction(NamedTuple):
    needs_all: bool  # or else any
    parts: tuple["Inequality | Junction", ...]


Condition = Inequality | Junction
Cases = Mapping[Terms, int]  # the least upper bound that is assumed of each sum
TRUE, FALSE = Junction(True, ()), Junction(False, ())


def is_excluded(condition: Condition, cases: Cases) -> bool:
    if isinstance(condition, Junction):
        combine = any if condition.needs_all else all
        return combine(is_excluded(part, cases) for part in condition.parts)
    return cases.get(opposite(condition.terms), math.inf) < -condition.bound


class LinearNet:
    """A net whose places never go below zero."""

    def __init__(self, model: Model, budget: Budget) -> None:
        arcs = model.factors if model.kind == "net" else ()
        least = (
            amount + max(low, 0) * (not resets) for a in arcs for _, low, _, resets, amount in a
        )
        if model.kind != "net" or min((*least, *model.initial_state), default=0) < 0:
            raise RejectedError("invariants are for nets whose places never go below zero")
        self._model, self._budget = model, budget
        self._guard = cache(self._guard_of)
        self._touching: list[list[int]] = [[] for _ in model.variables]
        for event, own in enumerate(arcs):
            for arc in own:
                self._touching[arc.variable].append(event)

    def necessary(self, formula: Formula, literals: Iterable[Literal]) -> Condition:
        """What a marking has to meet, for the formula's operands to have these values in it."""
        parts = operands(formula)
        return Junction(True, tuple(self._condition(parts[at], value) for at, value in literals))

    def require_inductive(self, invariants: Sequence[LinearInvariant], state: State) -> set[int]:
        """They hold in the state and after every step. Gives the events that they disable."""
        dead: set[int] = set()
        for number, (kind, terms, bound) in enumerate(invariants, start=1):
            sides = [(dict(terms), bound)]
            sides += [(dict(opposite(terms)), -bound)] * (kind in EQUATIONS)
            events = {event for place, _ in terms for event in self._touching[place]} - dead
            for weights, most in sides:
                if sum(weight * state[place] for place, weight in weights.items()) > most:
                    raise RejectedError(f"invariant {number} does not hold in the state")
                falling = sum(weight < 0 for weight in weights.values())
                for event in events:
                    self._budget.check()
                    least, rise, after = self._effect(event, weights, falling)
                    if least > most:
                        dead.add(event)
                    elif rise > 0 and after > most and event not in dead:
                        label = self._model.events[event].label
                        raise RejectedError(f"{label!r} may break invariant {number}")
        return dead

    def require_refuted(self, condition: Condition, proof: Proof) -> None:
        """No marking meets both the condition and the invariants."""
        pending: list[dict[Terms, int]] = [{}]
        for step in proof.steps:
            self._budget.check()
            if not pending:
                raise RejectedError("its proof goes on after the last case")
            cases = pending.pop()
            if isinstance(step, Inequality):
                for terms, bound in step.negated(), step:
                    pending.append(cases | {terms: min(bound, cases.get(terms, bound))})
            elif not (
                _adds_up(step, cases, proof.invariants)
                if step.cases or step.invariants
                else is_excluded(condition, cases)
            ):
                raise RejectedError("its invariants do not rule out a case of the proof")
        if pending:
            raise RejectedError("its proof leaves out a case")

    def _effect(
        self, event: int, weights: Mapping[int, int], falling: int
    ) -> tuple[float, float, float]:
        """Where the event is enabled: the sum's least value, greatest rise, and greatest result.

        `falling` counts the negative weights. Only an infinite value is not an integer.
        """
        least = rise = after = 0
        rising, unbounded_rise = len(weights) - falling, False
        for place, low, high, resets, amount in self._model.factors[event]:
            if weight := weights.get(place, 0):
                low, is_capped = max(low, 0), high < MAX_VALUE
                smallest, largest = (low, high) if weight > 0 else (high, low)
                least += weight * smallest
                rise += weight * (amount - smallest * resets)
                after += weight * (amount + largest * (not resets))
                falling -= weight < 0 and is_capped
                rising -= weight > 0 and (is_capped or resets)
                unbounded_rise |= resets and weight < 0 and not is_capped
        return (
            -math.inf if falling else least,
            math.inf if unbounded_rise else rise,
            math.inf if rising else after,
        )

    def _condition(self, formula: Formula, value: bool) -> Condition:
        model = self._model
        match formula:
            case f.Truth(truth):
                return TRUE if truth == value else FALSE
            case f.Comparison(terms, "==" | "!=" as relation, bound):
                equal = (relation == "==") == value
                sides = _at_most(terms, bound, equal), _at_most(terms, bound - 1, not equal)
                return Junction(equal, sides)
            case f.Comparison(terms, relation, bound):
                is_below = relation in ("<", "<=")
                return _at_most(terms, bound - (relation in ("<", ">=")), is_below == value)
            case f.Fireable(events):
                return Junction(not value, tuple(self._enabled(event, value) for event in events))
            case f.Deadlock():
                events = tuple(range(len(model.events)))
                return Junction(value, tuple(self._guard(event, not value) for event in events))
            case f.Initial():
                start = enumerate(model.initial_state)
                same = f.And(tuple(f.Comparison(((p, 1),), "==", tokens) for p, tokens in start))
                return self._condition(same, value)
            case _ if is_temporal(formula) or isinstance(formula, f.Atom):
                return TRUE
        ways = alternatives(formula, value)
        return Junction(False, tuple(self.necessary(formula, way) for way in ways))

    def _enabled(self, event: int, value: bool) -> Condition:
        events = self._model.events if self._model.has_priorities else ()
        higher = (at for at, rival in enumerate(events) if rival.priority > events[event].priority)
        yielding = (self._guard(rival, not value) for rival in higher)
        return Junction(value, (self._guard(event, value), *yielding))

    def _guard_of(self, event: int, value: bool) -> Condition:
        tests = []
        for place, low, high, _, _ in self._model.factors[event]:
            tests += [_at_most(((place, 1),), low - 1, not value)] * (low > 0)
            tests += [_at_most(((place, 1),), high, value)] * (high < MAX_VALUE)
        return Junction(value, tuple(tests))


def _at_most(terms: Terms, bound: int, value: bool) -> Condition:
    """`terms <= bound` has this value. Whole numbers allow the bound to be rounded down."""
    if not value:
        terms, bound = opposite(terms), -bound - 1
    if bound >= 0 and all(weight <= 0 for _, weight in terms):
        return TRUE
    if bound < 0 and all(weight >= 0 for _, weight in terms):
        return FALSE
    unit = math.gcd(*[weight for _, weight in terms])
    return Inequality(tuple([(place, weight // unit) for place, weight in terms]), bound // unit)


def _adds_up(step: Contradiction, cases: Cases, invariants: Sequence[LinearInvariant]) -> bool:
    """To `tokens <= a negative number`."""
    if not all(cases.get(c.terms, math.inf) <= c.bound and times > 0 for c, times in step.cases):
        return False
    addends = list(step.cases)
    for index, times in step.invariants:
        if not 0 <= index < len(invariants) or (times < 0 and invariants[index].kind != "flow"):
            return False
        addends.append((Inequality(*invariants[index][1:]), times))
    weights: Counter[int] = Counter()
    for (terms, _), times in addends:
        for place, weight in terms:
            weights[place] += times * weight
    total = sum(times * inequality.bound for inequality, times in addends)
    return total < 0 and all(weight >= 0 for weight in weights.values())
