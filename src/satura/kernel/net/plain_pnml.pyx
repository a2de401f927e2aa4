"""Reads the plainest places, transitions and arcs of PNML from lxml's tree, through its C API.

It refuses nothing. Whatever is not in the standard's simplest form, or is faulty, is left to the
general reader, which would make the same of the rest.
"""

from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport strchr, strcmp, strspn

cimport cython
from lxml.includes.etreepublic cimport _Document, _Element, elementFactory, import_lxml__etree
from lxml.includes.tree cimport XML_ELEMENT_NODE, XML_TEXT_NODE, _isElement, xmlAttr, xmlNode

from satura.kernel.core.interner cimport Interner, free_interner, intern_tuple
from satura.kernel.core.meter cimport Meter

from satura.runtime.errors import Position

import_lxml__etree()

cdef object new_tuple = tuple.__new__

cdef enum:
    LAST_LINE = 65535  # that libxml2 keeps in an element itself


cdef struct Labels:  # NULL if there is none
    const char* name
    const char* number
    xmlNode* graphics


@cython.final
cdef class HashSet:
    """Hashes, in a quarter of the memory of a `set`, and within the Meter's budget."""

    cdef Meter meter
    cdef Interner table

    def __cinit__(self, Meter meter not None):
        self.meter = meter
        self.table.width = 1

    def __dealloc__(self):
        free_interner(&self.table)

    cpdef bint add(self, int64_t key) except -1:
        """Whether it is new."""
        cdef int64_t count = self.table.count
        return intern_tuple(self.meter, &self.table, &key) == count

    def clear(self):
        free_interner(&self.table)
        self.table = Interner(1, 0, 0, NULL, NULL, 0)


@cython.final
cdef class PlainNodes:
    """Adds to a NetBuilder's tables.

    `other_ids` are the containers of the ids that are taken besides. `arc_hashes` has the hash of
    each arc's id, source, target and kind. An arc that comes before one of its ends joins
    `waiting_arcs`. `classes` are the reader's Place, Transition and Arc.
    """

    cdef dict places, transitions
    cdef list place_at, transition_at
    cdef tuple other_ids
    cdef HashSet arc_hashes
    cdef list waiting_arcs
    cdef object source, arc_class, place_class, transition_class, point_at

    def __cinit__(
        self, net, source, *, tuple other_ids not None, HashSet arc_hashes not None,
        list waiting_arcs not None, classes, point_at,
    ):
        self.places, self.transitions = net.places, net.transitions
        self.place_at, self.transition_at = net.place_at, net.transition_at
        self.source, self.other_ids, self.arc_hashes = source, other_ids, arc_hashes
        self.place_class, self.transition_class, self.arc_class = classes
        self.waiting_arcs, self.point_at = waiting_arcs, point_at

    def connect(self, arc):
        """Add an arc that has waited, if it is of the usual kind and has its ends now."""
        _, source, target, kind, weight, _ = arc
        return kind is None and 0 < weight <= INT64_MAX and self.join(source, target, weight)

    def read(self, _Element element not None, list drawn not None):
        """Whether it was plain, and so has been read. A node with a position joins `drawn`."""
        return self.read_any(element._doc, element._c_node, drawn)

    def read_children(
        self, _Element page not None, size_t start, list drawn not None, *, bint with_last
    ):
        """From that child on, for as long as they are plain. Gives how many it has read."""
        cdef xmlNode* node = next_element(page._c_node.children)
        cdef xmlNode* following
        cdef size_t count = 0
        while node and start:
            node, start = next_element(node.next), start - 1
        while node:
            following = next_element(node.next)
            if not ((following or with_last) and self.read_any(page._doc, node, drawn)):
                break
            node, count = following, count + 1
        return count

    cdef bint read_any(self, _Document document, xmlNode* node, list drawn) except -1:
        if is_named(node, b"arc"):
            return self.read_arc(document, node)
        if is_named(node, b"place"):
            return self.read_node(document, node, True, drawn)
        return is_named(node, b"transition") and self.read_node(document, node, False, drawn)

    cdef bint read_node(
        self, _Document document, xmlNode* node, bint is_place, list drawn
    ) except -1:
        cdef const char* raw_id = attribute(node, b"id")
        cdef Labels labels
        cdef int64_t tokens = 0
        if not raw_id or node.properties.next or not find_labels(node, b"initialMarking", &labels):
            return False
        if labels.number and (not is_place or (tokens := number_in(labels.number)) < 0):
            return False
        name = id = raw_id.decode()
        if id in self.places or id in self.transitions:
            return False
        for ids in self.other_ids:
            if id in ids:
                return False
        if labels.name and (is_place or strcmp(labels.name, raw_id)):
            name = labels.name.decode()
            name = name if is_one_word(labels.name) else " ".join(name.split())
            name = id if name == id else name or id
        point = None
        if labels.graphics and labels.graphics.children:
            if (point := self.point_in(labels.graphics.children)) is None:
                return False
        if is_place:
            made = self.place_class(id, name, tokens, None, None, point)
            self.places[id] = len(self.place_at)
            self.place_at.append(made)
        else:
            made = self.transition_class(id, name, None, self.position(document, node), 0, point)
            self.transitions[id] = len(self.transition_at)
            self.transition_at.append(made)
        if point is not None:
            drawn.append(made)
        return True

    cdef object point_in(self, xmlNode* node):
        if not is_named(node, b"position"):
            return None
        cdef const char* x = attribute(node, b"x")
        cdef const char* y = attribute(node, b"y")
        return self.point_at(x.decode(), y.decode()) if x and y else None

    cdef bint read_arc(self, _Document document, xmlNode* node) except -1:
        cdef const char* raw_id = attribute(node, b"id")
        cdef const char* raw_source = attribute(node, b"source")
        cdef const char* raw_target = attribute(node, b"target")
        cdef Labels labels
        cdef int64_t weight = 1
        if not (raw_id and raw_source and raw_target) or node.properties.next.next.next:
            return False
        if not find_labels(node, b"inscription", &labels) or labels.name:
            return False
        if labels.number and (weight := number_in(labels.number)) <= 0:
            return False
        id, source, target = raw_id.decode(), raw_source.decode(), raw_target.decode()
        if not self.arc_hashes.add(hash((id, source, target, None))):
            return False
        if not self.join(source, target, weight):
            arc = id, source, target, None, weight, self.position(document, node)
            self.waiting_arcs.append(new_tuple(self.arc_class, arc))
        return True

    cdef object position(self, _Document document, xmlNode* node):
        line = node.line if 0 < node.line < LAST_LINE else elementFactory(document, node).sourceline
        return new_tuple(Position, (self.source, line, None))

    cdef bint join(self, source, target, weight) except -1:
        cdef list arcs
        if (place := self.places.get(source)) is not None:
            kind, transition = "input", self.transitions.get(target)
        else:
            kind, transition = "output", self.transitions.get(source)
            place = self.places.get(target)
        if place is None or transition is None:
            return False
        arcs = self.transition_at[transition].flat_arcs
        arcs.append(kind)
        arcs.append(place)
        arcs.append(weight)
        return True


cdef inline xmlNode* next_element(xmlNode* node) noexcept:
    """From this sibling on, the first that lxml counts as a child."""
    while node and not _isElement(node):
        node = node.next
    return node


cdef inline bint is_named(xmlNode* node, const char* name) noexcept:
    return node.type == XML_ELEMENT_NODE and strcmp(<const char*>node.name, name) == 0


cdef inline bint is_blank(xmlNode* node) noexcept:
    cdef const char* text = <const char*>node.content if node.type == XML_TEXT_NODE else NULL
    return text != NULL and not text[strspn(text, b" \t\r\n")]


cdef const char* sole_text(xmlNode* first) noexcept:
    """Of these children, if they are one piece of text that is not empty, with no reference."""
    if not first or first.next or first.type != XML_TEXT_NODE or not first.content:
        return NULL
    cdef const char* text = <const char*>first.content
    return text if text[0] and not strchr(text, ord("&")) else NULL


cdef const char* attribute(xmlNode* node, const char* name) noexcept:
    cdef xmlAttr* each = node.properties
    while each and (each.ns or strcmp(<const char*>each.name, name)):
        each = each.next
    return sole_text(each.children) if each else NULL


cdef bint find_labels(xmlNode* node, const char* number, Labels* labels) noexcept:
    """Whether it has at most a name, a label called `number`, and graphics."""
    cdef xmlNode* child = node.children
    labels[0] = Labels(NULL, NULL, NULL)
    while child:
        if is_named(child, b"name") and not labels.name:
            labels.name = label_text(child)
            if not labels.name:
                return False
        elif is_named(child, number) and not labels.number:
            labels.number = label_text(child)
            if not labels.number:
                return False
        elif is_named(child, b"graphics") and not labels.graphics:
            labels.graphics = child
        elif not is_blank(child):  # the parser keeps the white space of an empty element
            return False
        child = child.next
    return True


cdef const char* label_text(xmlNode* label) noexcept:
    """Of a label that has one `<text>`, and perhaps graphics."""
    cdef xmlNode* child = label.children
    cdef xmlNode* text = NULL
    while child:
        if is_named(child, b"text") and not text:
            text = child
        elif not is_named(child, b"graphics"):
            return NULL
        child = child.next
    return sole_text(text.children) if text and not label.properties else NULL


cdef bint is_one_word(const char* text) noexcept:
    """Of ASCII."""
    while ord(" ") < text[0] <= ord("~"):
        text += 1
    return not text[0]


cdef int64_t number_in(const char* text) noexcept:
    """-1 unless it is up to 18 digits."""
    cdef int64_t number = 0
    cdef int at = 0
    while text[at]:
        if at == 18 or not ord("0") <= text[at] <= ord("9"):
            return -1
        number = 10 * number + text[at] - ord("0")
        at += 1
    return number
