# Quasi-reduced multi-valued decision diagrams. Levels count from 1 at the bottom, every edge
# goes down exactly one level, and equal sets are the same node. One thread uses a Forest at a time.

from libc.stdint cimport uint32_t, uint64_t

cimport cython

from satura.kernel.core.interner cimport Interner
from satura.kernel.core.meter cimport Meter, make_room, spend
from satura.kernel.dd.cache cimport Cache

ctypedef uint32_t node_t  # the index of a node's Header in `Forest.cells`; it never moves

cdef enum:
    EMPTY = 0   # the empty set, at any level
    FULL = 1    # the only node of level 0
    FAILED = 2  # no node: an exception is set
    FIRST_NODE = 3
    HOLE_CLASSES = 32

cdef enum:      # operations in the cache of set operations
    UNION
    INTERSECTION
    DIFFERENCE


cdef struct Edge:
    uint32_t local  # the number of a local state of the node's level
    node_t child    # never EMPTY

cdef struct Header:  # takes one cell; the edges follow it, sorted by local state
    uint32_t level
    uint32_t size

cdef struct Slot:
    uint32_t digest
    node_t node  # EMPTY in an unused slot


@cython.final
cdef class Forest:
    cdef readonly Meter meter
    cdef readonly size_t height        # the top level
    cdef Interner* locals              # by level: the values of its variables in each local state

    cdef Edge* cells                   # moves when it grows: keep no pointer across `make_node`
    cdef size_t cell_count, cell_capacity
    cdef size_t cells_in_use           # by nodes, whether live or garbage
    cdef node_t holes[HOLE_CLASSES]    # lists of free runs of 2^k cells or more
    cdef size_t hole_start, hole_end   # the free run that is being filled

    cdef Slot* slots                                  # the unique table: open addressing
    cdef size_t slot_count                            # a power of two
    cdef readonly size_t node_count, peak_node_count  # garbage included

    cdef Edge* pending                 # a stack of the edges of nodes under construction
    cdef size_t pending_count, pending_capacity

    cdef Cache set_cache
    cdef Cache firing_cache            # here because collection must sweep it

    cdef dict owners                   # node -> how many Diagrams hold it
    cdef public size_t collect_at      # `cells_in_use` at which the next safe point collects
    cdef public size_t patience        # below this many, only if memory is short: it loses results
    cdef readonly size_t collections

    cdef node_t make_node(self, uint32_t level, size_t first) except FAILED nogil
    cdef node_t allocate(self, size_t cells) except FAILED nogil
    cdef void add_hole(self, size_t start, size_t end) noexcept nogil
    cdef int grow_tables(self) except -1 nogil
    cdef void enter(self, Slot slot) noexcept nogil
    cdef Diagram own(self, node_t node)
    cdef int begin(self) except -1


@cython.final
@cython.no_gc_clear
cdef class Diagram:
    cdef readonly Forest forest
    cdef readonly node_t node

    cdef Diagram combine(self, Diagram other, uint32_t operation)


cdef inline Header* header(Forest forest, node_t node) noexcept nogil:
    return <Header*>(forest.cells + node)


cdef inline Edge* edges(Forest forest, node_t node) noexcept nogil:
    return forest.cells + node + 1


cdef inline int open_node(Forest forest, size_t most_edges) except -1 nogil:
    """Start a node: make room for its edges, and account for the work."""
    spend(forest.meter, 8 + most_edges // 4)  # a node costs a cache miss, and its edges do not
    cdef size_t needed = forest.pending_count + most_edges
    return make_room(forest.meter, &forest.pending, &forest.pending_capacity, needed, sizeof(Edge))


cdef inline void push_edge(Forest forest, uint32_t local, node_t child) noexcept nogil:
    forest.pending[forest.pending_count].local = local
    forest.pending[forest.pending_count].child = child
    forest.pending_count += 1


cdef inline uint32_t digest_of(uint32_t level, Edge* first, size_t size) noexcept nogil:
    cdef uint64_t digest = level
    cdef size_t i
    for i in range(size):
        digest = (digest << 23 | digest >> 41) + (
            (<uint64_t>first[i].child << 32 | first[i].local) * 0x9E3779B97F4A7C15ULL
        )
    return (digest ^ digest >> 32) * 0xD6E8FEB86659FD93ULL >> 32


cdef inline int compare_locals(const void* a, const void* b) noexcept nogil:
    return <int>(<uint32_t*>a)[0] - <int>(<uint32_t*>b)[0]


# None of these collects garbage, so their operands need no protection.
cdef node_t unite(Forest forest, node_t a, node_t b) except FAILED nogil
cdef node_t intersect(Forest forest, node_t a, node_t b) except FAILED nogil
cdef node_t subtract(Forest forest, node_t a, node_t b) except FAILED nogil

# Frees what is not below a Diagram or one of `roots`. Call it only at a safe point.
cdef int collect(Forest forest, node_t* roots, size_t root_count, bint thorough) except -1 nogil
