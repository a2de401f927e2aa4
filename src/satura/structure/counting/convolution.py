"""Counts the markings of a queueing network that an automaton accepts, by Buzen's convolution.

Each node has a generating function in the number of tokens, packed into one integer (Kronecker
substitution). It keeps only the powers that the least tokens before and after the node leave open.
"""

import functools
import math
from collections.abc import Mapping, Sequence

from satura.kernel.core.meter import Meter
from satura.runtime.caching import cached_property
from satura.runtime.errors import OutOfWorkError
from satura.structure.counting.blocking import Station
from satura.structure.counting.knots import NOT_FULL, Layer
from satura.structure.counting.polynomials import ways_to_share

_EDGE_WORK = 200
_MOST_BITS = 1 << 20  # of a generating function: nothing can interrupt a product of two


class Convolution:
    """A place with `n` tokens beyond its needs counts as often as they can go to its `shares`."""

    def __init__(
        self, layers: Sequence[Layer], tokens: int, shares: Sequence[int], meter: Meter
    ) -> None:
        self._layers, self._tokens, self._shares, self._meter = layers, tokens, shares, meter
        self._levels = {
            place: level
            for level, (station, _, _) in enumerate(layers)
            for place in (station.slots, *station.waits)
        }
        self._width = math.prod(self._most_ways(station) for station, _, _ in layers).bit_length()
        if self._width * (tokens + 1) > _MOST_BITS:
            raise OutOfWorkError("too many tokens for a convolution")
        # By level and node: the least tokens on a path from the start, and on one to the end.
        self._before, self._after = [[0]], [[0]]
        for station, _, rows in layers:
            least: dict[int, int] = {}
            for taken, row in zip(self._before[-1], rows, strict=True):
                for letter, child in row:
                    more = taken + _least(station, letter)
                    least[child] = min(least.get(child, more), more)
            nodes = len(layers[len(self._before)].rows) if len(self._before) < len(layers) else 1
            self._before.append([least.get(node, tokens + 1) for node in range(nodes)])
        for station, _, rows in reversed(layers):
            after = self._after[-1]
            self._after.append([min(_least(station, x) + after[n] for x, n in row) for row in rows])
        self._after.reverse()
        self._spare = [
            [max(tokens - a - b, -1) for a, b in zip(*sides, strict=True)]
            for sides in zip(self._before, self._after, strict=True)
        ]
        self._mask = functools.lru_cache(256)(lambda terms: (1 << self._width * terms) - 1)

    def count(self, needs: Mapping[int, int]) -> int:
        """Only the levels between the places that need tokens are summed again."""
        if not self._layers:
            return 0
        levels = {self._levels[place] for place in needs} or {0}
        sums = self._below[max(levels) + 1]
        for level in range(max(levels), min(levels) - 1, -1):
            weights = self._weights(level, needs) if level in levels else self._usual[level]
            sums = self._up(level, sums, weights)
        sides = zip(self._above[min(levels)], sums, self._spare[min(levels)], strict=True)
        return sum(
            self._product(above, below) >> self._width * spare & self._mask(1)
            for above, below, spare in sides
            if spare >= 0
        )

    def _most_ways(self, station: Station) -> int:
        most = min(station.capacity, self._tokens)
        ways = ways_to_share(most, 1 + sum(self._shares[place] for place in station.waits))
        return ways * self._slot_ways(station, 0, {})

    def _slot_ways(self, station: Station, tokens: int, needs: Mapping[int, int]) -> int:
        if station.slots is None:
            return 1
        free = station.capacity - tokens - needs.get(station.slots, 0)
        return 0 if free < 0 else ways_to_share(free, self._shares[station.slots])

    def _weights(self, level: int, needs: Mapping[int, int]) -> dict[int, int]:
        """By letter: the generating function of the station's markings, from the least tokens."""
        station, letters, _ = self._layers[level]
        needed = sum(needs.get(place, 0) for place in station.waits)

        def ways(tokens: int, places: Sequence[int]) -> int:
            if not places or tokens < needed or sum(needs.get(p, 0) for p in places) < needed:
                return 0
            sharings = ways_to_share(tokens - needed, sum(self._shares[p] for p in places))
            return sharings * self._slot_ways(station, tokens, needs)

        below_full = range(min(station.capacity, self._tokens + 1))
        self._meter.spend(_EDGE_WORK * (10 * len(below_full) + len(letters) ** 2))
        weights = {NOT_FULL: sum(ways(n, [*station.waits]) << self._width * n for n in below_full)}
        for letter in letters if station.capacity <= self._tokens else ():
            places = [place for place, waits in station.waits.items() if not waits & ~letter]
            fewer = sum(n for other, n in weights.items() if other and not other & ~letter)
            weights[letter] = ways(station.capacity, places) - fewer
        return weights

    @cached_property
    def _usual(self) -> list[dict[int, int]]:
        return [self._weights(level, {}) for level in range(len(self._layers))]

    @cached_property
    def _below(self) -> list[list[int]]:
        sums = [[1]]
        for level in reversed(range(len(self._layers))):
            sums.append(self._up(level, sums[-1], self._usual[level]))
        return sums[::-1]

    def _up(self, level: int, below: Sequence[int], weights: Mapping[int, int]) -> list[int]:
        (station, _, rows), after, sums = self._layers[level], self._after[level + 1], []
        for row, least, spare in zip(rows, self._after[level], self._spare[level], strict=True):
            total = 0
            for letter, child in row:
                extra = _least(station, letter) + after[child] - least
                if extra <= spare and (weight := weights.get(letter)):
                    mask = self._mask(spare - extra + 1)
                    total += (
                        self._product(below[child] & mask, weight & mask) << self._width * extra
                    )
            sums.append(total & self._mask(spare + 1))
        return sums

    @cached_property
    def _above(self) -> list[list[int]]:
        sums = [[1]]
        for level, (station, _, rows) in enumerate(self._layers):
            before, spare = self._before[level + 1], self._spare[level + 1]
            lower = [0] * len(spare)
            for above, row, taken in zip(sums[-1], rows, self._before[level], strict=True):
                for letter, child in row:
                    extra = taken + _least(station, letter) - before[child]
                    if extra <= spare[child] and (weight := self._usual[level].get(letter)):
                        mask = self._mask(spare[child] - extra + 1)
                        product = self._product(above & mask, weight & mask) & mask
                        lower[child] += product << self._width * extra
            sums.append(lower)
        return sums

    def _product(self, left: int, right: int) -> int:
        self._meter.spend(_EDGE_WORK + (left.bit_length() * right.bit_length() >> 11))
        return left * right


def _least(station: Station, letter: int) -> int:
    return 0 if letter == NOT_FULL else station.capacity
