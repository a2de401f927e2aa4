"""The table of ordering heuristics, and the factory that runs one by name.

"force" is the FORCE heuristic of Aloul, Markov and Sakallah.
"""

import random
from collections.abc import Callable

from satura.kernel.core.meter import Meter
from satura.kernel.numeric.arrangement import Arrangement
from satura.model.system import Model
from satura.ordering import bandwidth, greedy, objectives
from satura.ordering.annealing import Annealer
from satura.ordering.colours import by_colour, colour_groups
from satura.ordering.grouping import by_component, by_place, by_semiflow, merge_determined
from satura.ordering.hypergraph import Hypergraph, Permutation
from satura.ordering.metrics import Metrics, measure
from satura.ordering.objectives import Objective, blend
from satura.ordering.order import Levels, Order
from satura.ordering.topological import topological
from satura.runtime.budget import Budget
from satura.runtime.caching import cached_property
from satura.structure.analysis import Analysis
from satura.structure.decomposition import Decomposition
from satura.structure.invariants import Flow

_FORCE_ROUNDS = 100
_SHARING_ROUNDS = 4


class OrderFactory:
    def __init__(self, model: Model, budget: Budget, analysis: Analysis | None = None) -> None:
        self.model = model
        self.analysis = analysis or Analysis(model)
        self.meter = Meter(budget)
        self.decomposition = Decomposition(model, budget)
        self._graphs: dict[Levels, Hypergraph] = {}
        self._groups: dict[str, Levels] = {}

    def order(self, heuristic: str, grouping: str, seed: int = 0) -> Order:
        graph = self._graph(self.groups(grouping))
        levels = graph.levels(HEURISTICS[heuristic](self, graph, seed))
        if grouping == "invariants":
            levels = merge_determined(levels, self.flows + self.semiflows)
        return Order(f"{heuristic}/{grouping}", levels)

    def natural_grouping(self, grouping: str) -> str:
        """What `auto` means for a single order: the colours if they group most places."""
        if grouping != "auto":
            return grouping
        if 2 * sum(map(len, self.colour_groups)) > len(self.model.variables):
            return "colours"
        return "places" if self.groups("components") == self.groups("places") else "components"

    def groups(self, grouping: str) -> Levels:
        if grouping not in self._groups:
            if grouping == "invariants":
                self._groups[grouping] = by_semiflow(self.model, self.semiflows)
            elif grouping == "colours":
                self._groups[grouping] = by_colour(self.model, self.colour_groups)
            else:
                group = by_component if grouping == "components" else by_place
                self._groups[grouping] = group(self.model)
        return self._groups[grouping]

    def graph_of(self, order: Order) -> Hypergraph:
        graph = self._graphs.get(tuple(sorted(order.levels)))
        return graph or Hypergraph(self.decomposition, order.levels, self.meter)

    def metrics(self, order: Order) -> Metrics:
        graph = self.graph_of(order)
        return measure(graph, [graph.vertex_of[level[0]] for level in order.levels])

    @cached_property
    def colour_groups(self) -> Levels:
        return colour_groups(self.model, self.decomposition, self.meter)

    @property
    def flows(self) -> list[Flow]:
        return self.analysis.flows(self.meter.budget)

    @property
    def semiflows(self) -> list[Flow]:
        return self.analysis.semiflows(self.meter.budget)

    def _graph(self, groups: Levels) -> Hypergraph:
        if groups not in self._graphs:
            self._graphs[groups] = Hypergraph(self.decomposition, groups, self.meter)
        return self._graphs[groups]


Heuristic = Callable[[OrderFactory, Hypergraph, int], Permutation]  # the last argument is a seed


def _best_direction(graph: Hypergraph, line: Permutation) -> Permutation:
    """The line or its reverse, for a heuristic that cannot tell them apart."""

    def cost(line: Permutation) -> tuple[int, int]:
        metrics = measure(graph, line)
        return metrics.shared_spans, metrics.sum_of_tops

    return min(line, line[::-1], key=cost)


def _force(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    edges = objectives.distinct_spans(graph)
    arrangement = Arrangement(graph.meter, bandwidth.sloan(graph), [*edges], [*edges.values()])
    arrangement.force(_FORCE_ROUNDS)
    return _best_direction(graph, arrangement.order())


def _colours(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    """What the colours share goes to the bottom, where their events can share their work."""
    rank = {place: at for at, group in enumerate(factory.colour_groups) for place in group}
    line = _force(factory, graph, seed)
    return sorted(line, key=lambda vertex: rank.get(graph.groups[vertex][0], len(rank)))


def _genetic(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    from satura.ordering.genetic import evolve

    initial_population = ("file", "sloan", "cuthill-mckee", "force")
    lines = [HEURISTICS[name](factory, graph, seed) for name in initial_population]
    return _best_direction(graph, evolve(graph, lines, seed))


def _topological(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    marked = (index for index, value in enumerate(factory.model.initial_states[0]) if value)
    return topological(graph, list(graph.vertices(marked)))


def _invariants(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    objective = blend(
        (1, objectives.distinct_spans(graph)),
        (0.5, objectives.flow_spans(graph, factory.semiflows)),
        (0.5, objectives.flow_spans(graph, factory.flows)),
    )
    return _best_direction(graph, Annealer(graph.meter, seed).arrange(graph.size, objective))


def _shared_spans(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
    """What events share depends on the line, so anneal on an estimate, and then renew it."""
    annealer = Annealer(graph.meter, seed)
    lines = [_best_direction(graph, annealer.arrange(graph.size, objectives.distinct_spans(graph)))]
    for _ in range(_SHARING_ROUNDS):
        lines.append(annealer.refine(lines[-1], objectives.shared_spans_near(graph, lines[-1])))
    return min(lines, key=lambda line: measure(graph, line).shared_spans)


def _annealed(
    objective: Callable[[Hypergraph], Objective], *, squared: bool = False, directed: bool = False
) -> Heuristic:
    def heuristic(factory: OrderFactory, graph: Hypergraph, seed: int) -> Permutation:
        line = Annealer(graph.meter, seed, squared).arrange(graph.size, objective(graph))
        return line if directed else _best_direction(graph, line)

    return heuristic


def _clusters(graph: Hypergraph) -> Objective:
    return blend((1, objectives.neighbourhoods(graph)), (0.5, objectives.distinct_spans(graph)))


def _front(graph: Hypergraph) -> Objective:
    return blend((1, objectives.front(graph)), (0.2, objectives.distinct_spans(graph)))


def is_seeded(name: str) -> bool:
    """Whether the seed matters to a heuristic, which may be followed by its grouping."""
    return name.startswith(("random", "invariants", "anneal-", "genetic"))


HEURISTICS: dict[str, Heuristic] = {
    "file": lambda _, graph, seed: list(range(graph.size)),
    "random": lambda _, graph, seed: random.Random(seed).sample(range(graph.size), graph.size),
    "sloan": lambda _, graph, seed: _best_direction(graph, bandwidth.sloan(graph)),
    "cuthill-mckee": lambda _, graph, seed: _best_direction(graph, bandwidth.cuthill_mckee(graph)),
    "force": _force,
    "colours": _colours,
    "noack": lambda _, graph, seed: greedy.noack(graph),
    "tovchigrechko": lambda _, graph, seed: greedy.tovchigrechko(graph),
    "topological": _topological,
    "invariants": _invariants,
    "anneal-spans": _annealed(objectives.spans),
    "anneal-tops": _annealed(objectives.tops, directed=True),
    "anneal-spans-tops": _annealed(objectives.spans_and_tops, directed=True),
    "anneal-shared": _shared_spans,
    "anneal-widths": _annealed(objectives.spans, squared=True),
    "anneal-clusters": _annealed(_clusters),
    "anneal-front": _annealed(_front, directed=True),
    "genetic": _genetic,
}
