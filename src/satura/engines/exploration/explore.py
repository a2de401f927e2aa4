"""Builds a Model's state space: chooses the explorations that race, from the options."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

from satura.engines.exploration.candidates import Candidates
from satura.engines.exploration.entrant import Entrant
from satura.engines.exploration.given_order import given_order
from satura.engines.exploration.race import Entrants, OnRecord, Race
from satura.engines.options import Options
from satura.engines.unboundedness.job import PumpJob
from satura.model.system import Model
from satura.ordering.heuristics import OrderFactory
from satura.ordering.order import Order
from satura.runtime import tuning
from satura.runtime.budget import Budget
from satura.runtime.errors import InputError
from satura.statespace.mdd.dynamic import mdd_exploration
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.protocol import Exploration, StateSpace
from satura.structure.analysis import Analysis


def explore(
    model: Model,
    budget: Budget,
    options: Options,
    *,
    analysis: Analysis | None = None,
    explicit: Callable[[], Exploration] | None = None,
    on_record: OnRecord = lambda exploration, work: None,
) -> StateSpace[Any]:
    """Raises a LimitError if that fails, such as an UnboundedError with its proof.

    `explicit` makes the explicit exploration, if one enters.
    """
    factory, tuned = OrderFactory(model, budget, analysis), tuning.TUNING
    factors = factory.decomposition.size if model.kind == "net" else 0
    race = Race(
        _entrants(factory, options, explicit or partial(_explicit, model, budget)),
        budget,
        first_round=tuned.first_round + tuned.first_round_per_factor * factors,
        cores=options.processors,
        pump=PumpJob(factory.analysis, budget),
        on_record=on_record,
    )
    return race.winner()


def _explicit(model: Model, budget: Budget) -> Exploration:
    from satura.statespace.explicit.space import ExplicitExploration

    return ExplicitExploration(model, budget)


def _entrants(
    factory: OrderFactory, options: Options, explicit: Callable[[], Exploration]
) -> Entrants:
    model, budget = factory.model, factory.meter.budget

    def on_diagrams(order: Order) -> Exploration:
        if options.engine == "bdd":
            from satura.statespace.bdd import BddExploration

            if order.is_dynamic:
                raise InputError(f"the order {order.name} needs the mdd engine, not bdd")
            return BddExploration(model, budget, order.variables)
        strategy, until, is_alone = options.strategy, options.until, options.order != "auto"
        return mdd_exploration(factory, order, strategy=strategy, until=until, scale_down=is_alone)

    if options.engine == "explicit":
        return _only(explicit)
    if options.order != "auto" or options.engine == "bdd":
        name = "invariants" if options.order == "auto" else options.order
        return _only(lambda: on_diagrams(given_order(factory, name, options.grouping)))

    candidates = Candidates(factory, options.grouping)
    turns = itertools.count()
    tuned, is_net = tuning.TUNING, model.kind == "net"
    is_slow_to_order = len(model.variables) >= tuned.many_places
    is_explicit_first = not is_net or (is_slow_to_order and not _is_concurrent(model, budget))
    explicit_turn = 0 if is_explicit_first else tuned.explicit_net_rank
    explicit_weight = tuned.explicit_net_weight if is_net else tuned.explicit_program_weight
    # A strategy or a grouping speaks of diagrams, so it asks for them.
    mixed = (options.engine, options.strategy, options.grouping) == ("auto", "saturation", "auto")

    def next_entrant(leader: Exploration | None) -> Entrant | None:
        nonlocal mixed
        is_small = leader is not None and leader.progress() < tuned.explicit_small_bits
        if mixed and (next(turns) == explicit_turn or is_small):
            mixed = False
            return Entrant(explicit(), explicit_weight, tuned.explicit_state_work)
        order = candidates.next(leader if isinstance(leader, MddExploration) else None)
        if order is None:
            return None
        weight = tuned.favourite_weight if order is candidates.favourite else None
        return Entrant(on_diagrams(order), weight)

    return next_entrant


def _is_concurrent(net: Model, budget: Budget) -> bool:
    """Whether so many first steps are independent that no search could list their subsets."""
    marking, taken, steps = net.initial_state, set[int](), 0
    for factors in net.factors:
        budget.check()
        is_free = all(
            f.low <= marking[f.variable] <= f.high and f.variable not in taken for f in factors
        )
        if is_free and any(f.amount for f in factors):
            taken.update(f.variable for f in factors)
            if (steps := steps + 1) > tuning.TUNING.explicit_most_steps:
                return True
    return False


def _only(make: Callable[[], Exploration]) -> Entrants:
    makers = [make]
    return lambda leader: Entrant(makers.pop()()) if makers else None
