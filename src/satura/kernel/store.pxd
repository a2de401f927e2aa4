from libc.stdint cimport int64_t, uint32_t, uint64_t

cimport cython

from satura.kernel.meter cimport Meter
from satura.kernel.stepper cimport Stepper


cdef enum:
    BATCH = 16       # successors looked up together, so that their cache misses overlap
    CHUNK_BITS = 8
    CHUNK_ROWS = 1 << CHUNK_BITS


cdef struct Column:  # what one bit of a row stands for
    uint32_t variable
    uint32_t bit


cdef struct Rows:  # consecutive rows; the words past their width are zero
    uint32_t* words
    size_t width


@cython.final
cdef class StateStore:
    cdef Meter meter
    cdef Stepper stepper          # moved by `visit`, and by nobody else
    cdef readonly size_t count    # states are numbered as they are added; 0 is the initial one
    cdef readonly int64_t largest_value

    # The layout. A row has a 1 where its state differs from the initial state.
    cdef Column* columns
    cdef size_t column_count, column_capacity
    cdef uint64_t* placed         # by variable: the bits of its value that have a column
    cdef uint32_t* column_of[64]  # by bit, then by variable; NULL until that bit is placed
    cdef size_t width             # words in a new row

    cdef Rows* chunks             # of CHUNK_ROWS rows each
    cdef size_t chunk_count, chunk_capacity

    # The index, by linear probing. A slot is 0, or a state's number plus 1 under `slot_mask`
    # and part of its hash above.
    cdef uint32_t* slots
    cdef uint32_t slot_mask
    cdef size_t indexed           # the states in the index; below `count` only while it regrows

    cdef uint64_t* multipliers    # by word of a row, for the hash
    cdef uint32_t* current        # the row of the stepper's state
    cdef int64_t* unpacked        # the same by variable, which the stepper is brought up to
    cdef uint32_t* drafts         # BATCH rows of scratch

    cdef void visit(self, size_t state) noexcept nogil
    cdef int add_successors(
        self, const uint32_t* events, size_t count, uint32_t* targets
    ) except -1 nogil
    cdef int64_t value(self, size_t state, uint32_t variable) noexcept nogil


cdef inline Rows row_of(StateStore store, size_t state) noexcept nogil:
    cdef Rows row = store.chunks[state >> CHUNK_BITS]
    row.words += (state & (CHUNK_ROWS - 1)) * row.width
    return row
