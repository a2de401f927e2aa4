"""A count in progress."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from satura.ctl.space import StateSpace
from satura.model.budget import Budget
from satura.model.results import Count, reason_for
from satura.model.system import Model
from satura.model.trace import UnboundedError
from satura.ordering.order import Order
from satura.portfolio.explore import explore
from satura.portfolio.given import with_order_read
from satura.portfolio.options import Options
from satura.stochastic.validity import require_valid
from satura.symbolic.space import MddSpace

# The fields of a Count, cheapest first.
_FIGURES: dict[str, Callable[[StateSpace[Any]], int]] = {
    "states": lambda space: space.count(space.reachable),
    "max_tokens_in_place": lambda space: space.largest_value(),
    "max_tokens_per_marking": lambda space: space.maximum(
        tuple((variable, 1) for variable in range(len(space.model.variables)))
    ),
    "edges": lambda space: _edges(space),
    "deadlock": lambda space: bool(space.dead),
}


def _edges(space: StateSpace[Any]) -> int:
    if space.model.kind == "net" or space.model.markov is None:
        return space.count_edges()
    from satura.stochastic.building import count_transitions

    return count_transitions(space.model, space.meter.budget)


class Counting:
    """One thread calls `run`, and any other may ask for the `result` so far."""

    def __init__(self, options: Options, *, full: bool, deadlock: bool = True) -> None:
        wanted = [name for name in _FIGURES if deadlock or name != "deadlock"]
        self._figures = wanted if full else ["states"]
        self._options = options
        self._count = Count()
        self.order: Order | None = None  # that of the finished diagram

    def run(self, model: Model, budget: Budget) -> None:
        options = with_order_read(self._options, model)
        budget.status = "exploring"
        try:
            # Kept, so that the answer does not wait for a large space to be freed.
            space = self._space = explore(model, budget, options)
        except UnboundedError as error:
            self._count = Count(pump=error.pump, engine="explicit")
            return
        space.meter.allow(None)
        require_valid(space)
        for name in self._figures:
            budget.status = f"counting: {name.replace('_', ' ')}"
            try:
                figure: dict[str, Any] = {name: _FIGURES[name](space)}
                if name == "states" and isinstance(space, MddSpace):
                    figure |= self._note_order(space)
            except MemoryError as error:
                figure = {"reason": reason_for(error)}
            self._count = replace(self._count, engine=space.engine, **figure)
            if "reason" in figure:
                space.release_memory()

    def result(self, reason: str | None) -> Count:
        """`reason` says why the work stopped, if it did so early."""
        count = self._count
        if count.infinite or all(getattr(count, name) is not None for name in self._figures):
            return count
        return replace(count, reason=count.reason or reason)

    def _note_order(self, space: MddSpace) -> dict[str, Any]:
        self.order = space.encoding.order
        nodes = {"peak_nodes": space.peak_nodes, "final_nodes": space.final_nodes}
        return {"order": self.order.name, **nodes}
