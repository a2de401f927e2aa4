"""What a place, transition or arc says about itself, however its editor spells it.

Editors give one fact as `<label><text>`, `<label><value>`, `<label value="">`, bare text or an
attribute. `Labels` reduces these to one form. A label is read, known to be harmless, or refused.
"""

from collections.abc import Mapping

from satura.formats.document import Document, Element, local_name, text_of
from satura.model.errors import InputError

_STRUCTURE = frozenset({"id", "source", "target", "ref"})

# Labels that cannot change which markings are reachable. All names here are in lower case.
_HARMLESS = frozenset(
    {
        *("graphics", "arcpath", "orientation", "angle", "color", "colour", "x", "y"),
        *("positionx", "positiony", "nameoffsetx", "nameoffsety", "displayname"),
        *("markingoffsetx", "markingoffsety", "description", "comment", "label", "invisible"),
        *("infiniteserver", "tagged"),
    }
)

# What a label that is refused stands for, so that the message can name the feature.
_FEATURES = {
    **dict.fromkeys(("hlinitialmarking", "hlinscription", "condition"), "coloured nets"),
    **dict.fromkeys(("declaration", "structure"), "coloured nets"),
    **dict.fromkeys(("delay", "interval", "invariant", "urgent"), "time constraints"),
    **dict.fromkeys(("guard", "variables", "readvariable", "writevariable"), "data and guards"),
    **dict.fromkeys(("priority", "priorities"), "priorities"),
    "transportarc": "transport arcs",
    "subprocess": "subprocesses",
}

# Other tools may skip `<toolspecific>`, says the standard, but some keep behaviour in it.
_TOOL_BEHAVIOUR = frozenset(
    {
        *("priority", "priorities", "capacity", "guard", "delay", "interval", "subprocess"),
        *("arctype", "inhibitor", "inhibitorarc", "reset", "resetarc", "readarc", "testarc"),
    }
)
_STOCHASTIC_PROPERTIES = {"priority": "priority", "distributionType": "distribution"}


class Labels:
    """The labels of one element. Each of the `known` names has its text, or is absent."""

    def __init__(self, document: Document, element: Element, known: Mapping[str, str]) -> None:
        """`known` maps each spelling that the caller reads to the name it will ask for."""
        self.document = document
        self.element = element
        self.values: dict[str, str] = {}
        for attribute in element.keys():  # noqa: SIM118 (an element iterates over its children)
            if attribute in _STRUCTURE:
                continue
            spelling = local_name(attribute).lower()
            if spelling in known:
                self._set(known[spelling], element.get(attribute, "").strip())
            elif spelling not in _HARMLESS and spelling not in _STRUCTURE:
                raise unsupported(document, element, f"the attribute {attribute!r}", spelling)
        for child in element:
            spelling = local_name(child.tag).lower()
            if spelling in known:
                self._set(known[spelling], self._text(child))
            elif spelling == "toolspecific":
                self._read_tool(child)
            elif spelling not in _HARMLESS:
                raise unsupported_element(document, child)

    def error(self, problem: str) -> InputError:
        return self.document.error(f"{describe(self.element)} {problem}", self.element)

    def name(self) -> str:
        return " ".join(self.values.get("name", "").split())

    def count(self, label: str, default: int) -> int:
        """A number of tokens. PIPE writes it as `Default,3`, with one pair for each colour."""
        text = self.values.get(label)
        if not text:
            return default
        if len(text) < 19 and text.isascii() and text.isdigit():
            return int(text)
        what = f"the {label} of {describe(self.element)}"
        parts = [part.strip() for part in text.split(",")]
        if len(parts) % 2 == 0 and parts[0][:1].isalpha():
            used = [pair for pair in zip(parts[::2], parts[1::2], strict=True) if pair[1] != "0"]
            if len(used) > 1 or any(colour != "Default" for colour, _ in used):
                raise self.error(f"has the {label} {text!r}: token colours are not supported")
            text = used[0][1] if used else "0"
        if (number := self.document.integer(text, what, self.element)) < 0:
            raise self.document.error(f"{what} is negative ({number})", self.element)
        return number

    def _set(self, label: str, text: str) -> None:
        if self.values.setdefault(label, text) != text and label != "name":
            raise self.error(f"gives its {label} twice, as {self.values[label]!r} and {text!r}")

    def _text(self, label: Element) -> str:
        texts = [label.get("value", "").strip(), text_of(label)]
        for part in label:
            kind = local_name(part.tag)
            if part.tail and not part.tail.isspace():
                texts.append(part.tail.strip())
            if kind in ("text", "value") and not len(part):
                texts.append(text_of(part))
            elif kind not in ("graphics", "toolspecific"):
                raise unsupported_element(self.document, part)
        found = [text for text in texts if text]
        if len(found) > 1 and len(set(found)) > 1:
            raise self.error(f"has several values in its <{local_name(label.tag)}>")
        if not found and any(key != "value" for key in label.attrib):
            raise unsupported(self.document, label, f"the attribute {label.keys()[0]!r}", "")
        return found[0] if found else ""

    def _read_tool(self, tool: Element) -> None:
        if tool.get("tool") == "StochasticPetriNet":  # ProM and pm4py
            for entry in tool:
                if label := _STOCHASTIC_PROPERTIES.get(entry.get("key", "")):
                    self._set(label, text_of(entry))
        else:
            check_tool(self.document, tool)


def check_tool(document: Document, tool: Element) -> None:
    """Refuse a `<toolspecific>` that holds behaviour."""
    for part in tool.iterdescendants():
        if local_name(part.tag).lower() in _TOOL_BEHAVIOUR and text_of(part) != "false":
            raise unsupported_element(document, part)


def describe(element: Element) -> str:
    kind = local_name(element.tag)
    if id := element.get("id"):
        return f"{kind} {id!r}"
    if element.get("source") and element.get("target"):
        return f"the {kind} from {element.get('source')!r} to {element.get('target')!r}"
    return f"<{kind}>"


def unsupported_element(document: Document, element: Element) -> InputError:
    name = local_name(element.tag)
    owner = next((above for above in element.iterancestors() if above.get("id")), None)
    where = "" if owner is None else f" in {describe(owner)}"
    return document.error(f"<{name}>{where} {_verdict(name.lower())}", element)


def unsupported(document: Document, owner: Element, what: str, spelling: str) -> InputError:
    return document.error(f"{what} of {describe(owner)} {_verdict(spelling)}", owner)


def _verdict(spelling: str) -> str:
    if spelling in _FEATURES:
        return f"cannot be read: {_FEATURES[spelling]} are not supported"
    return "is not supported, and may change how the net behaves"
