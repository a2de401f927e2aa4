"""Reads the numbers in a net's place names as colours, as in `calls_3_7` or `Node3Waits`."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.structure.components import connected_components

_NUMBER = re.compile(r"\d{1,9}")
_MOST_INDEXES = 64  # that one transition's arcs may have, if it is to tie them


class Index(NamedTuple):
    """One position in the names, or in the colours, of a family."""

    colours: Hashable  # its colour set
    values: Sequence[int]  # by member


class Family(NamedTuple):
    """Places that differ only in their indexes."""

    members: Sequence[int]
    indexes: Sequence[Index]


def named_families(model: Model, budget: Budget) -> list[Family]:
    """Indexes share a colour set if they have the same values, and transitions relate them."""
    templates: defaultdict[tuple[str, ...], dict[tuple[int, ...], int]] = defaultdict(dict)
    for place, variable in enumerate(model.variables):
        budget.check()
        numbers = tuple(map(int, _NUMBER.findall(variable.id)))
        templates[tuple(_NUMBER.split(variable.id))].setdefault(numbers, place)
    members = [list(rows.values()) for rows in templates.values()]
    columns = [
        (family, column)
        for family, rows in enumerate(templates.values())
        for column in zip(*rows, strict=True)
        if len(set(column)) > 1
    ]
    if len(columns) < 2:  # mere serial numbers
        return []
    values_of: list[list[tuple[int, int]]] = [[] for _ in model.variables]
    for index, (family, column) in enumerate(columns):
        for place, value in zip(members[family], column, strict=True):
            values_of[place].append((index, value))
    ties = _ties(model, values_of, [frozenset(column) for _, column in columns], budget)
    families: defaultdict[int, list[Index]] = defaultdict(list)
    for indexes in connected_components((*zip(range(len(columns))), *ties)):
        for family, column in map(columns.__getitem__, indexes):
            families[family].append(Index(indexes[0], column))
    return [Family(members[family], indexes) for family, indexes in families.items()]


def _ties(
    model: Model,
    values_of: Sequence[Sequence[tuple[int, int]]],
    ranges: Sequence[frozenset[int]],
    budget: Budget,
) -> Iterator[tuple[int, int]]:
    """Two indexes that can be renamed apart agree, in a transition, just as often as by chance."""
    kinds = {values: number for number, values in enumerate(ranges)}
    kind_of = [kinds[values] for values in ranges]
    excess: Counter[tuple[int, int]] = Counter()
    for factors in model.factors:
        budget.check()
        indexes = sorted([entry for factor in factors for entry in values_of[factor.variable]])
        if len(indexes) <= _MOST_INDEXES:
            for (first, x), (second, y) in itertools.combinations(indexes, 2):
                if first != second and kind_of[first] == kind_of[second]:
                    excess[first, second] += len(ranges[first]) * (x == y) - 1
    return (pair for pair, count in excess.items() if count)
