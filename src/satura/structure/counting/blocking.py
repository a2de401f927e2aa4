"""Recognises closed queueing networks with blocking, whose reachable markings are known.

Tokens move one at a time along a strongly connected graph of places. The places are grouped in
stations, and a token enters a station only if that has a free slot. In a directed graph, a full
station *waits* for the stations that its tokens could move to, and a *knot* is a set of full
stations that wait only for each other. A marking is *loose* if no station is full.

Theorem. Let there be a loose marking, let no move stay within a station, and let all the moves out
of a station of capacity 1 lead to one station. Then each marking without a knot leads to every
loose one.

Proof. Between loose markings, tokens travel one by one unhindered. So it is enough to lower the
number of full stations without making a knot. While one is full, another has two free slots. Give
each token a finite route to such a station, with first steps that leave no knot when stations wait
only along routes. Then some full station K waits for one, L, that is not. If that move makes a
knot, all that L waited for before, directly or not, is full, and one of those, M, waits for L. (An
empty L of capacity 1 counts as waiting for its one successor.) Move M's token instead: a knot would
hold L, and hence M, which is no longer full. Such moves fill no more stations than they free, and
use up the routes, so one of them ends in a station with two free slots.

A knot lasts for ever. So, by the theorem for the reversed graph, a net that reaches a loose marking
from one without a reversed knot reaches exactly the markings without a reversed knot.
"""

import functools
import operator
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from satura.kernel.core.meter import Meter
from satura.model.expressions import MAX_VALUE
from satura.model.system import Model, State
from satura.structure.components import strong_components

_STEP_WORK = 100
_MOST_STATIONS = 4096  # each place has a bit for each

_Transition = tuple[set[int], set[int]]  # its input and output places


class Station(NamedTuple):
    """Sets of stations are bit masks."""

    slots: int | None  # the place that holds its free slots. Without one, it is never full.
    capacity: int
    waits: Mapping[int, int]  # by place: the stations that its tokens can have come from


class Network(NamedTuple):
    stations: Sequence[Station]
    tokens: int


def as_network(model: Model, meter: Meter) -> Network | None:
    """If it is one that reaches exactly the markings in which `waits` makes no knot."""
    transitions: list[_Transition] = []
    for factors in model.factors:
        meter.spend(_STEP_WORK)
        arcs = {(max(f.low, 0), f.amount, f.high, f.resets) for f in factors}
        inputs = {f.variable for f in factors if f.amount < 0}
        outputs = {f.variable for f in factors if f.amount > 0}
        if arcs != {(1, -1, MAX_VALUE, False), (0, 1, MAX_VALUE, False)}:
            return None
        if len(inputs) > 2 or len(outputs) > 2:
            return None
        transitions.append((inputs, outputs))
    for inputs, outputs in transitions[:1]:
        for first, its_slots in ((p, q) for p in sorted(inputs) for q in (*sorted(outputs), None)):
            meter.spend(_STEP_WORK * len(transitions))
            routing = _routing(transitions, first, its_slots)
            if routing and (network := _checked(*routing, model.initial_state, meter)):
                return network
    return None


def _routing(
    transitions: Sequence[_Transition], first: int, its_slots: int | None
) -> tuple[dict[int, int | None], list[tuple[int, int]]] | None:
    """The slots of each place and the moves, which follow from the slots of one place."""
    takers: defaultdict[int, list[_Transition]] = defaultdict(list)
    for transition in transitions:
        for place in transition[0]:
            takers[place].append(transition)
    slots, moves, pending = {first: its_slots}, [], [first]
    for source in pending:
        for inputs, outputs in takers[source]:
            targets = outputs - {slots[source]}
            if len(targets) != 1 or len(outputs) != 1 + (slots[source] is not None):
                return None
            (target,), taken = targets, min(inputs - {source}, default=None)
            if target not in slots:
                pending.append(target)
            if slots.setdefault(target, taken) != taken:
                return None
            moves.append((source, target))
    if len(moves) != len(transitions) or not slots.keys().isdisjoint(slots.values()):
        return None
    return slots, moves


def _checked(
    slots: Mapping[int, int | None], moves: Sequence[tuple[int, int]], initial: State, meter: Meter
) -> Network | None:
    """None unless the theorem applies. No move is within a station, since no arc is a loop."""
    members: defaultdict[int, list[int]] = defaultdict(list)
    for place, its_slots in slots.items():
        members[place if its_slots is None else its_slots].append(place)
    if len(members) > _MOST_STATIONS or len(slots.keys() | members.keys()) != len(initial):
        return None
    if len(strong_components(moves)) != 1:
        return None
    tokens = sum(initial[place] for place in slots)
    bits = {place: 1 << n for n, places in enumerate(members.values()) for place in places}

    def stations_along(edges: Sequence[tuple[int, int]]) -> list[Station]:
        waits = dict.fromkeys(slots, 0)
        for source, target in edges:
            waits[source] |= bits[target]
        return [
            Station(None, tokens + 1, {key: waits[key]})
            if key in slots
            else Station(
                key, sum(initial[p] for p in (key, *places)), {p: waits[p] for p in places}
            )
            for key, places in members.items()
        ]

    forward, backward = stations_along(moves), stations_along([move[::-1] for move in moves])
    capacities = [station.capacity for station in forward]
    if 0 in capacities or tokens > sum(capacities) - len(capacities):
        return None
    is_loose = all(station.slots is None or initial[station.slots] for station in forward)
    for stations in (backward,) if is_loose else (backward, forward):
        if any(s.capacity == 1 and union(s.waits.values()).bit_count() > 1 for s in stations):
            return None
        if _has_knot(stations, initial, meter):
            return None
    return Network(backward, tokens)


def union(sets: Iterable[int]) -> int:
    return functools.reduce(operator.or_, sets, 0)


def _has_knot(
    stations: Sequence[Station], marking: State | Mapping[int, int], meter: Meter
) -> bool:
    full = {
        1 << number: union(others for p, others in station.waits.items() if marking[p])
        for number, station in enumerate(stations)
        if station.slots is not None and not marking[station.slots]
    }
    while True:
        meter.spend(_STEP_WORK * len(full))
        outside = ~sum(full)
        if len(kept := {bit: w for bit, w in full.items() if not w & outside}) == len(full):
            return bool(full)
        full = kept


def greatest_sum(network: Network, gains: Mapping[int, int], meter: Meter) -> int | None:
    """Of the tokens times their gains. None if the marking that greed finds has a knot."""
    stations, left = network.stations, network.tokens
    meter.spend(_STEP_WORK * sum(len(station.waits) for station in stations))
    marking = {place: 0 for station in stations for place in station.waits}
    offers = []  # a loss, whether it is of the last slot, the place, the slots, and their number
    for slots, capacity, waits in stations:
        place = max(waits, key=lambda p: gains.get(p, 0))
        loss = -gains.get(place, 0)
        if slots is not None:
            marking[slots] = capacity
            loss += gains.get(slots, 0)
        offers += [(loss, False, place, slots, capacity - 1), (loss, True, place, slots, 1)]
    for _, _, place, slots, room in sorted(offers):
        taken = min(room, left)
        left -= taken
        marking[place] += taken
        if slots is not None:
            marking[slots] -= taken
    if _has_knot(stations, marking, meter):
        return None
    return sum(gain * marking[place] for place, gain in gains.items())
