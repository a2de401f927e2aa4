"""From a Model and options to its state space."""

import random
from typing import Any

from satura.ctl.space import Exploration, StateSpace
from satura.kernel.arrangement import Arrangement
from satura.kernel.meter import Meter
from satura.model.budget import Budget
from satura.model.system import Model
from satura.ordering.bandwidth import sloan
from satura.ordering.grouping import by_component, by_place
from satura.ordering.hypergraph import Hypergraph
from satura.ordering.order import Order
from satura.portfolio.options import Options
from satura.structure.constants import live_factors
from satura.symbolic.reachability import MddExploration


def explore(model: Model, budget: Budget, options: Options) -> StateSpace[Any]:
    return _exploration(model, budget, options).run()


def _exploration(model: Model, budget: Budget, options: Options) -> Exploration:
    if options.engine == "explicit":
        from satura.explicit.space import ExplicitExploration

        return ExplicitExploration(model, budget)
    groups = by_place(model) if options.grouping == "places" else by_component(model)
    graph = Hypergraph(live_factors(model, budget), groups, Meter(budget))
    arrangement = Arrangement(graph.meter, sloan(graph), [(-1, e) for e in graph.edges], [*graph.edges.values()])
    arrangement.force(200)
    line = arrangement.order()
    if options.order == "random":
        random.Random(0).shuffle(line)
    order = Order("sloan", graph.levels(line))
    if options.engine == "bdd":
        from satura.symbolic.bdd import BddExploration

        return BddExploration(model, budget, order.variables)
    return MddExploration(model, live_factors(model, budget), budget, order, strategy=options.strategy, until=options.until)
