"""Places, transitions, reference nodes and arcs, added to a net as the file streams by."""

import re
from typing import NamedTuple

from satura.formats.document import Document, Element, local_name
from satura.formats.net import ArcKind, NetBuilder
from satura.formats.pnml.labels import Labels, describe
from satura.model.errors import InputError, Position

# For each kind of element: the spellings of the labels that are read, and what each one is.
_PLACE_LABELS = {
    "name": "name",
    "initialmarking": "marking",
    "finalmarking": "final marking",
    "capacity": "capacity",
    "invariant": "invariant",
    "type": "type",
}
_TRANSITION_LABELS = {key: key for key in ("name", "priority", "timed", "urgent", "rate", "type")}
_ARC_LABELS = {
    "name": "name",
    "inscription": "weight",
    "weight": "weight",
    "type": "type",
    "arctype": "type",
}

_ARC_TYPES: dict[str, ArcKind | None] = {
    **dict.fromkeys(("", "normal", "regular"), None),  # its direction tells which kind it is
    "inhibitor": "inhibitor",
    "inhibitory": "inhibitor",
    "read": "read",
    "test": "read",
    "reset": "reset",
}
_ARC_ELEMENTS = {"arc": "", "inputArc": "", "outputArc": "", "inhibitorArc": "inhibitor"}
_REFERENCES = {"referencePlace": "place", "referenceTransition": "transition"}

NODE_ELEMENTS = ("place", "transition", *_REFERENCES, *_ARC_ELEMENTS)


class _Arc(NamedTuple):
    id: str | None
    source: str
    target: str
    kind: ArcKind | None
    weight: int
    position: Position

    def error(self, problem: str) -> InputError:
        arc = f"arc {self.id!r}" if self.id else "the arc"
        return InputError(f"{arc} from {self.source!r} to {self.target!r} {problem}", self.position)


class _Reference(NamedTuple):
    kind: str  # "place" or "transition"
    target: str
    position: Position


class Nodes:
    def __init__(self, document: Document, net: NetBuilder) -> None:
        self.final_marking: dict[int, int] = {}  # where the places carry it themselves
        self._document = document
        self._net = net
        self._references: dict[str, _Reference] = {}
        self._referents: dict[str, str] = {}  # a reference's id -> its place's or transition's
        self._waiting_arcs: list[_Arc] = []  # those with an end that has not been seen yet
        self._arc_hashes: set[int] = set()
        self._first_rank: tuple[str, bool, str] | None = None

    def read(self, element: Element) -> None:
        kind = local_name(element.tag)
        if kind in _ARC_ELEMENTS:
            self._read_arc(element, _ARC_ELEMENTS[kind])
        elif kind == "place":
            self._read_place(element)
        elif kind == "transition":
            self._read_transition(element)
        else:
            Labels(self._document, element, {"name": "name"})
            self._references[self._new_id(element)] = _Reference(
                _REFERENCES[kind], self._attribute(element, "ref"), self._document.position(element)
            )

    def finish(self) -> None:
        """Resolve what pointed ahead in the file."""
        self._arc_hashes.clear()
        for id in self._references:
            self._document.budget.check()
            self._follow(id)
        for arc in self._waiting_arcs:
            self._document.budget.check()
            source, target = self.referent(arc.source), self.referent(arc.target)
            if self._connect(arc, source, target):
                continue
            for end in (source, target):
                if end not in self._net.places and end not in self._net.transitions:
                    raise arc.error(f"is dangling: no place or transition has the id {end!r}")
            raise arc.error(
                f"joins two {'places' if source in self._net.places else 'transitions'}"
            )
        self._waiting_arcs.clear()

    def referent(self, id: str) -> str:
        return self._referents.get(id, id)

    def _attribute(self, element: Element, name: str) -> str:
        if not (value := element.get(name)):
            raise self._document.error(f"{describe(element)} has no {name}", element)
        return value

    def _new_id(self, element: Element) -> str:
        id = self._attribute(element, "id")
        if id in self._net.places or id in self._net.transitions or id in self._references:
            raise self._document.error(f"{describe(element)} repeats an earlier node's id", element)
        return id

    def _read_place(self, element: Element) -> None:
        labels = Labels(self._document, element, _PLACE_LABELS)
        if kind := labels.values.get("type"):
            raise labels.error(f"has the type {kind!r}: only ordinary places are supported")
        if "".join(labels.values.get("invariant", "").split()) not in ("", "<inf"):
            raise labels.error("has an age invariant: time constraints are not supported")
        place = self._net.add_place(
            self._new_id(element),
            labels.count("marking", 0),
            name=labels.name(),
            capacity=labels.count("capacity", 0) or None,  # PIPE writes 0 for no limit
            position=self._document.position(element),
        )
        if tokens := labels.count("final marking", 0):
            self.final_marking[place] = tokens

    def _read_transition(self, element: Element) -> None:
        labels = Labels(self._document, element, _TRANSITION_LABELS)
        id = self._new_id(element)
        if (kind := labels.values.get("type", "")).lower() not in ("", "and"):
            raise labels.error(f"has the type {kind!r}: only ordinary transitions are supported")
        if labels.values.get("urgent", "false").lower() != "false":
            raise labels.error("is urgent: time constraints are not supported")
        if re.fullmatch(r"0+(\.0*)?", labels.values.get("rate", "")):
            raise labels.error("has the rate 0, so it would never fire: rates are not supported")
        self._check_rank(id, labels)
        self._net.add_transition(id, name=labels.name(), position=self._document.position(element))

    def _check_rank(self, id: str, labels: Labels) -> None:
        """Timing and priorities change nothing so long as all transitions share them."""
        distribution = labels.values.get("distribution", "IMMEDIATE").upper()
        if distribution in ("DETERMINISTIC", "UNIFORM"):
            raise labels.error("has a bounded delay: time constraints are not supported")
        timed = labels.values.get("timed", "").lower() == "true" or distribution != "IMMEDIATE"
        priority = labels.values.get("priority") or "none"
        first, first_timed, first_priority = self._first_rank or (id, timed, priority)
        self._first_rank = (first, first_timed, first_priority)
        if timed != first_timed:
            raise labels.error(
                f"is {'timed' if timed else 'immediate'} and {first!r} is not: "
                "a mix of timed and immediate transitions is not supported"
            )
        if priority != first_priority:
            raise labels.error(
                f"has priority {priority} and {first!r} has {first_priority}: "
                "priorities are not supported"
            )

    def _read_arc(self, element: Element, spelling: str) -> None:
        weight = 1
        id, source, target = element.get("id"), element.get("source"), element.get("target")
        if not source or not target:
            raise self._document.error(f"{describe(element)} lacks a source or a target", element)
        if len(element) or not id or len(element.attrib) > 3:  # most arcs have no label
            labels = Labels(self._document, element, _ARC_LABELS)
            stated = labels.values.get("type", "").lower() or spelling
            spelling = spelling or stated
            if spelling not in _ARC_TYPES or stated != spelling:
                raise labels.error(
                    f"has the type {labels.values['type']!r}, which is not supported"
                )
            if labels.values.get("weight", "").startswith(("[", "]", "(")):
                raise labels.error("has a time interval: time constraints are not supported")
            weight = labels.count("weight", 1)
        kind = _ARC_TYPES[spelling]
        if id:
            # WoPeD gives several arcs one id, so only a copy is an error: it would add up.
            if (key := hash((id, source, target, kind))) in self._arc_hashes:
                raise self._document.error(f"arc {id!r} repeats an earlier arc's id", element)
            self._arc_hashes.add(key)
        arc = _Arc(id, source, target, kind, weight, self._document.position(element))
        if not self._connect(arc, source, target):
            self._waiting_arcs.append(arc)

    def _connect(self, arc: _Arc, source: str, target: str) -> bool:
        places, transitions = self._net.places, self._net.transitions
        if source in places and target in transitions:
            kind, place, transition = arc.kind or "input", places[source], transitions[target]
        elif source in transitions and target in places:
            kind, place, transition = arc.kind or "output", places[target], transitions[source]
            if kind == "inhibitor":
                raise arc.error("is an inhibitor arc, so it must lead from a place")
        else:
            return False
        self._net.add_arc(kind, place, transition, arc.weight, arc.position)
        return True

    def _follow(self, start: str) -> None:
        kind, _, position = self._references[start]
        chain: dict[str, None] = {}
        id = start
        while id in self._references and id not in self._referents:
            if id in chain:
                cycle = " -> ".join(map(repr, [*chain, id]))
                raise InputError(f"reference nodes form a cycle: {cycle}", position)
            chain[id] = None
            id = self._references[id].target
        id = self.referent(id)
        if id not in (self._net.places if kind == "place" else self._net.transitions):
            message = f"reference {start!r} leads to {id!r}, which is not a {kind}"
            raise InputError(message, position)
        self._referents.update(dict.fromkeys(chain, id))
