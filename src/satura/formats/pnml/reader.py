"""The outline of a PNML file: one net, its pages, its units and its final markings."""

from pathlib import Path

from satura.formats.document import Document, Element, local_name, text_of
from satura.formats.net import NetBuilder
from satura.formats.pnml.labels import check_tool, describe, unsupported_element
from satura.formats.pnml.nodes import NODE_ELEMENTS, Nodes
from satura.formats.pnml.nupn import read_units
from satura.model.budget import Budget
from satura.model.system import Model

# A net's type is a URL or a phrase. These are the last parts of those that mean a plain net.
_PLAIN_TYPES = frozenset(
    {
        *("", "ptnet", "ptnetb", "pnmlcoremodel", "p/t net", "pt net", "pt-net", "basicpnml"),
        *("epnml-1.1", "inhibitorptnet", "resetptnet", "resetinhibitorptnet"),
    }
)
_COLOURED_TYPES = ("symmetricnet", "highlevelnet", "hlpng", "pt-hlpng", "snnet")

# Drawing and notes. PIPE also declares its token colours here, used or not.
_HARMLESS = frozenset(
    {"name", "graphics", "description", "labels", "token", "tokenclass", "stategroup"}
)


def read_pnml(path: Path, budget: Budget, ignore_timing: bool) -> Model:
    return _Reader(Document(path, budget)).read()


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.net = NetBuilder(document.path.stem)
        self.nodes = Nodes(document, self.net)

    def read(self) -> Model:
        page = None  # the last parent that was found to be part of the net
        for element in self.document.stream(NODE_ELEMENTS):
            parent = element.getparent()
            if parent is not None and (parent is page or self._holds_nodes(parent)):
                page = parent
                self.nodes.read(element)
                self.document.discard(element)
        net = self._only_net(self.document.root)
        self.nodes.finish()
        self._read_page(net)
        if self.nodes.final_marking:
            self.net.add_final_marking(self.nodes.final_marking)
        self.net.name = " ".join(net.findtext("{*}name/{*}text", "").split()) or self.net.name
        return self.net.build(self.document.budget)

    def _holds_nodes(self, element: Element) -> bool:
        """A `<place>` in a final marking or in a tool's data is not a place of the net."""
        chain = [element, *element.iterancestors()]
        if not all(local_name(above.tag) in ("page", "net", "pnml") for above in chain):
            return False
        self._only_net(chain[-1])  # what is wrong with the whole file explains the most
        return local_name(element.tag) != "pnml"

    def _only_net(self, root: Element) -> Element:
        if (name := local_name(root.tag)) != "pnml":
            raise self.document.error(f"this is not PNML: it starts with <{name}>", root)
        nets = root.findall("{*}net")
        if not nets:
            raise self.document.error("the file holds no <net>", root)
        if len(nets) > 1:
            message = (
                f"{describe(nets[1])} is a second net: files of several nets are not supported"
            )
            raise self.document.error(message, nets[1])
        for child in root:
            if local_name(child.tag) not in ("net", "toolspecific", *_HARMLESS):
                raise unsupported_element(self.document, child)
        self._check_type(nets[0])
        return nets[0]

    def _check_type(self, net: Element) -> None:
        declared = net.get("type", "").strip()
        kind = declared.lower().rstrip("/").removesuffix(".rng").removesuffix(".pntd")
        if kind not in _PLAIN_TYPES:
            kind = kind.rpartition("/")[2]
        if kind not in _PLAIN_TYPES:
            nets = "coloured nets" if kind in _COLOURED_TYPES else "nets of that type"
            message = f"{describe(net)} has the type {declared!r}: {nets} are not supported"
            raise self.document.error(message, net)
        if net.get("active") == "false":
            raise self.document.error(f"{describe(net)} is marked as not active", net)

    def _read_page(self, page: Element) -> None:
        """Read what is left of a net or page once its nodes are gone."""
        for child in page:
            self.document.budget.check()
            name = local_name(child.tag)
            if name == "page":
                self._read_page(child)
            elif name == "finalmarkings":
                for marking in child:
                    self._read_final_marking(marking)
            elif name == "toolspecific" and child.get("tool") == "nupn":
                read_units(self.document, child, self.net)
            elif name == "toolspecific":
                check_tool(self.document, child)
            elif name == "variables" and not len(child):
                continue  # ProM writes the heading even for a net without data
            elif name not in _HARMLESS:
                raise unsupported_element(self.document, child)

    def _read_final_marking(self, marking: Element) -> None:
        if local_name(marking.tag) != "marking":
            raise unsupported_element(self.document, marking)
        tokens: dict[int, int] = {}
        for entry in marking:
            if local_name(entry.tag) != "place":
                raise unsupported_element(self.document, entry)
            id = entry.get("idref", "")
            place = self.net.places.get(self.nodes.referent(id))
            if place is None or place in tokens:
                problem = ", which is not a place" if place is None else " twice"
                raise self.document.error(f"a final marking lists {id!r}{problem}", entry)
            what = f"the final marking of {id!r}"
            text = entry.findtext("{*}text") or text_of(entry)
            tokens[place] = self.document.integer(text, what, entry)
            if tokens[place] < 0:
                raise self.document.error(f"{what} is negative ({tokens[place]})", entry)
        if any(tokens.values()):  # ProM and pm4py write an empty marking when none is declared
            self.net.add_final_marking(tokens)
