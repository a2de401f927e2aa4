"""Which variables share a level."""

from satura.model.system import Model
from satura.ordering.order import Levels


def by_place(model: Model) -> Levels:
    return tuple((variable,) for variable in range(len(model.variables)))


def by_component(model: Model) -> Levels:
    """A level for the places directly in each NUPN unit or component; the rest stay alone."""
    groups: dict[int, list[int]] = {}
    for index, variable in enumerate(model.variables):
        key = -1 - index if variable.component is None else variable.component
        groups.setdefault(key, []).append(index)
    return tuple(map(tuple, groups.values()))
