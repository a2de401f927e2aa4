"""Saturation and images of a relation on MDDs: forward, backward and constrained.

Ciardo, Marmorstein and Siminiceanu, "Saturation unbound"; Zhao and Ciardo, "Symbolic CTL model
checking of asynchronous systems using constrained saturation". Unlike there, an image is not
saturated as it is built: it first joins what is known, and only a child that grew is saturated.
"""

from libc.stdint cimport INT64_MAX, int64_t, uint32_t
from libc.stdlib cimport free

cimport cython

from satura.kernel.core.intrinsics cimport prefetch
from satura.kernel.core.meter cimport Meter, spend
from satura.kernel.dd.cache cimport WAYS, Cache, Entry, bucket_of, recall, remember, resize_cache
from satura.kernel.dd.forest cimport (
    EMPTY, FAILED, FULL, Diagram, Edge, Forest, collect, edges, header, intersect, node_t,
    open_node, push_edge, unite,
)
from satura.kernel.dd.learning cimport (
    DISABLED, Learned, Group, LearnedRelations, Stage, reading_of,
)
from satura.kernel.dd.relation cimport (
    LEARNED, NO_RELATION, OVERFLOWED, LocalStep, RelationNode, Relations, row_of,
)
from satura.kernel.dd.workspace cimport (
    Cell, Workspace, abandon_workspace, add_member, close_workspace, dequeue, enqueue,
    free_workspace, open_workspace, widen,
)

from satura.runtime.errors import TokenOverflowError

cdef enum:
    UNCONSTRAINED = 0     # no constraint node is EMPTY, so the handle is free for this
    CALL_WORK = 4
    STEP_WORK = 3
    SATURATION = 1 << 30  # added to a relation, it is the cache's operation for its fixpoint
    LEARNING = 3 << 29    # added to a prefix of readings, likewise for learning what follows it


@cython.final
cdef class Firing:
    cdef Forest forest
    cdef Relations relations
    cdef LearnedRelations learning
    cdef Meter meter
    cdef size_t level_count
    cdef Workspace* workspaces  # by level
    cdef uint32_t* below        # by level: the saturated events whose top is no higher
    cdef bint is_saturating
    # Once the Meter's work is this, saturation calls `on_pause`. That may read `found_so_far`, and
    # raise an error to end the saturation, but must start no other operation in the forest.
    cdef public int64_t pause_at
    cdef public object on_pause

    def __cinit__(self, LearnedRelations learning not None):
        self.learning, self.relations, self.meter = learning, learning.relations, learning.meter
        self.forest, self.pause_at = self.relations.forest, INT64_MAX
        self.workspaces = <Workspace*>self.meter.zeroed(self.forest.height + 1, sizeof(Workspace))
        self.level_count = self.forest.height + 1
        self.below = <uint32_t*>self.meter.zeroed(self.level_count, sizeof(uint32_t))

    def __dealloc__(self):
        cdef size_t level
        for level in range(self.level_count):
            free_workspace(self.workspaces + level)
        free(self.workspaces)
        free(self.below)

    def image(self, Diagram states not None, uint32_t relation, Diagram within=None):
        """The states, of `within` if it is given, that one step of the relation leads to."""
        return self.run(states, relation, within, False)

    def saturate(self, Diagram states not None, uint32_t relation, Diagram within=None):
        """The states that any number of steps lead to, on paths that stay in `within`."""
        return self.run(states if within is None else states & within, relation, within, True)

    def untouched_levels(self):
        """How many levels, from the top, still wait for their first child to be saturated."""
        cdef size_t level = self.forest.height
        cdef Workspace* work
        while level:
            work = self.workspaces + level
            if not work.settling or work.cells[work.members[0]].settled:
                break
            level -= 1
        return self.forest.height - level

    def found_so_far(self):
        """What the saturation under way has found, in `on_pause` or the Meter's `on_limit`."""
        cdef Forest forest = self.forest
        cdef size_t first, level = forest.height
        cdef Workspace* work
        cdef node_t node = EMPTY
        if not self.is_saturating:
            return forest.own(EMPTY)
        while level > 1 and self.workspaces[level].settling:
            level -= 1
        for level in range(max(level, <size_t>1), forest.height + 1):
            work, first = self.workspaces + level, forest.pending_count
            open_node(forest, work.member_count)
            for local in sorted([work.members[i] for i in range(work.member_count)]):
                child = node if local + 1 == work.settling and node else work.cells[local].child
                push_edge(forest, local, child)
            node = forest.make_node(level, first)
        return forest.own(node)

    cdef Diagram run(self, Diagram states, uint32_t relation, Diagram within, bint saturating):
        cdef node_t result, constraint = UNCONSTRAINED if within is None else within.node
        cdef size_t level
        if states.forest is not self.forest or within and within.forest is not self.forest:
            raise ValueError("the diagram belongs to another forest")
        if relation >= self.relations.node_count:
            raise IndexError("no such relation")
        if not states or within is not None and not within:
            return self.forest.own(EMPTY)
        if relation == NO_RELATION:
            return states if saturating else self.forest.own(EMPTY)
        self.forest.begin()
        try:
            with nogil:
                if saturating:
                    self.spread_events(relation)
                    result = saturate(self, self.forest.height, states.node, constraint, EMPTY)
                else:
                    result = fire(self, states.node, relation, constraint)
        except BaseException:
            for level in range(self.level_count):
                abandon_workspace(self.workspaces + level)
            raise
        finally:
            self.is_saturating = False
        return self.forest.own(result)

    cdef void spread_events(self, uint32_t relation) noexcept nogil:
        cdef size_t level
        self.is_saturating = True
        for level in range(self.level_count - 1, 0, -1):
            self.below[level] = relation
            if self.relations.nodes[relation].level == level:
                relation = self.relations.nodes[relation].rest

include "learned_firing.pxi"


cdef node_t saturate(
    Firing firing, uint32_t level, node_t node, node_t constraint, node_t settled
) except FAILED nogil:
    """`node` lies within `constraint`. `settled` is a saturated part of it, which saves work."""
    if node == FULL or node == constraint:
        return node
    # Relations that agree below a level share their results there.
    cdef uint32_t operation = SATURATION + firing.below[level]
    cdef Entry* entry = recall(&firing.forest.firing_cache, node, constraint, operation)
    if entry:
        return entry.result

    cdef uint32_t local = 0
    cdef Workspace* work = firing.workspaces + level
    cdef RelationNode* events = firing.relations.nodes + firing.below[level]
    cdef Edge* edge = edges(firing.forest, settled)
    cdef node_t child
    cdef size_t i
    open_workspace(firing.forest, work, node, constraint)
    for i in range(header(firing.forest, settled).size):
        work.cells[edge[i].local].settled = edge[i].child
    edge = edges(firing.forest, node)
    for i in range(header(firing.forest, node).size):
        add_member(work, edge[i].local, edge[i].child)
        if edge[i].child != work.cells[edge[i].local].settled:
            enqueue(work, edge[i].local)
    if firing.forest.cells_in_use >= firing.forest.collect_at:
        collect_garbage(firing)
    if firing.meter.work >= firing.pause_at:
        pause(firing)

    for i in range(work.member_count):
        settle(firing, level, work.members[i])
    # Taking the lowest local state, which was found first, makes fewer passing nodes than first-in
    # first-out does. Taking them in turn makes fewer still, where they are those of an automaton.
    while work.queued:
        local = dequeue(work, local if is_one_hot(firing.forest, level) else 0)
        if events.level == level:
            child = settle(firing, level, local)
            take_row(firing, work, child, row_of(firing.relations, events, local), True)
            if events.pulls_back and not work.queued:
                pull_back_branches(firing, work, events, True)

    cdef node_t result = close_workspace(firing.forest, work)
    if result != node:
        store(firing, result, constraint, operation, result)
    return store(firing, node, constraint, operation, result)


cdef inline bint is_one_hot(Forest forest, uint32_t level) noexcept nogil:
    """Whether the level has about a local state for each of its several variables."""
    return 2 < forest.locals[level].count <= forest.locals[level].width + 1


cdef inline node_t settle(Firing firing, uint32_t level, uint32_t local) except FAILED nogil:
    """Saturate the child of one local state."""
    cdef Workspace* work = firing.workspaces + level
    cdef Cell cell = work.cells[local]
    if cell.child != cell.settled:
        spend(firing.meter, STEP_WORK)
        work.settling = local + 1
        cell.child = saturate(firing, level - 1, cell.child, cell.allowed, cell.settled)
        work.settling = 0
        work.cells[local].child = work.cells[local].settled = cell.child
    return cell.child


cdef inline node_t fire(
    Firing firing, node_t node, uint32_t relation, node_t constraint
) except FAILED nogil:
    """The image of `node` within `constraint`. It has no safe point."""
    if relation & LEARNED:
        return fire_learned(firing, node, relation, constraint)
    cdef uint32_t top = firing.relations.nodes[relation].level
    if top == 0:
        return node if constraint == UNCONSTRAINED else intersect(firing.forest, node, constraint)
    prefetch(header(firing.forest, node))
    cdef Entry* entry = recall(&firing.forest.firing_cache, node, constraint, relation)
    if entry:
        return entry.result
    if header(firing.forest, node).level == top:
        return fire_here(firing, node, relation, constraint)
    return fire_below(firing, node, relation, constraint)


cdef node_t fire_below(
    Firing firing, node_t node, uint32_t relation, node_t constraint
) except FAILED nogil:
    """The relation leaves this level alone, so the edges keep their local states and order."""
    cdef size_t i, end = node + 1 + header(firing.forest, node).size
    cdef size_t j = constraint + 1, constraint_end = j + header(firing.forest, constraint).size
    cdef size_t first = firing.forest.pending_count
    cdef node_t child, allowed = UNCONSTRAINED
    cdef Edge edge
    open_node(firing.forest, header(firing.forest, node).size)
    firing.meter.work += 2 * header(firing.forest, node).size
    if constraint == UNCONSTRAINED:
        for i in range(node + 2, min(end, <size_t>node + 10)):
            child = firing.forest.cells[i].child
            prefetch(bucket_of(&firing.forest.firing_cache, child, UNCONSTRAINED, relation))
    for i in range(node + 1, end):
        edge = firing.forest.cells[i]
        if constraint:
            while j < constraint_end and firing.forest.cells[j].local < edge.local:
                j += 1
            if j == constraint_end or firing.forest.cells[j].local != edge.local:
                continue
            allowed = firing.forest.cells[j].child
        child = fire(firing, edge.child, relation, allowed)
        if child:
            push_edge(firing.forest, edge.local, child)
    child = firing.forest.make_node(header(firing.forest, node).level, first)
    return store(firing, node, constraint, relation, child)


cdef node_t fire_here(
    Firing firing, node_t node, uint32_t relation, node_t constraint
) except FAILED nogil:
    cdef RelationNode* acting = firing.relations.nodes + relation
    cdef Workspace* work = firing.workspaces + acting.level
    cdef size_t i
    cdef Edge edge
    open_workspace(firing.forest, work, node, constraint)
    spend(firing.meter, CALL_WORK)
    for i in range(header(firing.forest, node).size):
        edge = edges(firing.forest, node)[i]
        if acting.rest:
            take_step(firing, work, edge.child, LocalStep(edge.local, acting.rest), False)
        take_row(firing, work, edge.child, row_of(firing.relations, acting, edge.local), False)
    if acting.pulls_back:
        pull_back_branches(firing, work, acting, False)
    return store(firing, node, constraint, relation, close_workspace(firing.forest, work))


cdef inline int take_row(
    Firing firing, Workspace* work, node_t child, size_t row, bint saturating
) except -1 nogil:
    cdef LocalStep step = firing.relations.steps[row]
    while step.below:
        if step.below & LEARNED:
            push_forward(firing, work, Edge(step.target, child), step.below, saturating)
        else:
            take_step(firing, work, child, step, saturating)
        row += 1
        step = firing.relations.steps[row]
    return 0


cdef inline int take_step(
    Firing firing, Workspace* work, node_t child, LocalStep step, bint saturating
) except -1 nogil:
    """Add the image of `child` to the cell of the step's target."""
    spend(firing.meter, STEP_WORK)
    if step.target >= work.capacity:
        if work.constraint:
            return 0
        if step.target == OVERFLOWED:
            return refuse_overflow() if fire(firing, child, step.below, UNCONSTRAINED) else 0
        widen(firing.meter, work, step.target + 1)
    cdef Cell cell = work.cells[step.target]
    if work.constraint and cell.allowed == cell.child:  # nothing may be added, or all is there
        return 0
    cdef node_t image = fire(firing, child, step.below, cell.allowed)
    if image == EMPTY or image == cell.child:
        return 0
    if cell.child == EMPTY:
        add_member(work, step.target, image)
    else:
        image = work.cells[step.target].child = unite(firing.forest, cell.child, image)
    if saturating and image != cell.child:
        enqueue(work, step.target)
    return 0


cdef inline node_t store(
    Firing firing, node_t node, node_t constraint, uint32_t operation, node_t result
) except FAILED nogil:
    cdef Cache* cache = &firing.forest.firing_cache
    remember(cache, node, constraint, operation, result)
    if cache.stores > cache.buckets * (WAYS + 2):
        if firing.meter.has_room(cache.buckets * 4 * WAYS * sizeof(Entry)):
            resize_cache(firing.meter, cache, 2 * cache.buckets)
        else:
            cache.stores = 0
    return result


cdef int collect_garbage(Firing firing) except -1 nogil:
    """A safe point: every node that the callers still need is in a workspace."""
    cdef size_t level, i, count = 0
    cdef Workspace* work
    for level in range(firing.level_count):
        count += 2 + 2 * firing.workspaces[level].member_count
    cdef node_t* roots = <node_t*>firing.meter.resize(NULL, count, sizeof(node_t))
    count = 0
    for level in range(firing.level_count):
        work = firing.workspaces + level
        roots[count], roots[count + 1] = work.source, work.constraint
        count += 2
        for i in range(work.member_count):
            roots[count] = work.cells[work.members[i]].child
            roots[count + 1] = work.cells[work.members[i]].settled
            count += 2
    try:
        return collect(firing.forest, roots, count, False)
    finally:
        free(roots)


cdef int pause(Firing firing) except -1 with gil:
    firing.pause_at = INT64_MAX
    firing.on_pause()
    return 0


cdef int refuse_overflow() except -1 with gil:
    raise TokenOverflowError()
