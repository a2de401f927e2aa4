"""Finds implicit places by linear programming, and confirms each in exact arithmetic."""

from collections import Counter

from satura.kernel.core.meter import Meter
from satura.structure.counting.equations import Affine, Substitution
from satura.structure.counting.multiplicity import Multiplicity
from satura.structure.reduction.net import NO_ARC, MutableNet

_FIRST_WORK = 8_000_000  # the work that the search may take, and what each success adds
_WORK_PER_PLACE = 1_000_000


class ImplicitPlaces:
    def __init__(self, net: MutableNet, weights: Multiplicity, meter: Meter) -> None:
        self._net = net
        self._weights = weights
        self._meter = meter
        self._work_left = _FIRST_WORK

    def drop(self) -> None:
        """Each that is a sum of multiples of other places, plus a constant."""
        net, meter, finder = self._net, self._meter, None
        for place in net.places():
            if self._work_left > 0 and _is_candidate(net, place):
                from satura.structure.counting.implicit_program import ImplicitProgram

                start = meter.work
                finder = finder or ImplicitProgram(net, meter)
                value = finder.value_of(place)
                self._work_left -= meter.work - start
                if (
                    value
                    and _is_implied(net, place, value)
                    and self._weights.apply(Substitution(place, value))
                ):
                    net.remove_place(place)
                    finder.exclude(place)
                    self._work_left += _WORK_PER_PLACE


def _is_candidate(net: MutableNet, place: int) -> bool:
    return net.is_monotone(place) and all(
        any(
            other != place and theirs.amount * arc.amount > 0
            for other, theirs in net.at_transition[transition].items()
        )
        for transition, arc in net.at_place[place].items()
        if arc.amount
    )


def _is_implied(net: MutableNet, place: int, value: Affine) -> bool:
    """The exact check of what the linear program proposes."""
    changes: Counter[int] = Counter()
    for other, weight in (*value.terms, (place, -1)):
        for transition, arc in net.at_place[other].items():
            changes[transition] += weight * arc.amount  # type: ignore[assignment]
    if any(changes.values()):
        return False
    for transition, arc in net.at_place[place].items():
        arcs = net.at_transition[transition]
        least = sum((w * arcs.get(p, NO_ARC).low for p, w in value.terms), value.constant)
        if arc.low > 0 and least <= arc.low - 1:
            return False
    return True
