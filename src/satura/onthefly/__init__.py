"""Searches that make only the states that one property needs, so the model may be infinite."""

from collections.abc import Callable, Sequence

from satura.ctl.graph import Graph
from satura.ctl.questions import question_of
from satura.explicit.search.influence import Influences
from satura.logic.syntax import Fairness, Query
from satura.model.budget import Budget
from satura.model.errors import LimitError
from satura.model.system import Model
from satura.onthefly.bench import Bench, Finding, LocalSearch
from satura.onthefly.turns import search_on

__all__ = ["Finding", "LocalSearch", "search_for"]


def search_for(
    query: Query,
    model: Model,
    budget: Budget,
    *,
    fairness: Sequence[Fairness] = (),
    traces: bool = False,
    influences: Callable[[], Influences | None] = lambda: None,
) -> LocalSearch:
    """Raises a LimitError if the query cannot be decided on the fly."""
    graph = Graph(model, budget, fairness)
    question = question_of(query, graph)
    search = (
        None if question is None else search_on(Bench(graph, influences), question, traces=traces)
    )
    if search is None:
        raise LimitError("this property needs the whole state space")
    return search
