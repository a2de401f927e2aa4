"""Counts the integer solutions of P-flows, or maximises over them: dynamic programming on bits.

The work grows with the number of digits, not of tokens: what the lower digits leave of each total
is known but for a small carry.
"""

import itertools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from satura.kernel.core.meter import Meter
from satura.structure.invariants import Flow
from satura.structure.vectors import ENTRY_WORK, Vector, cancelling_factors, divide_out

Trap = frozenset[int]

_CHOICE_WORK = 40
_FEW_KEYS = 4096
_KEY_BYTES = 200
_SMALL = 7  # such a place gives all its digits at once, so that flows of them leave no carry


class Unknown(NamedTuple):
    place: int
    bound: int
    shares: int = 1  # it is the sum of this many numbers, and each way to choose them counts


class _Check(NamedTuple):
    """What the later digits can still add to one flow. The bounds are as its field holds them."""

    shift: int
    low: int
    high: int
    unit: int


def count_solutions(
    unknowns: Sequence[Unknown], flows: Sequence[Flow], traps: Sequence[Trap], meter: Meter
) -> int:
    """The order of the unknowns decides the work, as in a diagram. The flows are independent."""
    return _fold(unknowns, flows, traps, meter, None)


def greatest_solution(
    unknowns: Sequence[Unknown],
    flows: Sequence[Flow],
    traps: Sequence[Trap],
    meter: Meter,
    gains: Mapping[int, int],
) -> int:
    """The greatest sum of the places' tokens times their gains, which are not negative."""
    return _fold(unknowns, flows, traps, meter, gains)


def _fold(
    unknowns: Sequence[Unknown],
    flows: Sequence[Flow],
    traps: Sequence[Trap],
    meter: Meter,
    gains: Mapping[int, int] | None,
) -> int:
    flows = _shortened(flows, [unknown.place for unknown in unknowns], meter)
    unknowns = _tightened(unknowns, flows)
    columns: defaultdict[int, dict[int, int]] = defaultdict(dict)
    for number, flow in enumerate(flows):
        for place, weight in flow.terms:
            columns[place][number] = weight
    steps = [(u, 1 << digit) for u in unknowns for digit in range(u.bound.bit_length())]
    steps.sort(key=lambda step: step[1] if step[0].bound > _SMALL else 1)
    # One integer holds a bit for each trap that is marked, then a field for the rest of each total.
    sizes = [abs(flow.total) for flow in flows]
    for unknown, value in steps:
        for number, weight in columns[unknown.place].items():
            sizes[number] += abs(weight) * value * unknown.shares
    zero = max(sizes, default=0)  # as a field holds it
    width = (2 * zero).bit_length()
    shifts = [len(traps) + width * number for number in range(len(flows))]
    checks = _checks(steps, columns, shifts, zero)

    mask = (1 << width) - 1
    start = sum((flow.total + zero) << at for flow, at in zip(flows, shifts, strict=True))
    ways = {start: int(gains is None)}  # their number, or else the best one's gain
    for (unknown, value), after in zip(steps, checks, strict=True):
        change = sum(w * value << shifts[number] for number, w in columns[unknown.place].items())
        marks = sum(1 << bit for bit, trap in enumerate(traps) if unknown.place in trap)
        following: defaultdict[int, int] = defaultdict(int)
        for ones in range(unknown.shares + 1):
            meter.spend(_CHOICE_WORK * len(ways) * (2 + len(after)))
            if len(ways) > _FEW_KEYS:
                meter.budget.reserve(_KEY_BYTES * len(ways))  # a dictionary grows all at once
            choices, taken = math.comb(unknown.shares, ones), ones * change
            gain = None if gains is None else ones * value * gains.get(unknown.place, 0)
            for key, count in ways.items():
                key -= taken
                for shift, low, high, unit in after:
                    rest = key >> shift & mask
                    if not low <= rest <= high or (unit > 1 and (rest - zero) % unit):
                        break
                else:
                    key = key | marks if ones else key
                    if gain is None:
                        following[key] += count * choices
                    else:
                        following[key] = max(following[key], count + gain)
        ways = following
    return ways.get(sum(zero << shift for shift in shifts) + (1 << len(traps)) - 1, 0)


def _shortened(flows: Sequence[Flow], places: list[int], meter: Meter) -> list[Flow]:
    """Equivalent flows, no two of which start or end together. None can then span fewer places."""
    positions = {place: position for position, place in enumerate(places)}
    total = len(places)  # its position in a vector

    def ends(vector: Vector) -> tuple[int, int]:
        return min(vector), max(position for position in vector if position != total)

    pending = [{positions[p]: w for p, w in flow.terms} | {total: flow.total} for flow in flows]
    settled: tuple[dict[int, Vector], dict[int, Vector]] = ({}, {})  # by first, and by last

    while pending:
        vector = pending.pop()
        meter.spend(ENTRY_WORK * (10 + len(vector)))
        clashes = [
            (side[end], end) for side, end in zip(settled, ends(vector), strict=True) if end in side
        ]
        if not clashes:
            for side, end in zip(settled, ends(vector), strict=True):
                side[end] = vector
            continue
        rival, end = clashes[0]
        for side, its_end in zip(settled, ends(rival), strict=True):
            del side[its_end]
        short, long = sorted((rival, vector), key=lambda v: ends(v)[1] - ends(v)[0])
        scale, factor = cancelling_factors(long[end], short[end])
        combined = {at: scale * long.get(at, 0) + factor * short.get(at, 0) for at in long | short}
        combined = {at: value for at, value in combined.items() if value or at == total}
        divide_out(combined)
        pending += [combined, short]
    return [
        Flow(tuple((places[at], w) for at, w in vector.items() if at != total), vector[total])
        for vector in settled[0].values()
    ]


def _tightened(unknowns: Sequence[Unknown], flows: Sequence[Flow]) -> list[Unknown]:
    """With smaller bounds, where a flow shows them."""
    bounds = {unknown.place: unknown.bound for unknown in unknowns}
    for (terms, total), sign in itertools.product([*flows, *flows[::-1]], (1, -1)):
        most = sign * total - sum(sign * w * bounds[p] for p, w in terms if sign * w < 0)
        for place, weight in terms:
            if sign * weight > 0:
                bounds[place] = max(0, min(bounds[place], most // (sign * weight)))
    return [unknown._replace(bound=bounds[unknown.place]) for unknown in unknowns]


def _checks(
    steps: list[tuple[Unknown, int]],
    columns: Mapping[int, dict[int, int]],
    shifts: list[int],
    zero: int,
) -> list[list[_Check]]:
    """Those after each step, on the flows that it touches."""
    ahead = [_Check(shift, zero, zero, 0) for shift in shifts]
    checks = []
    for unknown, value in reversed(steps):
        checks.append([ahead[number] for number in columns[unknown.place]])
        for number, weight in columns[unknown.place].items():
            shift, low, high, unit = ahead[number]
            most = weight * value * unknown.shares
            ahead[number] = _Check(
                shift, low + min(most, 0), high + max(most, 0), math.gcd(unit, weight * value)
            )
    return checks[::-1]
