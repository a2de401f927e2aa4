"""Writes a Model as GreatSPN's files: .net, .def, and .nu for its nested units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from satura.model.expressions import MAX_VALUE
from satura.model.factors import Factor
from satura.model.system import Model

_LARGEST = 2**31 - 1


class UnsupportedError(Exception):
    """The tool's input format cannot express the net."""


def write_net(model: Model, stem: Path) -> None:
    stem.with_suffix(".net").write_text("".join(f"{line}\n" for line in _net_lines(model)))
    stem.with_suffix(".def").write_text("|256\n%\n|\n")
    if model.components:
        stem.with_suffix(".nu").write_text("".join(f"{line}\n" for line in _unit_lines(model)))


def _net_lines(model: Model) -> Iterator[str]:
    """The zeros are positions in a drawing, and the counts of things that a P/T net lacks."""
    yield from ("|0|", "|", f"f 0 {len(model.variables)} 0 {len(model.events)} 0 0 0")
    for index, variable in enumerate(model.variables):
        yield f"P{index} {_checked(variable.initial)} 0.0 0.0 0.0 0.0 0"
    for index, factors in enumerate(model.factors):
        inputs, outputs, inhibitors = _arcs(factors)
        yield f"T{index} 1.0 1 0 {len(inputs)} 0 0.0 0.0 0.0 0.0 0.0 0.0 0"
        yield from (*inputs, f"   {len(outputs)}", *outputs, f"   {len(inhibitors)}", *inhibitors)


def _arcs(factors: Sequence[Factor]) -> tuple[list[str], list[str], list[str]]:
    arcs: tuple[list[str], list[str], list[str]] = ([], [], [])
    for factor in factors:
        if factor.resets or factor.high < 0:
            raise UnsupportedError("a reset arc, or a transition that exceeds a capacity")
        taken = max(factor.low, 0)
        inhibited_at = factor.high + 1 if factor.high < MAX_VALUE else 0
        for lines, weight in zip(arcs, (taken, taken + factor.amount, inhibited_at), strict=True):
            if weight:
                lines.append(f"   {_checked(weight)} {factor.variable + 1} 0 0")
    return arcs


def _unit_lines(model: Model) -> Iterator[str]:
    """One tree, parents first. Where the Model has no single root, `None` stands for one."""
    places: defaultdict[int | None, list[int]] = defaultdict(list)
    children: defaultdict[int | None, list[int | None]] = defaultdict(list)
    for index, variable in enumerate(model.variables):
        places[variable.component].append(index)
    for index, component in enumerate(model.components):
        children[component.parent].append(index)
    rooted = len(children[None]) == 1 and not places[None]
    yield f"NUPN units {len(model.components) + (not rooted)}"
    pending = [children[None][0] if rooted else None]
    while pending:
        unit = pending.pop()
        sizes = f"subunits {len(children[unit])} places {len(places[unit])}"
        yield " ".join([f"unit u{unit}", sizes, *map(str, places[unit])])
        pending += reversed(children[unit])


def _checked(number: int) -> int:
    if number > _LARGEST:
        raise UnsupportedError("a number above 2^31 - 1")
    return number
