"""Quasi-reduced multi-valued decision diagrams (MDDs): the unique table, and sets of states.

Kam, Villa, Brayton and Sangiovanni-Vincentelli, "Multi-valued decision diagrams" (1998).
"""

from libc.stdint cimport UINT32_MAX, int64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy, memset

cimport cython

from satura.kernel.core.interner cimport find_tuple, free_interner, intern_tuple, tuple_at
from satura.kernel.core.intrinsics cimport prefetch
from satura.kernel.dd.cache cimport WAYS, Entry, bucket_of, recall, remember, resize_cache

from array import array

from satura.runtime.errors import OutOfMemoryError

include "set_operations.pxi"
include "collection.pxi"

cdef enum:
    FIRST_SLOTS = 1 << 10
    FIRST_COLLECTION = 1 << 18  # cells
    PATIENCE = 1 << 24
    NODE_WORK = 8


@cython.final
cdef class Forest:
    def __cinit__(self, Meter meter not None, widths):
        """`widths` gives the number of variables in each level, from the bottom up."""
        if any(width < 1 for width in widths):
            raise ValueError("a level needs a variable")
        self.meter = meter
        self.owners = {}
        self.locals = <Interner*>meter.zeroed(len(widths) + 1, sizeof(Interner))
        self.height = len(widths)
        for level, width in enumerate(widths, 1):
            self.locals[level].width = width
        self.cells = <Edge*>meter.zeroed(FIRST_NODE, sizeof(Edge))
        self.cell_count = self.cell_capacity = FIRST_NODE
        self.slots = <Slot*>meter.zeroed(FIRST_SLOTS, sizeof(Slot))
        self.slot_count = FIRST_SLOTS
        resize_cache(meter, &self.set_cache, FIRST_SLOTS // WAYS)
        resize_cache(meter, &self.firing_cache, FIRST_SLOTS // WAYS)
        self.collect_at, self.patience = FIRST_COLLECTION, PATIENCE

    def __dealloc__(self):
        cdef size_t level
        for level in range(1, self.height + 1):
            free_interner(self.locals + level)
        free(self.locals)
        free(self.cells)
        free(self.slots)
        free(self.pending)
        free(self.set_cache.block)
        free(self.firing_cache.block)

    @property
    def memory(self):
        """Bytes in the node tables and caches."""
        buckets = self.set_cache.buckets + self.firing_cache.buckets
        return (self.cell_count + self.slot_count) * 8 + buckets * WAYS * sizeof(Entry)

    def empty(self):
        return self.own(EMPTY)

    def singleton(self, values):
        """The set of one state. `values` are those of each level in turn, from the bottom up."""
        cdef int64_t[::1] flat = flatten(self, values)
        cdef node_t node = FULL
        cdef size_t level, offset = 0
        self.begin()
        for level in range(1, self.height + 1):
            open_node(self, 1)
            push_edge(self, intern_tuple(self.meter, self.locals + level, &flat[offset]), node)
            node = self.make_node(level, 0)
            offset += self.locals[level].width
        return self.own(node)

    def local_states(self, size_t level):
        if not 1 <= level <= self.height:
            raise IndexError("no such level")
        return [local_values(self, level, local) for local in range(self.locals[level].count)]

    def release_memory(self):
        """Collect all garbage and shrink the caches."""
        with nogil:
            collect(self, NULL, 0, True)
            resize_cache(self.meter, &self.set_cache, FIRST_SLOTS // WAYS)
            resize_cache(self.meter, &self.firing_cache, FIRST_SLOTS // WAYS)

    cdef int begin(self) except -1:
        """The safe point at the start of every operation called from Python."""
        self.pending_count = 0  # an exception may have left some
        if self.cells_in_use >= self.collect_at:
            with nogil:
                collect(self, NULL, 0, False)
        return 0

    cdef Diagram own(self, node_t node):
        cdef Diagram diagram = Diagram.__new__(Diagram)
        self.owners[node] = self.owners.get(node, 0) + 1
        diagram.forest, diagram.node = self, node
        return diagram

    cdef node_t make_node(self, uint32_t level, size_t first) except FAILED nogil:
        """Pop the pending edges from `first` on, and return the one node that has them."""
        cdef Edge* wanted = self.pending + first
        cdef size_t size = self.pending_count - first
        self.pending_count = first
        if size == 0:
            return EMPTY

        cdef uint32_t digest = digest_of(level, wanted, size)
        cdef size_t i = digest & (self.slot_count - 1)
        cdef node_t node
        while self.slots[i].node:
            node = self.slots[i].node
            if (
                self.slots[i].digest == digest
                and header(self, node).size == size
                and header(self, node).level == level
                and memcmp(edges(self, node), wanted, size * sizeof(Edge)) == 0
            ):
                return node
            i = (i + 1) & (self.slot_count - 1)

        if 4 * self.node_count >= 3 * self.slot_count:
            self.grow_tables()
        node = self.allocate(size + 1)
        header(self, node).level, header(self, node).size = level, size
        memcpy(edges(self, node), wanted, size * sizeof(Edge))
        self.enter(Slot(digest, node))
        self.node_count += 1
        self.peak_node_count = max(self.peak_node_count, self.node_count)
        self.meter.work += NODE_WORK
        return node

    cdef void enter(self, Slot slot) noexcept nogil:
        cdef size_t i = slot.digest & (self.slot_count - 1)
        while self.slots[i].node:
            i = (i + 1) & (self.slot_count - 1)
        self.slots[i] = slot

    cdef int grow_tables(self) except -1 nogil:
        cdef Slot* old = self.slots
        cdef size_t i, old_count = self.slot_count
        self.slots = <Slot*>self.meter.zeroed(2 * old_count, sizeof(Slot))
        self.slot_count = 2 * old_count
        for i in range(old_count):
            if old[i].node:
                self.enter(old[i])
        free(old)
        return 0

    cdef node_t allocate(self, size_t cells) except FAILED nogil:
        cdef size_t start, kind = 0
        if self.hole_end - self.hole_start < cells and self.collections:
            while <size_t>1 << kind < cells:
                kind += 1
            while kind < HOLE_CLASSES and not self.holes[kind]:
                kind += 1
            if kind < HOLE_CLASSES:
                start = self.holes[kind]
                self.holes[kind] = edges(self, start).child
                self.add_hole(self.hole_start, self.hole_end)
                self.hole_start, self.hole_end = start, start + 1 + header(self, start).size
        if self.hole_end - self.hole_start >= cells:
            start = self.hole_start
            self.hole_start += cells
        else:
            start = self.cell_count
            if start + cells > UINT32_MAX:
                refuse_more_nodes()
            make_room(self.meter, &self.cells, &self.cell_capacity, start + cells, sizeof(Edge))
            self.cell_count += cells
        self.cells_in_use += cells
        return start

    cdef void add_hole(self, size_t start, size_t end) noexcept nogil:
        """A hole looks like a node of level 0, and its first edge links it to the next."""
        cdef size_t kind = 1
        if end > start:
            header(self, start).level, header(self, start).size = 0, end - start - 1
        if end > start + 1:
            while <size_t>2 << kind <= end - start:
                kind += 1
            edges(self, start).child = self.holes[kind]
            self.holes[kind] = start


cdef int refuse_more_nodes() except -1 with gil:
    raise OutOfMemoryError("the diagrams passed their limit of 32 GiB")


cdef flatten(Forest forest, values):
    if len(values) != sum([forest.locals[level].width for level in range(forest.height + 1)]):
        raise ValueError("a state needs one value for each variable")
    return array("q", values)


cdef tuple local_values(Forest forest, size_t level, size_t local):
    cdef Interner* table = forest.locals + level
    return tuple([tuple_at(table, local)[slot] for slot in range(table.width)])


@cython.final
@cython.no_gc_clear
cdef class Diagram:
    """A set of states. Its nodes are safe from collection while it lives."""

    def __init__(self):
        raise TypeError("a Forest makes Diagrams")

    def __dealloc__(self):
        if self.forest is not None and self.forest.owners is not None:
            others = self.forest.owners.pop(self.node, 1) - 1
            if others:
                self.forest.owners[self.node] = others

    def __bool__(self):
        return self.node != EMPTY

    def __hash__(self):
        return self.node

    def __eq__(self, other):
        if not isinstance(other, Diagram):
            return NotImplemented
        return self.node == (<Diagram>other).node and self.forest is (<Diagram>other).forest

    def __or__(self, Diagram other not None, /):
        return self.combine(other, UNION)

    def __and__(self, Diagram other not None, /):
        return self.combine(other, INTERSECTION)

    def __sub__(self, Diagram other not None, /):
        return self.combine(other, DIFFERENCE)

    cdef Diagram combine(self, Diagram other, uint32_t operation):
        cdef Forest forest = self.forest
        cdef node_t result
        if other.forest is not forest:
            raise ValueError("the diagrams belong to different forests")
        forest.begin()
        with nogil:
            if operation == UNION:
                result = unite(forest, self.node, other.node)
            elif operation == INTERSECTION:
                result = intersect(forest, self.node, other.node)
            else:
                result = subtract(forest, self.node, other.node)
        return forest.own(result)

    def contains(self, values):
        """Whether the state, given as for `Forest.singleton`, is in the set."""
        cdef Forest forest = self.forest
        cdef int64_t[::1] flat = flatten(forest, values)
        cdef size_t level, i, offset = len(values)
        cdef node_t parent, node = self.node
        cdef int64_t local
        for level in range(forest.height, 0, -1):
            offset -= forest.locals[level].width
            local = find_tuple(forest.locals + level, &flat[offset])
            parent, node = node, EMPTY
            for i in range(header(forest, parent).size):
                if edges(forest, parent)[i].local == local:
                    node = edges(forest, parent)[i].child
        return node == FULL

    def pick(self):
        """The values of one state in the set, as `Forest.singleton` takes them."""
        cdef node_t node = self.node
        cdef size_t level
        if node == EMPTY:
            raise ValueError("the set is empty")
        parts = []
        for level in range(self.forest.height, 0, -1):
            parts.append(local_values(self.forest, level, edges(self.forest, node).local))
            node = edges(self.forest, node).child
        return [value for part in reversed(parts) for value in part]
