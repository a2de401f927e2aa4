"""Breadth-first search: goes through a store's states in order, and adds their successors."""

from libc.stdlib cimport free

cimport cython

from satura.kernel.bitset cimport Bitset, blank, insert
from satura.kernel.meter cimport make_room
from satura.kernel.stepper cimport settle


@cython.final
cdef class Sweep:
    """A store bears one unfinished sweep at a time: a new one ends those before it."""

    def __cinit__(self, StateStore store not None):
        self.store = store

    def __dealloc__(self):
        free(self.dead)

    cdef int advance(self) except -1 nogil:
        """Make the next batch of edges, or return False at the end. Raises before it moves on."""
        cdef size_t enabled
        if self.expanded == self.store.count:
            return False
        if not self.is_visiting:
            self.store.visit(self.expanded)
            self.is_visiting = True
        enabled = self.store.stepper.enabled_count
        self.source = self.expanded
        self.size = min(enabled - self.next_rank, <size_t>BATCH)
        self.events = self.store.stepper.enabled + self.next_rank
        self.store.add_successors(self.events, self.size, self.targets)
        if enabled == 0:
            make_room(self.store.meter, &self.dead, &self.dead_capacity, self.dead_count + 1, 4)
            self.dead[self.dead_count] = <uint32_t>self.source
            self.dead_count += 1
        self.edge_count += self.size
        self.next_rank += self.size
        if self.next_rank == enabled:
            self.expanded += 1
            self.next_rank, self.is_visiting = 0, False
        return True

    def run(self):
        """Go on until the store holds every reachable state. Resumes after a LimitError."""
        with nogil:
            while self.advance():
                settle(self.store.stepper)

    def dead_states(self):
        cdef Bitset states = blank(self.store.meter, self.store.count)
        cdef size_t i
        for i in range(self.dead_count):
            insert(states, self.dead[i])
        return states.trimmed()
