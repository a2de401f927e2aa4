"""Sifting: reorders a built diagram by interchanging adjacent levels.

Rudell, "Dynamic variable ordering for ordered binary decision diagrams". Given the events, it
weighs each level by those that span it, since saturation visits the level for each of them.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport free, qsort
from libc.string cimport memcmp, memset

cimport cython

from satura.kernel.core.interner cimport Interner, intern_tuple, tuple_at
from satura.kernel.core.meter cimport Meter, make_room, spend
from satura.kernel.dd.forest cimport (
    FULL, Edge, Forest, Slot, compare_locals, digest_of, node_t, open_node, push_edge,
)
from satura.kernel.dd.layers cimport Layers

from array import array
from itertools import accumulate, chain

cdef enum:
    SPAN_WORK = 20
    SORT_WORK = 8  # more for each group of paths, where a node has more than
    FEW_LOCALS = 16

cdef double ROUNDING = 1e-12


cdef struct Level:
    uint32_t origin     # which level of the source forest this is
    size_t node_count
    size_t* first_edge  # by node, and one more at the end
    Edge* edges         # their children are positions in the level below
    size_t node_capacity, edge_capacity


cdef struct Bucket:  # of one upper node's paths through one lower local state
    size_t size, end


cdef struct Span:  # of an event
    uint32_t top, bottom  # the origins of those levels
    size_t stamp          # the latest interchange of two levels of which it touches the upper


@cython.final
cdef class Sifter:
    """A private copy of a diagram, whose levels can be moved."""

    cdef Forest source
    cdef Meter meter
    cdef size_t height
    cdef Level* levels         # from 1 at the bottom
    cdef Level upper, lower    # built by an interchange, then traded for the two that they replace
    cdef readonly size_t size  # nodes and edges
    cdef Bucket* buckets       # by local state; all zero between uses
    cdef uint32_t* used        # the local states whose bucket is not empty
    cdef Edge* paths
    cdef Slot* slots           # the unique table of `lower`: a position plus one, or 0
    cdef size_t path_capacity, slot_capacity, slot_count
    cdef readonly double cost  # which sifting lowers: the size, unless `weigh` is called
    cdef Span* spans
    cdef size_t stamp
    cdef int64_t[::1] crossing     # by level: the events that span it
    cdef int64_t[::1] touching     # the events of each origin in turn
    cdef int64_t[::1] first_event  # by origin: where they start there

    def __cinit__(self, Layers layers not None, Meter meter not None):
        cdef size_t level, number, i, most_locals = 0
        cdef Level* copy
        self.source, self.meter = layers.forest, meter
        self.levels = <Level*>meter.zeroed(self.source.height + 1, sizeof(Level))
        self.height = self.source.height
        for level in range(1, self.height + 1):
            copy = self.levels + level
            self.clear(copy, level)
            for number in range(layers.level_end[level + 1], layers.level_end[level]):
                self.extend(copy, layers.first_edge[number + 1] - layers.first_edge[number])
                for i in range(layers.first_edge[number], layers.first_edge[number + 1]):
                    append(
                        copy, layers.edges[i].local, layers.edges[i].child - layers.level_end[level]
                    )
            self.size += size_of(copy)
            most_locals = max(most_locals, self.source.locals[level].count)
        self.cost = self.size
        self.buckets = <Bucket*>meter.zeroed(most_locals, sizeof(Bucket))
        self.used = <uint32_t*>meter.zeroed(most_locals, sizeof(uint32_t))

    def __dealloc__(self):
        cdef size_t level
        for level in range(1, self.height + 1):
            release(self.levels + level)
        release(&self.upper)
        release(&self.lower)
        free(self.levels)
        free(self.buckets)
        free(self.used)
        free(self.paths)
        free(self.slots)
        free(self.spans)

    def weigh(self, events):
        """From now on a level costs its size times one more than the events that span it.

        Each event is a collection of levels. Call it once, before any level moves.
        """
        cdef size_t level, number
        if self.spans:
            raise ValueError("the events are given already")
        self.crossing = array("q", [0]) * (self.height + 2)
        by_level = [[] for _ in range(self.height + 1)]
        for number, levels in enumerate(events):
            spend(self.meter, 10 * len(levels))
            for level in levels:
                self.check_level(level)
                by_level[level].append(number)
            self.crossing[<size_t>min(levels)] += 1
            self.crossing[<size_t>max(levels) + 1] -= 1
        self.touching = array("q", [*chain.from_iterable(by_level), 0])
        self.first_event = array("q", accumulate(map(len, by_level), initial=0))
        self.spans = <Span*>self.meter.zeroed(len(events), sizeof(Span))
        for number, levels in enumerate(events):
            self.spans[number] = Span(max(levels), min(levels), 0)
        self.cost = 0
        for level in range(1, self.height + 1):
            self.crossing[level] += self.crossing[level - 1]
            self.cost += self.cost_at(level)

    def origins(self):
        """For each level from the bottom up, the level of the source that now lies there."""
        return [self.levels[level].origin for level in range(1, self.height + 1)]

    def size_at(self, size_t level):
        self.check_level(level)
        return size_of(self.levels + level)

    def move(self, size_t level, size_t target, double largest=INFINITY):
        """Returns where it got to: it stops before the size would exceed `largest`."""
        self.check_level(level)
        self.check_level(target)
        with nogil:
            level = self.shift(level, target, largest)
        return level

    def sift(self, size_t level, size_t reach):
        """Try the level at each place within `reach`, and leave it at the best, which is returned.

        A direction is given up once the levels passed have doubled in cost.
        """
        self.check_level(level)
        cdef size_t at = level, best = level, end, ahead
        cdef double least = self.cost, passed, growth
        cdef int upward
        with nogil:
            for upward in range(2):
                end = min(level + reach, self.height) if upward else level - min(reach, level - 1)
                passed = self.cost_at(level)
                while at != end and self.cost <= least + min(passed, least / 2):
                    ahead = at + 1 if upward else at - 1
                    passed += self.cost_at(ahead)
                    growth = least + min(passed, least / 2) - self.cost
                    growth /= min(self.weight_at(at), self.weight_at(ahead))
                    if not self.interchange(max(at, ahead), self.size + growth):
                        break
                    at = ahead
                    if self.cost < least * (1 - ROUNDING):
                        best, least = at, self.cost
                at = self.shift(at, level if not upward else best, INFINITY)
        return best

    def export(self, Forest forest not None):
        """The diagram in another forest, whose levels are as `origins` says."""
        cdef size_t level, node, i
        cdef Level* current
        cdef Interner* table
        cdef node_t[::1] made, below = array("I", [FULL])
        widths = [self.source.locals[origin].width for origin in self.origins()]
        if widths != [forest.locals[level].width for level in range(1, forest.height + 1)]:
            raise ValueError("the forest has other levels")
        forest.begin()
        for level in range(1, self.height + 1):
            current = self.levels + level
            table = self.source.locals + current.origin
            for i in range(table.count):
                node = intern_tuple(forest.meter, forest.locals + level, tuple_at(table, i))
                if node != i:
                    raise ValueError("the forest numbers its local states in another way")
            made = array("I", [0]) * current.node_count
            for node in range(current.node_count):
                open_node(forest, current.first_edge[node + 1] - current.first_edge[node])
                for i in range(current.first_edge[node], current.first_edge[node + 1]):
                    push_edge(forest, current.edges[i].local, below[current.edges[i].child])
                made[node] = forest.make_node(level, 0)
            below = made
        return forest.own(below[0])

    cdef int check_level(self, size_t level) except -1:
        if not 1 <= level <= self.height:
            raise IndexError("no such level")
        return 0

    cdef size_t shift(self, size_t level, size_t target, double largest) except 0 nogil:
        while level != target and self.interchange(level + (level < target), largest):
            level = level + 1 if level < target else level - 1
        return level

    cdef bint interchange(self, size_t level, double largest) except -1 nogil:
        """Swap `level` with the one below, unless the size would exceed `largest`.

        Its nodes keep their positions, for their parents.
        """
        cdef Level* top = self.levels + level
        cdef Level* bottom = top - 1
        cdef size_t node, i, count
        cdef size_t others = self.size - size_of(top) - size_of(bottom)
        cdef Bucket* bucket
        self.clear(&self.upper, bottom.origin)
        self.clear(&self.lower, top.origin)
        memset(self.buckets, 0, self.source.locals[bottom.origin].count * sizeof(Bucket))
        self.rehash(4 * bottom.node_count)
        for node in range(top.node_count):
            count = self.sort_paths(top, node, bottom)
            self.extend(&self.upper, count)
            for i in range(count):
                bucket = self.buckets + self.used[i]
                append(
                    &self.upper,
                    self.used[i],
                    self.lower_node(self.paths + bucket.end - bucket.size, bucket.size) - 1,
                )
                bucket.size = 0
            if others + size_of(&self.upper) + size_of(&self.lower) > largest:
                return False
        self.cost -= self.cost_at(level) + self.cost_at(level - 1)
        if self.spans:
            self.move_spans(level)
        self.size = others + size_of(&self.upper) + size_of(&self.lower)
        top[0], self.upper = self.upper, top[0]
        bottom[0], self.lower = self.lower, bottom[0]
        self.cost += self.cost_at(level) + self.cost_at(level - 1)
        return True

    cdef double cost_at(self, size_t level) noexcept nogil:
        return size_of(self.levels + level) * self.weight_at(level)

    cdef double weight_at(self, size_t level) noexcept nogil:
        return 1 + self.crossing[level] if self.spans else 1

    cdef void move_spans(self, size_t level) noexcept nogil:
        """For an interchange. An event that touches both levels keeps its span."""
        cdef uint32_t upper = self.levels[level].origin, lower = self.levels[level - 1].origin
        cdef Span* span
        cdef int64_t i
        self.stamp += 1
        for i in range(self.first_event[upper], self.first_event[upper + 1]):
            span = self.spans + self.touching[i]
            span.stamp = self.stamp
            self.crossing[level] -= span.top == upper
            self.crossing[level - 1] += span.bottom == upper
        for i in range(self.first_event[lower], self.first_event[lower + 1]):
            span = self.spans + self.touching[i]
            if span.stamp != self.stamp:
                self.crossing[level] += span.top == lower
                self.crossing[level - 1] -= span.bottom == lower
                continue
            if span.top == upper:
                span.top = lower
                self.crossing[level] += 1
            if span.bottom == lower:
                span.bottom = upper
        self.meter.work += SPAN_WORK + (
            self.first_event[upper + 1] - self.first_event[upper]
            + self.first_event[lower + 1] - self.first_event[lower]
        ) // 2

    cdef size_t sort_paths(self, Level* top, size_t node, Level* bottom) except 0 nogil:
        """Group the node's two-edge paths by their lower local state. Returns the groups."""
        cdef size_t i, j, count = 0, total = 0
        cdef Edge edge
        cdef Bucket* bucket
        for i in range(top.first_edge[node], top.first_edge[node + 1]):
            edge = top.edges[i]
            for j in range(bottom.first_edge[edge.child], bottom.first_edge[edge.child + 1]):
                bucket = self.buckets + bottom.edges[j].local
                if bucket.size == 0:
                    self.used[count] = bottom.edges[j].local
                    count += 1
                bucket.size += 1
        if count == 2:
            if self.used[0] > self.used[1]:
                self.used[0], self.used[1] = self.used[1], self.used[0]
        elif count > 2:
            qsort(self.used, count, sizeof(uint32_t), compare_locals)
            self.meter.work += SORT_WORK * count if count > FEW_LOCALS else 0
        for i in range(count):
            self.buckets[self.used[i]].end = total
            total += self.buckets[self.used[i]].size
        spend(self.meter, 2 + 2 * count + total // 2)
        make_room(self.meter, &self.paths, &self.path_capacity, total, sizeof(Edge))
        for i in range(top.first_edge[node], top.first_edge[node + 1]):
            edge = top.edges[i]
            for j in range(bottom.first_edge[edge.child], bottom.first_edge[edge.child + 1]):
                bucket = self.buckets + bottom.edges[j].local
                self.paths[bucket.end] = Edge(edge.local, bottom.edges[j].child)
                bucket.end += 1
        return count

    cdef uint32_t lower_node(self, Edge* wanted, size_t size) except 0 nogil:
        """The position, plus one, of the new lower node with these edges."""
        cdef uint32_t digest = digest_of(0, wanted, size)
        cdef Slot* slot
        cdef size_t i
        if 2 * self.lower.node_count >= self.slot_count:
            self.rehash(2 * self.slot_count)
        slot = self.slot_of(digest, wanted, size)
        if slot.node == 0:
            self.extend(&self.lower, size)
            for i in range(size):
                append(&self.lower, wanted[i].local, wanted[i].child)
            slot[0] = Slot(digest, self.lower.node_count)
        return slot.node

    cdef Slot* slot_of(self, uint32_t digest, Edge* wanted, size_t size) noexcept nogil:
        cdef size_t i = digest & (self.slot_count - 1)
        cdef size_t* first
        while self.slots[i].node:
            first = self.lower.first_edge + self.slots[i].node - 1
            if self.slots[i].digest == digest and first[1] - first[0] == size:
                if memcmp(self.lower.edges + first[0], wanted, size * sizeof(Edge)) == 0:
                    break
            i = (i + 1) & (self.slot_count - 1)
        return self.slots + i

    cdef int rehash(self, size_t least) except -1 nogil:
        cdef size_t node, count = 4
        cdef size_t* first = self.lower.first_edge
        cdef Edge* own
        cdef uint32_t digest
        while count < least:
            count *= 2
        make_room(self.meter, &self.slots, &self.slot_capacity, count, sizeof(Slot))
        self.slot_count = count
        memset(self.slots, 0, count * sizeof(Slot))
        for node in range(self.lower.node_count):
            own, count = self.lower.edges + first[node], first[node + 1] - first[node]
            digest = digest_of(0, own, count)
            self.slot_of(digest, own, count)[0] = Slot(digest, node + 1)
        return 0

    cdef int clear(self, Level* level, uint32_t origin) except -1 nogil:
        make_room(self.meter, &level.first_edge, &level.node_capacity, 1, sizeof(size_t))
        level.origin, level.node_count, level.first_edge[0] = origin, 0, 0
        return 0

    cdef int extend(self, Level* level, size_t size) except -1 nogil:
        """Add a node, with room for `size` edges."""
        cdef size_t start = level.first_edge[level.node_count]
        cdef size_t needed = level.node_count + 2
        make_room(self.meter, &level.first_edge, &level.node_capacity, needed, sizeof(size_t))
        make_room(self.meter, &level.edges, &level.edge_capacity, start + size, sizeof(Edge))
        level.node_count += 1
        level.first_edge[level.node_count] = start
        return 0


cdef inline void append(Level* level, uint32_t local, uint32_t child) noexcept nogil:
    level.edges[level.first_edge[level.node_count]] = Edge(local, child)
    level.first_edge[level.node_count] += 1


cdef inline size_t size_of(Level* level) noexcept nogil:
    return level.node_count + level.first_edge[level.node_count]


cdef inline void release(Level* level) noexcept nogil:
    free(level.first_edge)
    free(level.edges)
