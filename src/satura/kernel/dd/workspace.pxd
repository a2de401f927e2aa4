# The node under construction at one level, with random access to its edges.
# Recursion only goes down, so each level needs just one.

from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport free, qsort
from libc.string cimport memset

from satura.kernel.core.intrinsics cimport lowest_bit
from satura.kernel.core.meter cimport Meter
from satura.kernel.dd.forest cimport (
    EMPTY, FAILED, Edge, Forest, compare_locals, edges, header, node_t, open_node, push_edge,
)


cdef struct Cell:   # for one local state
    node_t child
    node_t settled  # a saturated subset of `child`, or EMPTY
    node_t allowed  # the constraint's child

cdef struct Workspace:  # all zero when new
    Cell* cells                # by local state; all zero between uses
    uint32_t* members          # the local states that have a child
    size_t capacity, member_count
    uint64_t* queue            # the local states whose child grew, as bits
    size_t queued, first_word
    uint32_t settling          # the local state, plus one, whose child is being saturated; or 0
    node_t source, constraint  # the operands; a constraint of EMPTY is none


cdef inline int open_workspace(
    Forest forest, Workspace* work, node_t source, node_t constraint
) except -1 nogil:
    cdef size_t i, needed = forest.locals[header(forest, source).level].count
    cdef Edge* edge = edges(forest, constraint)
    if work.capacity < needed:
        widen(forest.meter, work, needed)
    work.source, work.constraint = source, constraint
    for i in range(header(forest, constraint).size):
        work.cells[edge[i].local].allowed = edge[i].child
    return 0


cdef inline void add_member(Workspace* work, uint32_t local, node_t child) noexcept nogil:
    work.members[work.member_count] = local
    work.member_count += 1
    work.cells[local].child = child


cdef inline void enqueue(Workspace* work, uint32_t local) noexcept nogil:
    cdef uint64_t bit = 1ULL << (local & 63)
    if work.queued == 0 or local >> 6 < work.first_word:
        work.first_word = local >> 6
    work.queued += work.queue[local >> 6] & bit == 0
    work.queue[local >> 6] |= bit


cdef inline uint32_t dequeue(Workspace* work, uint32_t start) noexcept nogil:
    """Of the first word that has any: the lowest from `start` on, or else the lowest."""
    while work.queue[work.first_word] == 0:
        work.first_word += 1
    cdef uint64_t word = work.queue[work.first_word]
    if start >> 6 == work.first_word:
        word = word >> (start & 63) << (start & 63) or word
    work.queue[work.first_word] ^= word & -word
    work.queued -= 1
    return 64 * work.first_word + lowest_bit(word)


cdef inline node_t close_workspace(Forest forest, Workspace* work) except FAILED nogil:
    """Turn the workspace into a node, and leave it clean."""
    cdef size_t i, first = forest.pending_count
    cdef uint32_t level = header(forest, work.source).level
    cdef Cell* cell
    open_node(forest, work.member_count)
    sort_members(work)
    for i in range(work.member_count):
        cell = work.cells + work.members[i]
        push_edge(forest, work.members[i], cell.child)
        cell.child = cell.settled = EMPTY
    for i in range(header(forest, work.constraint).size):
        work.cells[edges(forest, work.constraint)[i].local].allowed = EMPTY
    work.member_count = work.source = work.constraint = 0
    return forest.make_node(level, first)


cdef inline void sort_members(Workspace* work) noexcept nogil:
    cdef size_t i, j
    cdef uint32_t local
    if work.member_count <= 12:
        for i in range(1, work.member_count):
            local, j = work.members[i], i
            while j and work.members[j - 1] > local:
                work.members[j] = work.members[j - 1]
                j -= 1
            work.members[j] = local
    elif work.capacity > 32 * work.member_count:
        qsort(work.members, work.member_count, sizeof(uint32_t), compare_locals)
    else:
        i = j = 0
        while j < work.member_count:
            work.members[j] = i
            j += work.cells[i].child != EMPTY
            i += 1


cdef inline int widen(Meter meter, Workspace* work, size_t needed) except -1 nogil:
    cdef size_t old = work.capacity, larger = needed + needed // 4
    cdef size_t old_words = (old + 63) // 64, words = (larger + 63) // 64
    work.members = <uint32_t*>meter.resize(work.members, larger, sizeof(uint32_t))
    work.cells = <Cell*>meter.resize(work.cells, larger, sizeof(Cell))
    work.queue = <uint64_t*>meter.resize(work.queue, words, sizeof(uint64_t))
    memset(work.cells + old, 0, (larger - old) * sizeof(Cell))
    memset(work.queue + old_words, 0, (words - old_words) * sizeof(uint64_t))
    work.capacity = larger
    return 0


cdef inline void abandon_workspace(Workspace* work) noexcept nogil:
    if work.source:
        memset(work.cells, 0, work.capacity * sizeof(Cell))
        memset(work.queue, 0, (work.capacity + 63) // 64 * sizeof(uint64_t))
    work.member_count = work.queued = work.settling = work.source = work.constraint = 0


cdef inline void free_workspace(Workspace* work) noexcept nogil:
    free(work.cells)
    free(work.members)
    free(work.queue)
