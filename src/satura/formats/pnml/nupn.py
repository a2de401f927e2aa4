"""The units of a nested-unit Petri net (Garavel, "Nested-Unit Petri Nets", 2015)."""

from satura.formats.document import Document, Element, children_of, local_name
from satura.formats.net import NetBuilder


def read_units(document: Document, tool: Element, net: NetBuilder) -> None:
    """Add each unit as a component, parents first. The claim `safe="true"` is not relied on."""
    units: dict[str, Element] = {}
    for unit in tool.iterfind("{*}structure/{*}unit"):
        id = unit.get("id", "")
        if units.setdefault(id, unit) is not unit:
            raise document.error(f"there is already a unit {id!r}", unit)

    nested: set[str] = set()
    for id, unit in units.items():
        for child in _listed(unit, "subunits"):
            if child not in units:
                raise document.error(f"unit {id!r} lists {child!r}, which is not a unit", unit)
            if child in nested:
                raise document.error(f"unit {child!r} is listed as a subunit twice", unit)
            nested.add(child)

    placed: set[str] = set()
    pending: list[tuple[str, int | None]] = [
        (id, None) for id in reversed(units) if id not in nested
    ]
    while pending:
        document.budget.check()
        id, parent = pending.pop()
        unit = units.pop(id)
        component = net.add_component(id, parent)
        for place in _listed(unit, "places"):
            if place not in net.places:
                raise document.error(f"unit {id!r} lists {place!r}, which is not a place", unit)
            if place in placed:
                raise document.error(f"place {place!r} is listed in a unit twice", unit)
            placed.add(place)
            net.place_at[net.places[place]].component = component
        pending += [(child, component) for child in reversed(_listed(unit, "subunits"))]
    for id, unit in units.items():
        raise document.error(f"unit {id!r} is in a cycle of subunits, or below one", unit)


def _listed(unit: Element, name: str) -> list[str]:
    for part in children_of(unit):
        if local_name(part.tag) == name:
            return (part.text or "").split()
    return []
