"""Sorts, and the numbering of their colours.

A sort is a flat product of colour sets, so the dot is the empty one. A colour's code counts
through the product, with the last position changing fastest.
"""

import math
from collections.abc import Iterable
from typing import TypeVar

from satura.formats.coloured.arrays import Array
from satura.model.folding import ColourSet

Sort = tuple[ColourSet, ...]
Codes = TypeVar("Codes", int, Array)

BOOLEANS = ColourSet("bool", range(2), ("false", "true"))


def length(colours: ColourSet) -> int:
    return colours.values.stop - colours.values.start  # `len` fails past 2^63


def size(sort: Sort) -> int:
    return math.prod(map(length, sort))


def encode(sort: Sort, values: Iterable[Codes], above: Codes) -> Codes:
    """The code of a colour, plus `above` times the size of the sort."""
    for colours, value in zip(sort, values, strict=True):
        above = above * length(colours) + (value - colours.values.start)
    return above


def decode(sort: Sort, codes: Codes) -> list[Codes]:
    values = []
    for colours in reversed(sort):
        values.append(codes % length(colours) + colours.values.start)
        codes = codes // length(colours)
    return values[::-1]


def sort_text(sort: Sort) -> str:
    return " x ".join(colours.name for colours in sort) or "dot"
