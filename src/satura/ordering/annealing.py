"""Annealing from coarse to fine, since moving one level at a time cannot move a whole block."""

import random
from collections import defaultdict
from collections.abc import Mapping

from satura.kernel.arrangement import Arrangement
from satura.kernel.meter import Meter
from satura.ordering.hypergraph import Line

Edges = Mapping[tuple[int, ...], float]  # sorted vertices -> weight

_COARSEST = 12
_WIDEST_MATCHED = 12  # a wider edge says little about which two vertices belong together
_PIN_WORK = 100


def anneal(meter, size, edges, *, power, sweeps, seed, heat=1.0, reach=24):
    rng = random.Random(seed)
    pairs = _match(meter, size, edges, rng) if size > _COARSEST else []
    if 0 < len(pairs) < 0.9 * size:
        coarse = anneal(meter, len(pairs), _contract(pairs, edges), power=power, sweeps=sweeps, seed=seed, heat=heat, reach=reach)
        line = [vertex for pair in coarse for vertex in pairs[pair]]
    else:
        line = rng.sample(range(size), size)
        heat *= 8; reach = size + 1
    arrangement = Arrangement(meter, line, list(edges), list(edges.values()))
    typical = sum(weight * len(edge) for (_, edge), weight in edges.items()) / max(size, 1)
    arrangement.anneal(sweeps, heat * typical, reach, power, seed)
    return arrangement.order()


def _match(meter: Meter, size: int, edges: Edges, rng: random.Random) -> list[tuple[int, ...]]:
    """Pairs each vertex with the free one that it is most tied to, or leaves it alone."""
    ties: list[defaultdict[int, float]] = [defaultdict(float) for _ in range(size)]
    degrees = [0.0] * size
    for (_, edge), weight in edges.items():
        meter.spend(_PIN_WORK * len(edge))
        share = weight / (len(edge) - 1)
        for vertex in edge:
            degrees[vertex] += weight
            if len(edge) <= _WIDEST_MATCHED:
                for other in edge:
                    ties[vertex][other] += share
    free = [True] * size
    pairs: list[tuple[int, ...]] = []
    scored = [
        (tie * (1 + 0.2 * rng.random()) / (degrees[vertex] * degrees[other]) ** 0.5, vertex, other)
        for vertex in range(size)
        for other, tie in ties[vertex].items()
        if vertex < other
    ]
    for _, vertex, other in sorted(scored, reverse=True):
        if free[vertex] and free[other] and len(pairs) < 0.35 * size:
            free[vertex] = free[other] = False
            pairs.append((vertex, other))
    return pairs + [(vertex,) for vertex in range(size) if free[vertex]]


def _contract(pairs: list[tuple[int, ...]], edges: Edges) -> Edges:
    merged = {vertex: number for number, pair in enumerate(pairs) for vertex in pair}
    coarse: defaultdict[tuple[int, ...], float] = defaultdict(float)
    for (anchor, edge), weight in edges.items():
        vertices = {merged[vertex] for vertex in edge}
        if len(vertices) > 1:
            coarse[merged.get(anchor, -1), tuple(sorted(vertices))] += weight
    return coarse
