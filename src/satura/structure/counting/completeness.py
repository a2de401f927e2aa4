"""Proves that a net reaches every marking that satisfies its P-flows and some traps.

Then its markings are the whole solutions of some equations, and need no exploration.
"""

from collections.abc import Sequence

from satura.kernel.core.meter import Meter
from satura.model.expressions import MAX_VALUE
from satura.model.system import Model
from satura.structure.components import connected_components, strong_components
from satura.structure.counting.solutions import Trap
from satura.structure.facts import Facts
from satura.structure.invariants import Flow


def prove_complete(
    facts: Facts, flows: Sequence[Flow], meter: Meter, reverse: Model | None = None
) -> list[Trap] | None:
    """The traps that have to be marked too, or None if there is no proof.

    Given the `reverse` net, the runs are of that: each solution then leads to the initial marking.
    """
    model = facts.model
    if any(f.resets or f.high < MAX_VALUE for factors in model.factors for f in factors):
        return None
    if _is_live_marked_graph(model, flows):
        return []
    from satura.structure.counting.induction import prove_by_induction

    return prove_by_induction(facts, reverse or model, flows, meter)


def _is_live_marked_graph(model: Model, flows: Sequence[Flow]) -> bool:
    """Commoner, Holt, Even and Pnueli showed that the flows of such a net say everything."""
    ends: list[list[tuple[int, int, int]]] = [[] for _ in model.variables]
    for event, factors in enumerate(model.factors):
        for place, low, _, _, amount in factors:
            ends[place].append((amount, max(low, 0), event))
    if any([arc[:2] for arc in sorted(arcs)] != [(-1, 1), (1, 0)] for arcs in ends):
        return False
    edges = [(max(arcs)[2], min(arcs)[2]) for arcs in ends]
    cycles = len(edges) - sum(len(members) - 1 for members in connected_components(edges))
    empty = [edge for edge, tokens in zip(edges, model.initial_state, strict=True) if not tokens]
    return len(flows) == cycles and all(len(members) == 1 for members in strong_components(empty))
