"""The public API. This module, which every run loads, gives Model what needs the higher layers."""

from typing import Any

from satura.model.system import Arc, Model, PlaceInvariant
from satura.runtime.budget import Budget


def _arcs(model: Model) -> tuple[Arc, ...]:
    from satura.structure.dependencies import all_arcs

    return tuple(all_arcs(model))


def _invariants(model: Model) -> tuple[PlaceInvariant, ...]:
    from satura.structure.analysis import Analysis

    analysis, budget = Analysis(model), Budget()
    signed = (flow for flow in analysis.flows(budget) if any(w < 0 for _, w in flow.terms))
    return tuple(
        PlaceInvariant({model.variables[variable].id: weight for variable, weight in terms}, total)
        for terms, total in (*analysis.semiflows(budget), *signed)
    )


def _as_html(model: Model, *shown: Any) -> str:
    from satura.api.functions import show

    return show(model, *shown)._repr_html_()


Model._find_arcs, Model._find_invariants, Model._as_html = _arcs, _invariants, _as_html
