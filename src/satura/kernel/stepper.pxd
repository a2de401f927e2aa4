from libc.stdint cimport int64_t, uint32_t

cimport cython

from satura.kernel.meter cimport Meter, spend


cdef struct Test:  # holds when low <= value <= high
    int64_t low
    int64_t high
    uint32_t variable


cdef struct Write:  # adds `amount`, to zero if it resets
    int64_t amount
    uint32_t variable
    bint resets


cdef struct Threshold:  # one side of a Test, seen from its variable
    int64_t value       # the least value that lies above the threshold
    uint32_t event
    bint is_floor       # whether the event needs the variable above it, or else below


# What a step reads together lies together: on a large net, its cost is that of its cache misses.
cdef struct Cursor:  # into the thresholds of one variable, which are sorted
    uint32_t first
    uint32_t above   # the first that lies above the current value


cdef struct Status:    # of one event
    uint32_t blockers  # its thresholds that are on their wrong side
    uint32_t rank      # its index in `enabled`, while it has no blocker


@cython.final
cdef class Stepper:
    cdef Meter meter
    cdef readonly uint32_t variable_count
    cdef readonly uint32_t event_count

    # The model. The tests of event e are tests[first_test[e]:first_test[e + 1]], and so on.
    cdef int64_t* initial
    cdef uint32_t* first_test
    cdef Test* tests
    cdef uint32_t* first_write
    cdef Write* writes
    cdef Threshold* thresholds

    # The current state. Others may read it; only `assign` changes it.
    cdef int64_t* values
    cdef Cursor* cursors          # by variable, and one more to end the last one's thresholds
    cdef Status* status
    cdef uint32_t* enabled        # the events with no blocker, in no particular order
    cdef uint32_t enabled_count
    cdef int64_t effort           # work that `settle` has not yet spent on the Meter

    cdef int read_factors(self, factors) except -1
    cdef int index_thresholds(self) except -1
    cdef void assign(self, uint32_t variable, int64_t value) noexcept nogil
    cdef void step(self, uint32_t event) noexcept nogil
    cdef bint overflows(self, uint32_t event) noexcept nogil
    cdef int check_overflow(self, uint32_t event) except -1 nogil


cdef inline int64_t written(const Write* write, int64_t value) noexcept nogil:
    """What the write makes of a value. Its event must not overflow."""
    return write.amount if write.resets else value + write.amount


cdef inline int settle(Stepper stepper) except -1 nogil:
    """Spend the effort so far. Call where the search can be resumed: it may raise."""
    cdef int64_t effort = stepper.effort
    stepper.effort = 0
    return spend(stepper.meter, effort)
