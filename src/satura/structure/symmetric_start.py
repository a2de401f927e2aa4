"""Uses the symmetries that move the initial marking, such as those of a ring with one token.

If a symmetry of the transitions takes the initial marking to a reachable one, it takes the
reachable markings into themselves. It has a finite order, so it permutes them.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from satura.kernel.core.meter import Meter
from satura.kernel.net.factors import records
from satura.model.factors import Factor
from satura.model.system import Event, Model, State, Variable
from satura.runtime.budget import Budget
from satura.structure.symmetry import Symmetries, find_symmetries

_MOST_STARTS = 500


class SymmetricStart(NamedTuple):
    """The net has one marking more, its first, whose only edges lead to the `starts`."""

    model: Model
    group: Symmetries
    starts: int


def symmetric_start(
    model: Model, group: Symmetries, is_found: Callable[[State], bool], budget: Budget
) -> SymmetricStart | None:
    """None unless that gives a larger group. `is_found` knows some of the reachable markings."""
    empty = _starting_at(model, [0] * len(model.variables))
    if (larger := find_symmetries(empty, budget)) is None or larger.order <= group.order:
        return None
    generators, own = larger.generators(), group.generators()
    if (starts := _orbit(model.initial_state, generators, budget)) is None:
        return None
    for generator in generators:
        inverse = sorted(range(len(generator)), key=generator.__getitem__)
        images = (_image(model.initial_state, each) for each in (generator, inverse))
        if not any(is_found(m) for image in images for m in _orbit(image, own, budget) or ()):
            return None
    started = _with_starts(model, starts, budget)
    if (found := find_symmetries(started, budget)) is None or found.order <= group.order:
        return None
    return SymmetricStart(started, found, len(starts))


def _image(marking: State, permutation: Sequence[int]) -> State:
    return tuple(map(marking.__getitem__, permutation))


def _orbit(first: State, generators: Sequence[Sequence[int]], budget: Budget) -> list[State] | None:
    """None if it is too large."""
    markings, seen = [first], {first}
    for marking in markings:
        for generator in generators:
            budget.check()
            if (image := _image(marking, generator)) not in seen:
                seen.add(image)
                markings.append(image)
        if len(markings) > _MOST_STARTS:
            return None
    return markings


def _starting_at(model: Model, marking: Sequence[int]) -> Model:
    pairs = zip(model.variables, marking, strict=True)
    return replace(model, variables=tuple(replace(v, initial=tokens) for v, tokens in pairs))


def _with_starts(model: Model, starts: Sequence[State], budget: Budget) -> Model:
    """It first holds what all the starts have in common, and a token that inhibits the net."""
    common, waiting = list(map(min, zip(*starts, strict=True))), len(model.variables)
    rows = [(*factors, Factor(waiting, high=0)) for factors in model.factors]
    for start in starts:
        gains = (Factor(p, amount=n - common[p]) for p, n in enumerate(start) if n > common[p])
        rows.append((*gains, Factor(waiting, low=1, amount=-1)))
    ids = list(map(str, range(len(rows))))
    priorities = [event.priority for event in model.events] + [0] * len(starts)
    events = records(
        Event, Meter(budget), id=ids, label=ids, priority=priorities, given_factors=rows
    )
    variables = (*_starting_at(model, common).variables, Variable("", "", initial=1))
    return Model(model.name, variables, events, folding=model.folding)
