"""XML files, read as a stream so that no whole tree is ever held."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeAlias, cast

from lxml import etree

from satura.formats.files import MAX_XML_BYTES, read_chunks
from satura.model.budget import Budget
from satura.model.errors import InputError, Position
from satura.model.expressions import MAX_VALUE

Element: TypeAlias = etree._Element

_INTEGER = re.compile(r"([-+]?)0*([0-9]+)(?:\.0)?")  # but 1.000 may mean a thousand


@lru_cache(maxsize=1024)
def local_name(tag: str) -> str:
    """A tag without its namespace, which editors write or leave out as they please."""
    return tag.rpartition("}")[2]


def text_of(element: Element) -> str:
    return (element.text or "").strip()


def _completed(parser: etree.XMLPullParser) -> Iterator[Element]:
    return cast("Iterator[Element]", map(itemgetter(1), parser.read_events()))


class Document:
    """One XML file. Entities and the network are off."""

    root: Element  # once `stream` has ended: the tree without the discarded elements

    def __init__(self, path: Path, budget: Budget) -> None:
        self.path = path
        self.budget = budget
        self._source = str(path)
        self._discarded: Element | None = None

    def stream(self, names: Iterable[str]) -> Iterator[Element]:
        """Each element that has one of these names, as soon as it is complete."""
        parser = etree.XMLPullParser(
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities=False,
            no_network=True,
            remove_comments=True,
            remove_pis=True,
            collect_ids=False,
        )
        checked = False
        try:
            for chunk in read_chunks(self.path, MAX_XML_BYTES):
                self.budget.check()
                parser.feed(chunk)
                for element in _completed(parser):
                    checked = checked or self._check_entities(element)
                    yield element
            self.root = parser.close()
        except etree.XMLSyntaxError as error:
            raise self._malformed(error) from None
        self._check_entities(self.root)
        yield from _completed(parser)
        self._remove_discarded()

    def discard(self, element: Element) -> None:
        """Free an element that has been read."""
        # The parser may still be writing the text after it, so it goes one turn later.
        self._remove_discarded()
        self._discarded = element

    def position(self, element: Element) -> Position:
        return Position(self._source, cast("int | None", element.sourceline))

    def error(self, message: str, element: Element) -> InputError:
        return InputError(message, self.position(element))

    def integer(self, text: str, what: str, element: Element) -> int:
        if not (match := _INTEGER.fullmatch(text.strip())):
            raise self.error(f"{what} is {text[:60]!r}, which is not a whole number", element)
        sign, digits = match.groups()
        if len(digits) > len(str(MAX_VALUE)) or int(digits) > MAX_VALUE:
            raise self.error(f"{what} is above the limit of 2^63 - 1", element)
        return int(sign + digits)

    def _remove_discarded(self) -> None:
        element, self._discarded = self._discarded, None
        if element is not None and (parent := element.getparent()) is not None:
            element.clear()
            parent.remove(element)

    def _check_entities(self, element: Element) -> bool:
        """An entity that is left unexpanded would read as empty text."""
        info: Any = element.getroottree().docinfo
        if info.internalDTD is not None and (info.system_url or info.internalDTD.entities()):
            message = "XML entities and external DTDs are not supported; remove the DOCTYPE"
            raise InputError(message, Position(self._source))
        return True

    def _malformed(self, error: etree.XMLSyntaxError) -> InputError:
        line, column = error.position
        reason = re.sub(r",? line \d+, column \d+$", "", error.msg).strip()
        if reason.startswith("Excessive depth"):
            message = "XML elements are nested deeper than the limit of 256"
        else:
            message = f"this is not well-formed XML: {reason}"
        return InputError(message, Position(self._source, line or None, column or None))
