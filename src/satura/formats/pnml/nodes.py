"""Reads the places, transitions, reference nodes and arcs of PNML into a NetBuilder."""

from collections.abc import Iterable
from itertools import filterfalse

from satura.formats.document import Document, Element, local_name
from satura.formats.net import ArcKind, NetBuilder, Place, Transition
from satura.formats.numbers import point_at
from satura.formats.pnml import layout, snakes
from satura.formats.pnml.arcs import ARC_LABELS, BOTH_WAYS, Arc, arc_kind
from satura.formats.pnml.delays import Delays
from satura.formats.pnml.labels import Labels, describe
from satura.formats.pnml.references import Reference, follow
from satura.formats.pnml.workflows import Choice, Subprocess, check_cases
from satura.formats.timing import Timing
from satura.kernel.core.meter import Meter
from satura.kernel.net.plain_pnml import HashSet, PlainNodes

# For each kind of element: the spellings of the labels that are read, and what each one is.
_PLACE_LABELS = {
    **{key: key for key in ("name", "capacity", "invariant", "type")},
    "initialmarking": "marking",
    "finalmarking": "final marking",
    "tokencasesensitive": "cases",
}
_TRANSITION_LABELS = {
    key: key
    for key in ("name", "priority", "timed", "rate", "delay", "type", "subprocess", "emitor")
} | {"infiniteserver": "infiniteserver"}
_COMMON_LABELS = frozenset({"name", "marking"})  # a node with no others needs no more checks

_REFERENCES = {"referencePlace": "place", "referenceTransition": "transition"}
_ARCS = ("arc", "inputArc", "outputArc", "inhibitorArc")
NODE_ELEMENTS = frozenset({"place", "transition", *_REFERENCES, *_ARCS})


class Nodes:
    def __init__(self, document: Document, net: NetBuilder, timing: Timing) -> None:
        self.final_marking: dict[int, int] = {}  # where the places carry it themselves
        self.inhibitors_point_back = False  # from the transition to the place, as in Yasper
        self._document = document
        self._net = net
        self._delays = Delays(timing)
        self._references: dict[str, Reference] = {}
        self._referents: dict[str, str] = {}  # a reference's id -> its place's or transition's
        self._compounds: dict[str, Subprocess | Choice] = {}  # added once their arcs are known
        self._waiting_arcs: list[Arc] = []  # those with an end that is not in the net yet
        self._arc_hashes = HashSet(Meter(document.budget))
        self._pages: dict[Element, layout.Page] = {}
        self._page: layout.Page = []
        self._subprocess: Subprocess | None = None  # the one that the page belongs to
        self._emitor: str | None = None
        self._case_places: set[int] = set()
        self._variables: list[tuple[Arc, set[str]]] = []  # of SNAKES's arcs
        self._plain = PlainNodes(
            net,
            str(document.path),
            other_ids=(self._references, self._compounds),
            arc_hashes=self._arc_hashes,
            waiting_arcs=self._waiting_arcs,
            classes=(Place, Transition, Arc),
            point_at=point_at,
        )

    def enter(self, page: Element) -> None:
        """Say which net or page the next nodes are on."""
        self._page = self._pages.setdefault(page, [])
        self._subprocess = self.subprocess_of(page)

    def subprocess_of(self, net: Element) -> Subprocess | None:
        page = net.getparent()
        if page is None or (local_name(page.tag), local_name(net.tag)) != ("page", "net"):
            return None
        compound = self._compounds.get(page.get("id", ""))
        return compound if isinstance(compound, Subprocess) else None

    def read(self, element: Element) -> Arc | None:
        kind = local_name(element.tag)
        if kind == "place":
            self._read_place(element)
        elif kind == "transition":
            self._read_transition(element)
        elif kind in _ARCS:
            return self._read_arc(element)
        else:
            self._delays.check_ages(Labels(self._document, element, {"name": "name"}))
            self._references[self._new_id(element)] = Reference(
                _REFERENCES[kind], self._attribute(element, "ref"), self._document.position(element)
            )
        return None

    def read_all(self, elements: Iterable[Element]) -> None:
        """As `read` does for each. Most of a large net is plain, and goes the short way."""
        read_plain, page = self._plain.read, self._page
        for element in elements:
            if self._subprocess or not read_plain(element, page):
                self.read(element)

    def read_plain(self, page: Element, start: int, *, with_last: bool) -> int:
        """The children from that one on, for as long as they are plain. Gives their number."""
        self.enter(page)
        if self._subprocess:
            return 0
        return self._plain.read_children(page, start, self._page, with_last=with_last)

    def finish(self) -> None:
        """Resolve what pointed ahead in the file."""
        budget = self._document.budget
        self._arc_hashes.clear()
        self._referents = follow(self._references, self._kind_of, budget)
        for arc in filterfalse(self._plain.connect, self._waiting_arcs):
            budget.check()
            self._connect_late(arc)
        self._waiting_arcs.clear()
        layout.stack(self._pages.values())
        self._delays.finish(self._net)
        for compound in self._compounds.values():
            compound.expand(self._net, budget)
        if self._emitor is not None:
            check_cases(self._net, self._emitor, self._case_places)
        snakes.check_variables(self._variables, self._net)

    def referent(self, id: str) -> str:
        return self._referents.get(id, id)

    def _kind_of(self, id: str) -> str | None:
        if id in self._net.places:
            return "place"
        return "transition" if id in self._net.transitions or id in self._compounds else None

    def _attribute(self, element: Element, name: str) -> str:
        if not (value := element.get(name)):
            raise self._document.error(f"{describe(element)} has no {name}", element)
        return value

    def _new_id(self, element: Element) -> str:
        id = self._attribute(element, "id")
        if self._kind_of(id) or id in self._references:
            raise self._document.error(f"{describe(element)} repeats an earlier node's id", element)
        return id

    def _read_place(self, element: Element) -> None:
        net, labels = self._net, Labels(self._document, element, _PLACE_LABELS)
        if self._subprocess and (border := net.places.get(element.get("id", ""))) is not None:
            self._subprocess.borders.add(border)
            return
        place = net.add_place(
            self._new_id(element),
            snakes.black_tokens(labels) if labels.terms else labels.count("marking", 0),
            name=labels.name(),
            capacity=labels.count("capacity", 0) or None,  # PIPE writes 0 for no limit
            position=self._document.position(element),
            point=labels.point(),
        )
        if net.place_at[place].point:
            self._page.append(net.place_at[place])
        if labels.values.keys() <= _COMMON_LABELS:
            return
        if (kind := labels.values.get("type", "")).lower() not in ("", "channel"):
            raise labels.error(f"has the type {kind!r}: only ordinary places are supported")
        self._delays.check_ages(labels)
        if tokens := labels.count("final marking", 0):
            self.final_marking[place] = tokens
        if labels.is_true("cases"):
            self._case_places.add(place)

    def _read_transition(self, element: Element) -> None:
        self._delays.take_distribution(self._document, element)
        labels = Labels(self._document, element, _TRANSITION_LABELS)
        id, position = self._new_id(element), self._document.position(element)
        transition = Transition(id, labels.name(id), None, position, 0, labels.point())
        if transition.point:
            self._page.append(transition)
        if self._subprocess:
            self._subprocess.is_drawn = True
        if not labels.values.keys() <= _COMMON_LABELS:
            self._read_extensions(labels, transition)
        if id not in self._compounds:
            self._net.append(transition)

    def _read_extensions(self, labels: Labels, transition: Transition) -> None:
        if text := labels.values.get("priority"):
            what = f"the priority of transition {transition.id!r}"
            transition.priority = self._document.integer(text, what, labels.element)
        self._delays.check_delay(labels, transition)
        if (kind := labels.values.get("type", "")).upper() == "XOR":
            self._compounds[transition.id] = Choice(transition)
        elif kind.upper() not in ("", "AND"):
            raise labels.error(f"has the type {kind!r}, which is not supported")
        elif labels.is_true("subprocess"):
            self._compounds[transition.id] = Subprocess(transition)
        if labels.is_true("emitor"):
            self._emitor = transition.id

    def _read_arc(self, element: Element) -> Arc:
        id, source, target = element.get("id"), element.get("source"), element.get("target")
        if not source or not target:
            raise self._document.error(f"{describe(element)} lacks a source or a target", element)
        labels = Labels(self._document, element, ARC_LABELS)
        kind, weight = arc_kind(labels), labels.count("weight", 1)
        arc = Arc(id, source, target, kind, weight, self._document.position(element))
        self._delays.check_ages(labels)
        if labels.terms:
            annotated, weight, variables = snakes.annotation(labels)
            arc = arc._replace(kind=annotated or kind, weight=weight)
            self._variables.append((arc, variables))
        # WoPeD gives several arcs one id, so only a copy is an error: it would add up.
        if id and not self._arc_hashes.add(hash((id, source, target, arc.kind))):
            raise self._document.error(f"arc {id!r} repeats an earlier arc's id", element)
        if not self._connect(arc, source, target):
            self._waiting_arcs.append(arc)
        if labels.values.get("type", "").lower() == BOTH_WAYS:
            self._waiting_arcs.append(arc._replace(source=target, target=source))
        return arc

    def _connect(self, arc: Arc, source: str, target: str) -> bool:
        places, transitions = self._net.places, self._net.transitions
        kind: ArcKind
        if source in places:
            kind, place, transition = arc.kind or "input", places[source], target
        elif target in places:
            kind, place, transition = arc.kind or "output", places[target], source
            if kind == "inhibitor" and not self.inhibitors_point_back:
                raise arc.error("is an inhibitor arc, so it must lead from a place")
        else:
            return False
        if transition in transitions:
            self._net.add_arc(kind, place, transitions[transition], arc.weight, arc.position)
        elif transition in self._compounds:
            self._compounds[transition].transition.flat_arcs += (kind, place, arc.weight)
        else:
            return False
        return True

    def _connect_late(self, arc: Arc) -> None:
        source, target = self.referent(arc.source), self.referent(arc.target)
        if self._connect(arc, source, target):
            return
        for end in (source, target):
            if not self._kind_of(end):
                raise arc.error(f"is dangling: no place or transition has the id {end!r}")
        raise arc.error(f"joins two {self._kind_of(source)}s")
