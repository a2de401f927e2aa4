"""Structural facts about a net: bounds on its places, and the events that may fire."""

import math
from collections import Counter

from satura.model.syntax import Terms, opposite
from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.caching import cached_property
from satura.structure.bounds import bounds
from satura.structure.dead_events import firable_events
from satura.structure.incidence import incidence_of
from satura.structure.invariants import Flow
from satura.structure.units import unit_bounds


class Facts:
    """Of an ordinary net. Whoever proves more may lower `bounds` or take events out of `live`."""

    def __init__(self, model: Model, semiflows: list[Flow], budget: Budget) -> None:
        self.model = model
        self._incidence = incidence = incidence_of(model, budget)
        self.bounds = bounds(model, semiflows)
        firable = firable_events(model, model.initial_state, budget)
        # The events that may fire. It is replaced and never changed, since threads share it.
        self.live = frozenset(incidence.fitting(firable, self.bounds))
        for place, bound in enumerate(unit_bounds(model, self.live)):
            if bound is not None and ((known := self.bounds[place]) is None or bound < known):
                self.bounds[place] = bound
        for place, may_rise in enumerate(incidence.written(self.live, upward=True)):
            if not may_rise:
                self.bounds[place] = model.initial_state[place]

    def greatest(self, terms: Terms) -> int | None:
        """A value that the sum never exceeds."""
        if not self.may_rise(terms):
            return sum([weight * self.model.initial_state[place] for place, weight in terms])
        total = 0
        for place, weight in terms:
            if weight > 0:
                if (bound := self.bounds[place]) is None:
                    return None
                total += weight * bound
        return total

    def may_rise(self, terms: Terms) -> bool:
        rises = self._incidence.falls(opposite(terms))
        if math.inf not in rises.values():
            return not self.live.isdisjoint(rises)
        changes: Counter[int] = Counter()
        for place, weight in terms:
            for event, resets, amount in self._live_writers(place):
                if resets and (weight < 0 or amount > 0):
                    return True
                changes[event] += weight * amount
        return any(change > 0 for change in changes.values())

    @cached_property
    def writers(self) -> list[list[tuple[int, bool, int]]]:
        """By place: an event that changes it, whether it resets, and its amount."""
        return list(map(self._live_writers, range(len(self.bounds))))

    def _live_writers(self, place: int) -> list[tuple[int, bool, int]]:
        return [write for write in self._incidence.writers(place) if write[0] in self.live]
