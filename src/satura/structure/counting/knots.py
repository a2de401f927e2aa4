"""An automaton that reads a network's stations in turn, and accepts the markings with a knot.

It eliminates each station from the graph of waits: whoever waited for it now waits for what it
waits for. There is a knot just if some station is left waiting only for itself.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from satura.kernel.core.meter import Meter
from satura.runtime.errors import OutOfWorkError
from satura.structure.counting.blocking import Network, Station, union

NOT_FULL = 0  # as a letter. Any other is the set of stations that a full one waits for.

_MOVE_WORK = 300
_MOST_LETTERS = 4096
_STARTS = 30  # of the search for an order
_KNOT = (-1,)  # the state after one is found

_State = tuple[int, ...]  # what each station that is read and still waited for waits for, or 0
_Row = list[tuple[int, int]]  # a node's edges: a letter and a node of the next layer


class Layer(NamedTuple):
    station: Station
    letters: Sequence[int]  # those of a full station, ascending. A marking has the least that fits.
    rows: Sequence[_Row]


def all_markings(network: Network) -> list[Layer]:
    """The automaton that accepts everything. Its full stations wait for all that they can."""
    letters = ((station, union(station.waits.values())) for station in network.stations)
    return [Layer(station, [full], [[(NOT_FULL, 0), (full, 0)]]) for station, full in letters]


def knotted_markings(network: Network, meter: Meter) -> list[Layer]:
    """It starts and ends in node 0, and has no layers if the tokens are too few for any knot.

    A path that would take more tokens than there are may be missing.
    """
    order = _order(network.stations, meter)
    later = [0]
    for number in order[:0:-1]:
        later.append(later[-1] | union(network.stations[number].waits.values()))
    frontier: list[int] = []
    states: dict[_State, tuple[int, int]] = {(): (0, 0)}  # with a number and the least tokens
    layers, before = [], []
    for number, awaited in zip(order, reversed(later), strict=True):
        before.append([tokens for _, tokens in states.values()])
        layer, states = _read(network, number, frontier, awaited, states, meter)
        layers.append(layer)
        frontier = [other for other in (*frontier, number) if awaited >> other & 1]
    if _KNOT not in states:
        return []
    return _trimmed(layers, before, states[_KNOT][0], network.tokens)


def _read(
    network: Network,
    number: int,
    frontier: Sequence[int],
    awaited: int,
    states: dict[_State, tuple[int, int]],
    meter: Meter,
) -> tuple[Layer, dict[_State, tuple[int, int]]]:
    """The edges for one station, and the states that they lead to."""
    station, bit = network.stations[number], 1 << number
    kept = [at for at, other in enumerate(frontier) if awaited >> other & 1]
    unread = ~sum(1 << other for other in frontier)
    letters = [
        (letter, letter & unread, [at for at, other in enumerate(frontier) if letter >> other & 1])
        for letter in _letters(station, meter)
    ]
    following: dict[_State, tuple[int, int]] = {}
    rows = []
    for state, (_, tokens) in states.items():
        meter.spend(_MOVE_WORK * len(letters) * (3 + len(kept)))
        row = []
        for letter, waits, known in letters:
            if (taken := tokens + station.capacity if letter else tokens) > network.tokens:
                break
            target: _State = _KNOT
            if state != _KNOT:
                is_free = letter == NOT_FULL
                for at in known:
                    waits |= state[at]
                    is_free = is_free or not state[at]
                waits = 0 if is_free else waits & ~bit
                if is_free or waits:
                    others = [state[at] for at in kept]
                    others = [waits and old ^ bit | waits if old & bit else old for old in others]
                    target = (*others, waits) if awaited & bit else tuple(others)
            node, least = following.setdefault(target, (len(following), taken))
            if taken < least:
                following[target] = node, taken
            row.append((letter, node))
        rows.append(row)
    return Layer(station, [letter for letter, _, _ in letters[1:]], rows), following


def _letters(station: Station, meter: Meter) -> list[int]:
    """NOT_FULL comes first."""
    letters = {NOT_FULL}
    for waits in station.waits.values():
        meter.spend(_MOVE_WORK * len(letters))
        letters |= {letter | waits for letter in letters}
        if len(letters) > _MOST_LETTERS:
            raise OutOfWorkError("a station can wait for too many sets of others")
    return sorted(letters)


def _trimmed(layers: list[Layer], before: list[list[int]], last: int, tokens: int) -> list[Layer]:
    """Keeps the paths to the `last` node that the tokens may allow, and merges equal nodes."""
    below = {last: (0, 0)}  # by old number: the new one, and the least tokens from there on
    trimmed = []
    for (station, letters, rows), taken in zip(reversed(layers), reversed(before), strict=True):
        numbers: dict[tuple[tuple[int, int], ...], int] = {}
        here = {}
        for node, row in enumerate(rows):
            edges, costs = [], []
            for letter, child in row:
                if child in below:
                    new, cost = below[child]
                    cost += station.capacity if letter else 0
                    if taken[node] + cost <= tokens:
                        edges.append((letter, new))
                        costs.append(cost)
            if edges:
                here[node] = numbers.setdefault(tuple(edges), len(numbers)), min(costs)
        trimmed.append(Layer(station, letters, list(map(list, numbers))))
        below = here
    return trimmed[::-1] if below else []


def _order(stations: Sequence[Station], meter: Meter) -> list[int]:
    """The best of some greedy orders, each of which keeps few waits between read and unread."""
    neighbours: list[list[int]] = [[] for _ in stations]
    for number, station in enumerate(stations):
        for other in _members(union(station.waits.values())):
            neighbours[number].append(other)
            neighbours[other].append(number)

    def grown(start: int) -> tuple[int, list[int]]:
        growth = list(map(len, neighbours))  # of the cut, if that station goes next
        front, line, seen, cut, cost = [start], [], {start}, 0, 0
        while front:
            meter.spend(_MOVE_WORK * len(front))
            front.remove(best := min(front, key=lambda n: (growth[n], len(neighbours[n]))))
            line.append(best)
            cut += growth[best]
            cost += 1 << cut
            for other in neighbours[best]:
                growth[other] -= 2
                if other not in seen:
                    seen.add(other)
                    front.append(other)
        return cost, line

    return min(map(grown, range(0, len(stations), 1 + len(stations) // _STARTS)))[1]


def _members(stations: int) -> Iterator[int]:
    while stations:
        lowest = stations & -stations
        yield lowest.bit_length() - 1
        stations ^= lowest
