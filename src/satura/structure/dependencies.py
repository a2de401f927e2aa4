"""Which events depend on which variables."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satura.model.system import Model

if TYPE_CHECKING:
    import networkx


def dependency_graph(model: Model) -> networkx.DiGraph:
    """A bipartite graph on the nodes `("variable", index)` and `("event", index)`.

    An edge leads from a variable to each event that tests it, and from an event to each variable
    that it changes. Every node has the user's name for it as its `label`.
    """
    import networkx

    graph = networkx.DiGraph()
    for index, variable in enumerate(model.variables):
        graph.add_node(("variable", index), label=variable.name)
    for index, event in enumerate(model.events):
        graph.add_node(("event", index), label=event.label)
        for factor in model.factors[index]:
            if factor.tests:
                graph.add_edge(("variable", factor.variable), ("event", index))
            if factor.writes:
                graph.add_edge(("event", index), ("variable", factor.variable))
    return graph
