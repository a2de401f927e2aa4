"""Images and fixpoints of a relation: one routine for forward, backward and constrained ones.

Ciardo, Marmorstein and Siminiceanu, "Saturation unbound"; Zhao and Ciardo, "Symbolic CTL model
checking of asynchronous systems using constrained saturation".
"""

from libc.stdint cimport uint32_t
from libc.stdlib cimport free, qsort
from libc.string cimport memset

cimport cython

from satura.kernel.cache cimport WAYS, Cache, Entry, recall, remember, resize_cache
from satura.kernel.forest cimport (
    EMPTY,
    FAILED,
    FULL,
    Diagram,
    Edge,
    Forest,
    collect,
    edges,
    header,
    intersect,
    node_t,
    open_node,
    push_edge,
    unite,
)
from satura.kernel.meter cimport Meter, spend
from satura.kernel.relation cimport (
    NO_RELATION,
    OVERFLOWED,
    RelationNode,
    Relations,
    Step,
    row_of,
)

from satura.model.errors import TokenOverflowError

cdef enum:
    UNCONSTRAINED = 0  # no constraint node is EMPTY, so the handle is free for this
    CALL_WORK = 4
    STEP_WORK = 3


cdef struct Cell:      # of the node under construction, for one local state
    node_t child
    node_t allowed     # the constraint's child
    uint32_t next      # in the queue: 0 if not queued, else the next local state plus one

cdef struct Workspace:
    # Recursion only goes down, so each level has at most one node under construction.
    Cell* cells        # by local state; all zero between uses
    uint32_t* members  # the local states that have a child
    size_t capacity, member_count
    uint32_t first, last  # the queue of local states whose child grew, plus one; 0 if empty
    node_t source, constraint  # the operands, for the collector
    RelationNode* events       # those whose top is this level, or NULL when not saturating


@cython.final
cdef class Firing:
    cdef Forest forest
    cdef Relations relations
    cdef Meter meter
    cdef Workspace* workspaces  # by level
    cdef size_t level_count
    cdef bint saturating
    cdef uint32_t unsaturated   # an identity node whose operand is not yet saturated

    def __cinit__(self, Relations relations not None):
        self.relations = relations
        self.forest = relations.forest
        self.meter = self.forest.meter
        self.workspaces = <Workspace*>self.meter.zeroed(self.forest.height + 1, sizeof(Workspace))
        self.level_count = self.forest.height + 1

    def __dealloc__(self):
        cdef size_t level
        for level in range(self.level_count):
            free(self.workspaces[level].cells)
            free(self.workspaces[level].members)
        free(self.workspaces)

    def image(self, Diagram states not None, uint32_t relation, Diagram within=None):
        """Where one step of the relation leads from `states`."""
        self.saturating, self.unsaturated = False, NO_RELATION
        return self.run(states, relation, within)

    def saturate(
        self, Diagram states not None, uint32_t relation, uint32_t start, Diagram within=None
    ):
        """All that `states` reach by the relation without leaving `within`.

        The cache is keyed by relation nodes, so this relation shares none with any other, and
        `start` is an identity node that serves it alone and is no part of it.
        """
        cdef RelationNode* nodes = self.relations.nodes
        cdef size_t level
        if relation >= self.relations.node_count:
            raise IndexError("no such relation")
        self.saturating, self.unsaturated = True, start
        while nodes[relation].level:
            self.workspaces[nodes[relation].level].events = nodes + relation
            relation = nodes[relation].rest
        try:
            return self.run(states, start, within)
        finally:
            for level in range(self.level_count):
                self.workspaces[level].events = NULL

    cdef Diagram run(self, Diagram states, uint32_t relation, Diagram within):
        cdef node_t result, constraint = UNCONSTRAINED if within is None else within.node
        cdef size_t level
        if states.forest is not self.forest or within and within.forest is not self.forest:
            raise ValueError("the diagram belongs to another forest")
        if relation >= self.relations.node_count:
            raise IndexError("no such relation")
        if not states or relation == NO_RELATION or within is not None and not within:
            return self.forest.own(EMPTY)
        self.forest.begin()
        try:
            with nogil:
                result = fire(self, states.node, relation, constraint)
        except BaseException:
            for level in range(self.level_count):
                abandon(self.workspaces + level)
            raise
        return self.forest.own(result)


cdef inline node_t fire(
    Firing firing, node_t node, uint32_t relation, node_t constraint
) except FAILED nogil:
    """The image of `node` within `constraint`, saturated if the firing saturates."""
    if firing.relations.nodes[relation].level == 0:
        if node == FULL or node == constraint:
            return node
        if constraint == UNCONSTRAINED and relation != firing.unsaturated:
            return node
        if not firing.saturating:
            return intersect(firing.forest, node, constraint)
    cdef Entry* entry = recall(&firing.forest.firing_cache, node, constraint, relation)
    if entry:
        return entry.result
    return build(firing, node, relation, constraint)


cdef node_t build(
    Firing firing, node_t node, uint32_t relation, node_t constraint
) except FAILED nogil:
    cdef uint32_t level = header(firing.forest, node).level
    cdef size_t i, size = header(firing.forest, node).size
    cdef Workspace* work = firing.workspaces + level
    cdef RelationNode* acting = firing.relations.nodes + relation
    cdef uint32_t local, passing = acting.rest if acting.level == level else relation
    cdef Edge edge

    work.source, work.constraint = node, constraint
    if firing.forest.cells_in_use >= firing.forest.collect_at:
        collect_garbage(firing)
    spend(firing.meter, CALL_WORK)
    if work.capacity < firing.forest.locals[level].count:
        widen(firing, work, firing.forest.locals[level].count)
    for i in range(header(firing.forest, constraint).size):
        edge = edges(firing.forest, constraint)[i]
        work.cells[edge.local].allowed = edge.child

    if passing:
        for i in range(size):
            edge = edges(firing.forest, node)[i]
            take_step(firing, work, edge.child, Step(edge.local, passing))
    if acting.level == level:
        for i in range(size):
            edge = edges(firing.forest, node)[i]
            take_row(firing, work, edge.child, row_of(firing.relations, acting, edge.local))
    while work.first:
        local = dequeue(work)
        take_row(
            firing, work, work.cells[local].child, row_of(firing.relations, work.events, local)
        )

    cdef node_t result = finish(firing, work, level)
    cdef Cache* cache = &firing.forest.firing_cache
    remember(cache, node, constraint, relation, result)
    if cache.stores > cache.buckets * (WAYS - 1):
        if firing.meter.has_room(cache.buckets * 4 * WAYS * sizeof(Entry)):
            resize_cache(firing.meter, cache, 2 * cache.buckets)
        else:
            cache.stores = 0
    return result


cdef inline int take_row(Firing firing, Workspace* work, node_t child, size_t row) except -1 nogil:
    # A step may replace `child` in its cell. It stays safe, as the source of each firing below.
    while firing.relations.steps[row].below:
        take_step(firing, work, child, firing.relations.steps[row])
        row += 1
    return 0


cdef inline int take_step(Firing firing, Workspace* work, node_t child, Step step) except -1 nogil:
    cdef node_t allowed = UNCONSTRAINED, image, known
    spend(firing.meter, STEP_WORK)
    if step.target >= work.capacity:
        if work.constraint:
            return 0
        if step.target == OVERFLOWED:
            return refuse_overflow() if fire(firing, child, step.below, allowed) else 0
        widen(firing, work, step.target + 1)
    if work.constraint:
        allowed = work.cells[step.target].allowed
        if allowed == work.cells[step.target].child:  # nothing may be added, or all is there
            return 0
    image = fire(firing, child, step.below, allowed)
    known = work.cells[step.target].child
    if image == EMPTY or image == known:
        return 0
    if known == EMPTY:
        work.members[work.member_count] = step.target
        work.member_count += 1
    else:
        image = unite(firing.forest, known, image)
        if image == known:
            return 0
    work.cells[step.target].child = image
    if work.events:
        enqueue(work, step.target)
    return 0


cdef inline void enqueue(Workspace* work, uint32_t local) noexcept nogil:
    if work.cells[local].next == 0:
        work.cells[local].next = local + 1  # the last one links to itself
        if work.first:
            work.cells[work.last - 1].next = local + 1
        else:
            work.first = local + 1
        work.last = local + 1


cdef inline uint32_t dequeue(Workspace* work) noexcept nogil:
    cdef uint32_t local = work.first - 1
    work.first = 0 if work.first == work.last else work.cells[local].next
    work.cells[local].next = 0
    return local


cdef inline node_t finish(Firing firing, Workspace* work, uint32_t level) except FAILED nogil:
    """Turn the workspace into a node, and leave it clean."""
    cdef size_t i, first = firing.forest.pending_count
    open_node(firing.forest, work.member_count)
    sort_members(work)
    for i in range(work.member_count):
        push_edge(firing.forest, work.members[i], work.cells[work.members[i]].child)
        work.cells[work.members[i]].child = EMPTY
    for i in range(header(firing.forest, work.constraint).size):
        work.cells[edges(firing.forest, work.constraint)[i].local].allowed = EMPTY
    work.source = work.constraint = EMPTY
    work.member_count = 0
    return firing.forest.make_node(level, first)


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


cdef int compare_locals(const void* a, const void* b) noexcept nogil:
    return <int>(<uint32_t*>a)[0] - <int>(<uint32_t*>b)[0]


cdef int widen(Firing firing, Workspace* work, size_t needed) except -1 nogil:
    cdef size_t old = work.capacity, larger = needed + needed // 4
    work.members = <uint32_t*>firing.meter.resize(work.members, larger, sizeof(uint32_t))
    work.cells = <Cell*>firing.meter.resize(work.cells, larger, sizeof(Cell))
    memset(work.cells + old, 0, (larger - old) * sizeof(Cell))
    work.capacity = larger
    return 0


cdef void abandon(Workspace* work) noexcept nogil:
    if work.source and work.capacity:
        memset(work.cells, 0, work.capacity * sizeof(Cell))
    work.member_count = work.first = work.source = work.constraint = 0


cdef int collect_garbage(Firing firing) except -1 nogil:
    """A safe point: every node that the callers still need is in a workspace."""
    cdef size_t level, i, count = 0
    cdef Workspace* work
    for level in range(firing.level_count):
        count += 2 + firing.workspaces[level].member_count
    cdef node_t* roots = <node_t*>firing.meter.resize(NULL, count, sizeof(node_t))
    count = 0
    for level in range(firing.level_count):
        work = firing.workspaces + level
        roots[count], roots[count + 1] = work.source, work.constraint
        count += 2
        for i in range(work.member_count):
            roots[count] = work.cells[work.members[i]].child
            count += 1
    try:
        return collect(firing.forest, roots, count, False)
    finally:
        free(roots)


cdef int refuse_overflow() except -1 with gil:
    raise TokenOverflowError()
