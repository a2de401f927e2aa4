"""The permutations of colours that map a net onto itself.

The colour sets, or else the places' names, only propose them. Each generator is checked on the
places and events themselves.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.structure.indexes import Family, Index, named_families

_MOST_TRIES = 8  # classes that a colour is compared with, so that the time stays linear
_MOST_CELLS_PER_PLACE = 64  # of the table of images

_Key = tuple[int, tuple[int, ...]]  # of a place: its coloured place, and its colours by number


class ColourClass(NamedTuple):
    """Colours that may be permuted in any way, or only rotated."""

    size: int
    is_cyclic: bool


class Symmetries(NamedTuple):
    """A group, which is the product of its classes' groups, and how it acts on the places.

    Colours are numbered class by class. Each place has a base, and a colour and a stride for each
    index that moves. Its image is `table[base + sum(stride * offset)]`, where `offset` is that of
    the colour's image within the class.
    """

    classes: Sequence[ColourClass]
    places: Sequence[tuple[int, Sequence[tuple[int, int]]]]
    table: Sequence[int]

    @property
    def order(self) -> int:
        return math.prod(n if is_cyclic else math.factorial(n) for n, is_cyclic in self.classes)

    def generators(self) -> list[list[int]]:
        """The places' images under a rotation of each class, and under a swap if it has one."""
        offsets = [offset for size, _ in self.classes for offset in range(size)]
        generators, first = [], 0
        for size, is_cyclic in self.classes:
            for length in {size} if is_cyclic else {2, size}:
                images = offsets.copy()
                images[first : first + length] = [*range(1, length), 0]
                cells = (base + sum(images[c] * n for c, n in each) for base, each in self.places)
                generators.append([self.table[cell] for cell in cells])
            first += size
        return generators


def find_symmetries(
    model: Model, budget: Budget, labels: Mapping[int, int] | None = None
) -> Symmetries | None:
    """None if there are none. They need not be all that the net has, and keep places' `labels`."""
    groups = []
    for families in filter(None, _proposals(model, budget)):
        net = _ColouredNet(model, families, labels or {}, budget)
        classes = [found for colours in net.colour_sets for found in _classes(net, colours)]
        if classes and (group := _tabulate(net.keys, classes, budget)):
            groups.append(group)
            if not all(is_cyclic for _, is_cyclic in classes):
                break
    return max(groups, key=lambda group: group.order, default=None)


def _proposals(model: Model, budget: Budget) -> Iterator[list[Family]]:
    """The names may show that a colour set has two uses, of which only one is symmetric."""
    yield [
        Family(node.members, [Index(part.colours, part.values) for part in node.parts])
        for node in (model.folding.places if model.folding else ())
        if node.parts
    ]
    yield named_families(model, budget)


class _ColouredNet:
    """Numbers the colours that places have, and tests permutations of them."""

    def __init__(
        self, model: Model, nodes: Sequence[Family], labels: Mapping[int, int], budget: Budget
    ) -> None:
        self._budget = budget
        self._initial = [(n, labels.get(place)) for place, n in enumerate(model.initial_state)]
        used: defaultdict[Hashable, set[int]] = defaultdict(set)
        for part in (part for node in nodes for part in node.indexes):
            used[part.colours].update(part.values)
        self.colour_sets: list[range] = []
        numbers, count = {}, 0
        for colours, values in used.items():
            self.colour_sets.append(range(count, count := count + len(values)))
            numbers[colours] = dict(zip(sorted(values), self.colour_sets[-1], strict=True))

        self.keys: list[_Key] = [(-1 - place, ()) for place in range(len(model.variables))]
        self._places_of: list[list[int]] = [[] for _ in range(count)]
        for family, node in enumerate(nodes):
            columns = [map(numbers[part.colours].__getitem__, part.values) for part in node.indexes]
            for place, *row in zip(node.members, *columns, strict=True):
                budget.check()
                self.keys[place] = family, tuple(row)
                for colour in set(row):
                    self._places_of[colour].append(place)
        self._place = {key: place for place, key in enumerate(self.keys)}

        # Equal events are kept once, with their number.
        self._copies: Counter[tuple[int, tuple[tuple[int, ...], ...]]] = Counter()
        for event, factors in zip(model.events, model.factors, strict=True):
            budget.check()
            self._copies[event.priority, tuple(sorted(factors))] += 1
        self._events = list(self._copies.items())
        self._events_of: list[list[int]] = [[] for _ in self.keys]
        for number, (_, arcs) in enumerate(self._copies):
            budget.check()
            for arc in arcs:
                self._events_of[arc[0]].append(number)

    def profile(self, colour: int) -> int:
        """A hash that is the same for colours that can be swapped."""
        return sum(
            hash((self.keys[place][0], self._initial[place], len(self._events_of[place])))
            for place in self._places_of[colour]
        )

    def allows(self, cycle: Sequence[int]) -> bool:
        """Whether taking each of these colours to the next is an automorphism."""
        images = self._images(dict(zip(cycle, [*cycle[1:], cycle[0]], strict=True)))
        if images is None:
            return False
        for number in {number for place in images for number in self._events_of[place]}:
            self._budget.check()
            (priority, arcs), copies = self._events[number]
            image = sorted([(images[a[0]], *a[1:]) if a[0] in images else a for a in arcs])
            if self._copies[priority, tuple(image)] != copies:
                return False
        return True

    def _images(self, permutation: Mapping[int, int]) -> dict[int, int] | None:
        """Of the places that move. None unless each exists, and starts with as many tokens."""
        images = {}
        for colour in permutation:
            self._budget.check()
            for place in self._places_of[colour]:
                family, row = self.keys[place]
                image = self._place.get((family, tuple(map(permutation.get, row, row))))
                if image is None or self._initial[image] != self._initial[place]:
                    return None
                images[place] = image
        return images


def _classes(net: _ColouredNet, colours: range) -> Iterator[tuple[Sequence[int], bool]]:
    """The classes in one colour set, each with whether it is cyclic."""
    if len(colours) > 1 and net.allows(colours):
        yield colours, not net.allows(colours[:2])  # a swap and the cycle generate all
        return
    alike: defaultdict[int, list[list[int]]] = defaultdict(list)
    for colour in colours:
        classes = alike[net.profile(colour)]
        for members in reversed(classes[-_MOST_TRIES:]):
            if net.allows((members[0], colour)):
                members.append(colour)
                break
        else:
            classes.append([colour])
    yield from ((each, False) for classes in alike.values() for each in classes if len(each) > 1)


def _tabulate(
    keys: Sequence[_Key], classes: Sequence[tuple[Sequence[int], bool]], budget: Budget
) -> Symmetries | None:
    """Places that differ only within classes share a block of the table. None if too sparse."""
    moving: dict[int, tuple[int, int, int]] = {}  # a colour's new number, offset and class size
    leaders: dict[int, int] = {}
    for members, _ in classes:
        for offset, colour in enumerate(members):
            moving[colour], leaders[colour] = (len(moving), offset, len(members)), members[0]
    bases: dict[_Key, int] = {}
    places, table = [], list[int]()
    for place, (family, row) in enumerate(keys):
        budget.check()
        indexes, cell, stride = [], 0, 1
        for number, offset, size in (moving[colour] for colour in row if colour in moving):
            indexes.append((number, stride))
            cell, stride = cell + stride * offset, stride * size
        if (block := (family, tuple(map(leaders.get, row, row)))) not in bases:
            if len(table) + stride > _MOST_CELLS_PER_PLACE * len(keys):
                return None
            bases[block] = len(table)
            table += [0] * stride
        table[bases[block] + cell] = place
        places.append((bases[block], indexes))
    return Symmetries([ColourClass(len(each), cyclic) for each, cyclic in classes], places, table)
