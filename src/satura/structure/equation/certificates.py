"""Finds proofs, for `evidence.linear` to check, that a condition never holds from a marking on.

It is DPLL over linear programs. Each Farkas sum of the state equation gives a weighted sum of
places that no step raises; siphons, traps and semiflows give the other invariants.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satura.evidence.linear import FALSE, TRUE, Cases, Condition, Junction, is_excluded
from satura.kernel.core.meter import Meter
from satura.logic.constructors import terms_of
from satura.model.evidence import Contradiction, Inequality, InvariantKind, LinearInvariant, Proof
from satura.model.syntax import Terms, opposite
from satura.model.system import Model, State
from satura.runtime.budget import Budget
from satura.runtime.caching import cached_property
from satura.structure.analysis import Analysis
from satura.structure.bounds import bounds
from satura.structure.equation.conditions import TOLERANCE
from satura.structure.equation.linear_program import LinearProgram, SolverError, UpperBound
from satura.structure.siphons import ClosedSets, siphons, traps

_DEEPEST = 400  # cases within cases
_ROUNDINGS = 24  # splits on a fraction, in one search
_PLAIN_SIZE = 600  # places, up to which semiflows are tried first: they are easier to read
_PLAIN_SOLVES = 20


class _NoProofError(Exception):
    pass


class _Row(NamedTuple):
    """One side of a place's state equation."""

    place: int
    sign: int


class _Leaf(NamedTuple):
    cases: Sequence[tuple[Inequality, int]] = ()
    invariants: Sequence[tuple[LinearInvariant, int]] = ()


class _Split(NamedTuple):
    case: Inequality
    holds: "_Split | _Leaf"
    fails: "_Split | _Leaf"


_Found = tuple[_Split | _Leaf, set[Inequality]]  # with the cases that it rests on
_Origin = Inequality | LinearInvariant | _Row | int | None  # an int is a place in the empty siphon


class Prover:
    """For an ordinary net."""

    def __init__(self, analysis: Analysis, budget: Budget) -> None:
        self.model: Model = analysis.model
        self.budget = budget
        self._analysis = analysis

    def never(self, condition: Condition, state: State) -> Proof | None:
        """The state is reachable. Raises the budget's errors."""
        attempts = [False] * (len(state) <= _PLAIN_SIZE) + [True]
        for with_equation in attempts:
            try:
                return _Search(self, state, with_equation=with_equation).proof(condition)
            except (_NoProofError, SolverError):
                continue
        return None

    def empty_siphon(self, state: State) -> set[int]:
        """The largest."""
        return self.siphons.largest(place for place, tokens in enumerate(state) if not tokens)

    def semiflows(self) -> list[LinearInvariant]:
        return [LinearInvariant("flow", *flow) for flow in self._analysis.semiflows(self.budget)]

    @cached_property
    def siphons(self) -> ClosedSets:
        return siphons(self.model)

    @cached_property
    def traps(self) -> ClosedSets:
        return traps(self.model)

    @cached_property
    def capacities(self) -> list[LinearInvariant]:
        return [
            LinearInvariant("inequality", ((place, 1),), bound)
            for place, bound in enumerate(bounds(self.model, ()))
            if bound is not None
        ]


def siphon_invariant(places: Sequence[int]) -> LinearInvariant:
    return LinearInvariant("siphon", tuple((place, 1) for place in places), 0)


class _Search:
    def __init__(self, prover: Prover, state: State, *, with_equation: bool) -> None:
        self._prover, self._state, self._model = prover, state, prover.model
        self._solves = math.inf if with_equation else _PLAIN_SOLVES
        self._roundings = _ROUNDINGS
        self._origins: list[_Origin] = [None]  # a bound's `reasons` is its index here
        self._traps: list[LinearInvariant] = []
        self._cases: dict[Terms, int] = {}
        self._empty = prover.empty_siphon(state)
        needs = prover.siphons.secured
        self._dead = {e for e, places in enumerate(needs) if not self._empty.isdisjoint(places)}
        costs = [0] * len(state) + [1] * (len(needs) * with_equation)
        self._program = LinearProgram(costs, Meter(prover.budget))
        for place in self._empty:
            self._limit(((place, 1),), 0, place)
        for invariant in [] if with_equation else prover.semiflows():
            self._limit(invariant.terms, invariant.bound, invariant)
            self._limit(opposite(invariant.terms), -invariant.bound, invariant)
        if with_equation:
            self._add_equation()
        for invariant in prover.capacities:
            self._limit(invariant.terms, invariant.bound, invariant)

    def proof(self, condition: Condition) -> Proof:
        target = _remaining(condition, {})
        pending, order = [self._refute(target, target, 0)[0]], []
        while pending:
            order.append(node := pending.pop())
            pending += (node.fails, node.holds) if isinstance(node, _Split) else ()
        used = {i: None for node in order if isinstance(node, _Leaf) for i, _ in node.invariants}
        # Siphons go first, since the others need not hold for the events that they disable.
        invariants = sorted(used, key=lambda invariant: invariant.kind != "siphon")
        index = {invariant: number for number, invariant in enumerate(invariants)}
        steps = (
            node.case
            if isinstance(node, _Split)
            else Contradiction(tuple(node.cases), tuple((index[i], n) for i, n in node.invariants))
            for node in order
        )
        return Proof(tuple(invariants), tuple(steps))

    def _add_equation(self) -> None:
        first = len(self._state)
        rows = {place: [(place, 1)] for place in range(first)}
        for event, arcs in enumerate(self._model.factors):
            for place, _, _, resets, amount in arcs:
                if resets:
                    rows.pop(place, None)
                elif amount and place in rows and event not in self._dead:
                    rows[place].append((first + event, -amount))
        for place, row in rows.items():
            self._limit(tuple(row), self._state[place], _Row(place, 1))
            self._limit(opposite(tuple(row)), -self._state[place], _Row(place, -1))

    def _limit(self, terms: Terms, bound: int, origin: _Origin) -> None:
        self._origins.append(origin)
        self._program.limit(terms, UpperBound(bound, len(self._origins) - 1))

    def _refute(self, target: Condition, rest: Condition, depth: int) -> _Found:
        """`rest` is what is left of the target under the cases so far, or under fewer."""
        mark, outer = self._program.mark(), dict(self._cases)
        forced: list[tuple[Inequality, int | None]] = []  # each with the bound that it replaced
        while units := list(_units(rest := _remaining(rest, self._cases))):
            self._prover.budget.check()
            for unit in units:
                if isinstance(_remaining(unit, self._cases), Inequality):
                    forced.append((unit, self._cases.get(unit.terms)))
                    self._assume(unit)
        if rest == FALSE:
            tree, used = _Leaf(), _blame(target, self._cases)
        else:
            tree, used = self._solve(target, rest, depth)  # type: ignore[assignment]
        proof: _Split | _Leaf = tree
        for unit, earlier in reversed(forced):
            self._cases.pop(unit.terms)
            self._cases.update({} if earlier is None else {unit.terms: earlier})
            if unit in used:
                self._prover.budget.check()
                denial = unit.negated()
                blamed = _blame(target, self._cases | {denial.terms: denial.bound})
                proof, used = _Split(unit, proof, _Leaf()), (used - {unit}) | (blamed - {denial})
        self._program.undo(mark)
        self._cases = outer
        return proof, used

    def _assume(self, case: Inequality) -> None:
        self._cases[case.terms] = case.bound
        self._limit(*case, case)

    def _solve(self, target: Condition, rest: Condition, depth: int) -> _Found:
        while True:
            self._solves -= 1
            if self._solves < 0 or depth > _DEEPEST:
                raise _NoProofError
            for trap in self._traps:
                self._limit(trap.terms, trap.bound, trap)
            if isinstance(point := self._program.solve(), int):
                leaf = self._leaf()
                return leaf, {case for case, _ in leaf.cases}
            if (case := _broken(rest, point)) is not None or not self._add_traps(point):
                return self._split(target, rest, case or self._rounding(point), depth)

    def _split(self, target: Condition, rest: Condition, case: Inequality, depth: int) -> _Found:
        """A case that its refutation does not rest on is dropped, which is backjumping."""
        trees, used = [], set[Inequality]()
        for side in case, case.negated():
            mark, outer = self._program.mark(), dict(self._cases)
            self._assume(side)
            tree, own = self._refute(target, rest, depth + 1)
            self._program.undo(mark)
            self._cases = outer
            if side not in own:
                return tree, own
            trees.append(tree)
            used |= own - {side}
        return _Split(case, *trees), used

    def _add_traps(self, point: Sequence[float]) -> bool:
        """Those that are marked in the state, and empty in the solution."""
        known, sets, covered = len(self._traps), self._prover.traps, set[int]()
        largest = sets.largest(p for p in range(len(self._state)) if point[p] < TOLERANCE)
        for place in sorted(largest):
            if self._state[place] and place not in covered:
                covered.update(members := sets.around([place], largest))
                trap = LinearInvariant("trap", tuple((member, -1) for member in members), -1)
                if trap in self._traps:
                    raise SolverError  # the point should not have broken it
                self._traps.append(trap)
        return len(self._traps) > known

    def _rounding(self, point: Sequence[float]) -> Inequality:
        self._roundings -= 1
        for place, tokens in enumerate(point[: len(self._state)] if self._roundings > 0 else ()):
            if abs(tokens - round(tokens)) > 100 * TOLERANCE:
                return Inequality(((place, 1),), math.floor(tokens))
        raise _NoProofError

    def _leaf(self) -> _Leaf:
        cases, invariants = [], []
        weights: Counter[int] = Counter()
        empty: dict[int, int] = {}
        for terms, times in self._program.refutation:
            bound = self._program.bound(terms)
            match self._origins[bound.reasons] if bound and times else None:
                case Inequality() as case:
                    cases.append((case, times))
                case LinearInvariant() as invariant:
                    invariants.append((invariant, times if terms == invariant.terms else -times))
                case _Row(place, sign):
                    weights[place] += sign * times
                case int(place):
                    empty[place] = empty.get(place, 0) + times
        if terms := terms_of(weights):
            changes = [
                sum([weights[a.variable] * a.amount for a in f]) for f in self._model.factors
            ]
            for event in (event for event in self._dead if changes[event] > 0):
                needs = self._prover.siphons.secured[event]
                empty.setdefault(next(place for place in needs if place in self._empty), 1)
            invariants.append(self._weighted(terms, "inequality" if any(changes) else "flow"))
        if empty:
            siphon = siphon_invariant(self._prover.siphons.around(empty, self._empty))
            invariants.append((siphon, max(empty.values())))
        return _Leaf(cases, invariants)

    def _weighted(self, terms: Terms, kind: InvariantKind) -> tuple[LinearInvariant, int]:
        """In its lowest terms, and how many times that is taken."""
        times = math.gcd(*[weight for _, weight in terms])
        if kind == "flow" and terms[0][1] < 0:
            times = -times
        terms = tuple((place, weight // times) for place, weight in terms)
        total = sum(weight * self._state[place] for place, weight in terms)
        return LinearInvariant(kind, terms, total), times


def _remaining(condition: Condition, cases: Cases) -> Condition:
    """Flattened, and without what the cases settle."""
    if isinstance(condition, Inequality):
        if cases.get(condition.terms, math.inf) <= condition.bound:
            return TRUE
        return FALSE if is_excluded(condition, cases) else condition
    parts: list[Condition] = []
    for part in (_remaining(part, cases) for part in condition.parts):
        if isinstance(part, Junction) and part.needs_all == condition.needs_all:
            parts += part.parts
        elif isinstance(part, Junction) and not part.parts:
            return part
        else:
            parts.append(part)
    return parts[0] if len(parts) == 1 else Junction(condition.needs_all, tuple(parts))


def _units(condition: Condition) -> Iterator[Inequality]:
    is_conjunction = isinstance(condition, Junction) and condition.needs_all
    for part in condition.parts if is_conjunction else [condition]:  # type: ignore[union-attr]
        if isinstance(part, Inequality):
            yield part


def _blame(condition: Condition, cases: Cases) -> set[Inequality]:
    """Cases that are enough to exclude it."""
    if isinstance(condition, Inequality):
        terms = opposite(condition.terms)
        return {Inequality(terms, cases[terms])}
    if condition.needs_all:
        return _blame(next(part for part in condition.parts if is_excluded(part, cases)), cases)
    return set().union(*(_blame(part, cases) for part in condition.parts))


def _broken(condition: Condition, point: Sequence[float]) -> Inequality | None:
    """An inequality that the point breaks, in the narrowest choice that it fails."""
    if isinstance(condition, Inequality):
        total = sum([weight * point[place] for place, weight in condition.terms])
        return condition if total > condition.bound + TOLERANCE else None
    if condition.needs_all:
        parts = sorted(condition.parts, key=lambda p: isinstance(p, Junction) and len(p.parts))
        return next(filter(None, (_broken(part, point) for part in parts)), None)
    first = None
    for part in condition.parts:
        if (found := _broken(part, point)) is None:
            return None
        first = first or found
    return first
