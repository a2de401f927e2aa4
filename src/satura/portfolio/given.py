"""The order that a user asks for."""

import os
from pathlib import Path

from satura.model.errors import InputError
from satura.ordering.order import Order
from satura.ordering.planner import HEURISTICS, Planner


def given_order(planner: Planner, order: str | os.PathLike[str] | Order, grouping: str) -> Order:
    """The order of a heuristic's name, or in a file."""
    if isinstance(order, Order):
        return order
    if isinstance(order, str) and order in HEURISTICS:
        return planner.order(order, planner.natural_grouping(grouping))
    if isinstance(order, str) and not Path(order).exists():
        names = ", ".join(["auto", *HEURISTICS])
        raise InputError(f"unknown order {order!r}: give an order file, or one of {names}")
    from satura.formats.orders import read_order

    return Order(Path(order).name, read_order(order, planner.model))
