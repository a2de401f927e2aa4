"""A net as PNML. What the standard lacks is spelt as PIPE, GreatSPN and ProM spell it."""

import re
from collections.abc import Iterator
from html import escape
from itertools import count

from satura.formats.pnml.reader import EMPTY_FINAL_MARKING
from satura.formats.words import one_line, unique
from satura.formats.writers.outline import Outline
from satura.formats.writers.rates import rate_text
from satura.logic.names import listing
from satura.model.system import Point

_GRAMMAR = "http://www.pnml.org/version-2009/grammar"
_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_.-]+")


def lines(net: Outline) -> Iterator[str]:
    model = net.model
    # Every id of a file is an XML name, and differs from all the others.
    wanted = [place.id for place in model.variables] + [event.id for event in model.events]
    *ids, net_id, page_id = unique(map(_xml_name, [*wanted, "net", "page"]))
    places, transitions = ids[: len(model.variables)], ids[len(model.variables) :]
    taken = set(ids)
    arc_ids = (id for number in count(1) if (id := f"arc{number}") not in taken)
    extensions: dict[str, None] = {}

    def arc(source: str, target: str, weight: int, kind: str = "") -> str:
        labels = _label("inscription", weight) if weight > 1 else ""
        if kind:
            extensions[f"{kind} arcs"] = None
            labels += f'<type value="{kind}"/>{_label("arctype", kind)}'
        start = f'   <arc id="{next(arc_ids)}" source="{source}" target="{target}"'
        return f"{start}>{labels}</arc>" if labels else f"{start}/>"

    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<pnml xmlns="{_GRAMMAR}/pnml">'
    yield f' <net id="{net_id}" type="{_GRAMMAR}/ptnet">'
    yield f"  {_label('name', net.name)}"
    yield f'  <page id="{page_id}">'
    for index, place in net.places():
        labels = _label("name", place.name) + _graphics(place.point)
        labels += _label("initialMarking", place.initial) if place.initial else ""
        yield f'   <place id="{places[index]}">{labels}</place>'
    for index, transition in enumerate(model.events):
        labels = _label("name", transition.label) + _graphics(transition.point)
        if model.has_priorities:
            extensions["priorities"] = None
            labels += f"<priority><value>{transition.priority + 1}</value></priority>"
        if model.markov is not None and transition.rate is not None:
            extensions["rates"] = None
            is_timed = str(model.markov == "ctmc" and not transition.immediate).lower()
            labels += f"<timed><value>{is_timed}</value></timed>"
            labels += f"<rate><value>{rate_text(transition.rate, ())}</value></rate>"
        yield f'   <transition id="{transitions[index]}">{labels}</transition>'
    # More tools read inhibitor arcs than capacities, and they agree on what those mean.
    for index, _, arcs in net.transitions(capacities=False):
        for end, takes, gives, inhibits, resets in arcs:
            if takes:
                yield arc(places[end], transitions[index], takes)
            if inhibits:
                yield arc(places[end], transitions[index], inhibits, "inhibitor")
            if resets:
                yield arc(places[end], transitions[index], 1, "reset")
            if gives:
                yield arc(transitions[index], places[end], gives)
    yield "  </page>"
    yield from _final_markings(net.finals, places)
    yield from (" </net>", "</pnml>")
    if extensions:
        used = listing(list(extensions), "and", quote=False)
        net.warnings.append(f"standard PNML has no {used}; check that your other tools read them")


def _final_markings(finals: list[dict[int, int]], places: list[str]) -> Iterator[str]:
    if any(finals):
        yield "  <finalmarkings>"
        for final in filter(None, finals):
            entries = (f'<place idref="{places[p]}"><text>{final[p]}</text></place>' for p in final)
            yield f"   <marking>{''.join(entries)}</marking>"
        yield "  </finalmarkings>"
    if not all(finals):
        yield f'  <toolspecific tool="Satura" version="1"><{EMPTY_FINAL_MARKING}/></toolspecific>'


def _label(name: str, value: str | int) -> str:
    return f"<{name}><text>{escape(one_line(str(value)), quote=False)}</text></{name}>"


def _graphics(point: Point | None) -> str:
    if point is None:
        return ""
    return f'<graphics><position x="{point[0]:.10g}" y="{point[1]:.10g}"/></graphics>'


def _xml_name(id: str) -> str:
    name = _NOT_IN_ID.sub("_", id.removesuffix("]").replace("][", "_"))
    return name if re.match("[A-Za-z_]", name) else f"_{name}"
