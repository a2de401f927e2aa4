"""From a Model and options to its state space."""

import itertools
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from satura.ctl.space import Exploration, StateSpace
from satura.model.budget import Budget
from satura.model.errors import InputError, OutOfMemoryError, OutOfWorkError
from satura.model.system import Model
from satura.ordering.order import Order
from satura.ordering.planner import HEURISTICS, Planner
from satura.portfolio.candidates import Candidates
from satura.portfolio.options import Options
from satura.portfolio.race import Entrant, Entrants, Race
from satura.structure.bounds import bounds
from satura.symbolic.reachability import MddExploration

if TYPE_CHECKING:
    from satura.explicit.pump import PumpSearch

_FIRST_SLICE = 1_000_000
_WORK_PER_FACTOR = 600  # more for a large net, where each entrant takes long to set up
_PUMP_SHARE = 8  # the search for a proof of unboundedness gets one part in this many
_FAVOURITE_SHARE = 8
_WORK_PER_STATE = 30  # about the least that the explicit search spends
# By whether the model is a net: how many entrants go before the explicit search, and its share.
_EXPLICIT_ENTRY = {True: (3, 0.5), False: (0, 3.0)}


def explore(model: Model, budget: Budget, options: Options) -> StateSpace[Any]:
    """Raises a LimitError if that fails, such as an UnboundedError with its proof."""
    planner = Planner(model, budget)
    race = Race(
        _entrants(planner, options),
        budget,
        first_slice=_FIRST_SLICE + _WORK_PER_FACTOR * sum(map(len, planner.factors.values())),
        jobs=options.jobs or usable_processors(),
        between_slices=_UnboundedWatch(planner).advance,
    )
    return race.run()


def usable_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def given_order(planner: Planner, order: str | os.PathLike[str], grouping: str) -> Order:
    """The order of a heuristic's name, or in a file."""
    if isinstance(order, str) and order in HEURISTICS:
        return planner.order(order, planner.natural_grouping(grouping))
    if isinstance(order, str) and not Path(order).exists():
        names = ", ".join(["auto", *HEURISTICS])
        raise InputError(f"unknown order {order!r}: give an order file, or one of {names}")
    from satura.formats.orders import read_order

    return Order(Path(order).name, read_order(order, planner.model))


def _entrants(planner: Planner, options: Options) -> Entrants:
    model, budget = planner.model, planner.meter.budget

    def on_diagrams(order: Order) -> Exploration:
        if options.engine == "bdd":
            from satura.symbolic.bdd import BddExploration

            return BddExploration(model, budget, order.variables)
        return MddExploration(
            model, planner.factors, budget, order, strategy=options.strategy, until=options.until
        )

    def explicit() -> Exploration:
        from satura.explicit.space import ExplicitExploration

        return ExplicitExploration(model, budget)

    if options.engine == "explicit":
        return _only(explicit)
    if options.order != "auto" or options.engine == "bdd":
        name = "invariants" if options.order == "auto" else options.order
        return _only(lambda: on_diagrams(given_order(planner, name, options.grouping)))

    candidates = Candidates(planner, options.grouping)
    turns = itertools.count()
    explicit_turn, explicit_share = _EXPLICIT_ENTRY[model.kind == "net"]
    # A strategy or a grouping speaks of diagrams, so it asks for them.
    mixed = (options.engine, options.strategy, options.grouping) == ("auto", "saturation", "auto")

    def next_entrant(leader: Exploration | None) -> Entrant | None:
        if mixed and next(turns) == explicit_turn:
            return Entrant(explicit(), explicit_share, _WORK_PER_STATE)
        order = candidates.next(leader if isinstance(leader, MddExploration) else None)
        if order is None:
            return None
        share = _FAVOURITE_SHARE if order is candidates.favourite else None
        return Entrant(on_diagrams(order), share)

    return next_entrant


def _only(make: Callable[[], Exploration]) -> Entrants:
    makers = [make]
    return lambda leader: Entrant(makers.pop()()) if makers else None


class _UnboundedWatch:
    """Looks for a pump beside the race, unless the invariants bound every place."""

    def __init__(self, planner: Planner) -> None:
        self._planner = planner
        self._owed = 0

    def advance(self, work: int) -> None:
        self._owed += work // _PUMP_SHARE
        if self._search is not None and self._owed > self._search.meter.work:
            self._search.meter.allow(self._owed - self._search.meter.work)
            with suppress(OutOfWorkError, OutOfMemoryError):
                self._search.run()

    @cached_property
    def _search(self) -> "PumpSearch | None":
        planner = self._planner
        if planner.model.kind != "net" or None not in bounds(planner.model, planner.semiflows):
            return None
        from satura.explicit.pump import PumpSearch

        return PumpSearch(planner.model, planner.meter.budget)
