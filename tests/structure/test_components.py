"""Components of graphs, against networkx."""

import random

import networkx
import pytest

from satura.structure.components import connected_components, strong_components


@pytest.mark.parametrize("seed", range(20))
def test_components_are_those_of_networkx(seed):
    rng = random.Random(seed)
    edges = [(rng.randrange(15), rng.randrange(15)) for _ in range(seed + 5)]
    graph = networkx.DiGraph(edges)
    weak = networkx.weakly_connected_components(graph)
    assert connected_components([*edges, ()]) == sorted(map(sorted, weak))
    strong = strong_components(edges)
    assert sorted(strong) == sorted(map(sorted, networkx.strongly_connected_components(graph)))
    ranks = {vertex: rank for rank, members in enumerate(strong) for vertex in members}
    assert all(ranks[source] <= ranks[target] for source, target in edges)
