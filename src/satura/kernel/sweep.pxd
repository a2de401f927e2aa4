from libc.stdint cimport uint32_t, uint64_t

cimport cython

from satura.kernel.store cimport BATCH, StateStore


@cython.final
cdef class Sweep:
    cdef readonly StateStore store
    cdef readonly uint64_t edge_count
    cdef uint32_t* dead           # the states met that enable no event
    cdef size_t dead_count, dead_capacity
    cdef size_t expanded          # the states whose edges have all been given
    cdef size_t next_rank         # how many edges of the next state have been given
    cdef bint is_visiting         # whether the stepper is at that state

    # The last batch of edges, valid until the next `advance`. A dead state has one empty batch.
    cdef size_t source
    cdef size_t size
    cdef const uint32_t* events
    cdef uint32_t targets[BATCH]

    cdef int advance(self) except -1 nogil
