"""Reduction rules that preserve the count: each records its effect in a Multiplicity."""

from satura.kernel.core.meter import Meter
from satura.kernel.net.reducer import (
    drop_dominated_transitions,
    drop_idle_transitions,
    settle_tests,
)
from satura.structure.components import strong_components
from satura.structure.counting.equations import Affine, Drain, Merge, Substitution
from satura.structure.counting.implicit import ImplicitPlaces
from satura.structure.counting.multiplicity import Multiplicity
from satura.structure.reduction.net import NO_ARC, TAKES_ONE, MutableNet, NetArc


def shrink(net: MutableNet, meter: Meter) -> Multiplicity:
    """The net must have no priorities."""
    weights = Multiplicity(meter)
    implicit = ImplicitPlaces(net, weights, meter)
    while True:
        edits = net.edits
        meter.spend(200 * sum(map(len, net.at_place.values())))
        net.apply(settle_tests, drop_idle_transitions, drop_dominated_transitions)
        for rule in RULES:
            rule(net, weights)
        if edits == net.edits:
            implicit.drop()
        if edits == net.edits:
            return weights


def drop_constant_places(net: MutableNet, weights: Multiplicity) -> None:
    for place in net.places():
        value = Affine((), net.tokens[place])
        if not net.at_place[place] and weights.apply(Substitution(place, value)):
            net.remove_place(place)


def merge_cycles(net: MutableNet, weights: Multiplicity) -> None:
    """Where tokens move freely among places, they can be shared out in any way."""
    moves = filter(None, (_as_move(net, transition) for transition in net.transitions()))
    for members in strong_components(moves):
        kept, *others = members
        if others and weights.apply(Merge(kept, frozenset(others))):
            net.merge_places(kept, others)


def merge_chains(net: MutableNet, weights: Multiplicity) -> None:
    """Likewise where an empty place is filled only by a move, since that can wait until needed."""
    for place in net.places():
        if net.tokens[place] == 0:
            givers = _givers(net, place)
            move = _as_move(net, givers[0]) if len(givers) == 1 else None
            if move and weights.apply(Merge(move[0], frozenset({place}))):
                net.remove_transition(givers[0])
                net.merge_places(move[0], [place])


def merge_guarded_chains(net: MutableNet, weights: Multiplicity) -> None:
    """Likewise where the move reads other places, if it could take each token as that arrives."""
    for place in net.places():
        if net.tokens[place] or len(givers := _givers(net, place)) != 1:
            continue
        arcs = dict(net.at_transition[givers[0]])
        reads = {p: arc.low for p, arc in arcs.items() if arc == NetArc(low=arc.low)}
        sources = [p for p in arcs if p not in reads and p != place]
        if len(sources) != 1 or arcs[place] != NetArc(amount=1):
            continue
        (source,) = sources
        if (
            arcs[source] == TAKES_ONE
            and net.is_monotone(source)
            and net.is_monotone(place)
            and _is_filled_with(net, source, reads)
            and weights.apply(Merge(source, frozenset({place})))
        ):
            net.remove_transition(givers[0])
            net.merge_places(source, [place])


def drain_sources(net: MutableNet, weights: Multiplicity) -> None:
    """A place that only loses its tokens, one by one, may hold any number of them."""
    for place in net.places():
        arcs = net.at_place[place]
        alone = all(net.at_transition[transition] == {place: TAKES_ONE} for transition in arcs)
        if arcs and alone and weights.apply(Drain(place, net.tokens[place])):
            for transition in list(arcs):
                net.remove_transition(transition)
            net.remove_place(place)


RULES = (drop_constant_places, merge_cycles, merge_chains, merge_guarded_chains, drain_sources)


def _givers(net: MutableNet, place: int) -> list[int]:
    """Those that read it too."""
    return [t for t, arc in net.at_place[place].items() if arc.low + arc.amount > 0]


def _is_filled_with(net: MutableNet, place: int, others: dict[int, int]) -> bool:
    """Whether the others hold so many tokens whenever the place has just got one."""
    if net.tokens[place] and any(net.tokens[other] < n for other, n in others.items()):
        return False
    for giver in _givers(net, place):
        for other, tokens in others.items():
            arc = net.at_transition[giver].get(other, NO_ARC)
            if arc.resets or arc.low + arc.amount < tokens:
                return False
    return True


def _as_move(net: MutableNet, transition: int) -> tuple[int, int] | None:
    """Its source and target, if it only moves one token between monotone places."""
    move = net.as_move(transition)
    return move if move and all(map(net.is_monotone, move)) else None
