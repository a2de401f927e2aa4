"""The Meter: counts one thread's work, polls the run's budget, and allocates within it."""

from libc.stdint cimport INT64_MAX, SIZE_MAX
from libc.stdlib cimport calloc, realloc

cimport cython

from satura.runtime.errors import OutOfMemoryError, OutOfWorkError

cdef extern from *:
    """
    #ifdef __linux__
    #include <sys/mman.h>
    #define prefer_huge_pages(block, size) \
        madvise((void*)((size_t)(block) & ~(size_t)4095), (size) + 4095, MADV_HUGEPAGE)
    #else
    #define prefer_huge_pages(block, size)
    #endif
    """
    # Hash tables are read at random, so with small pages most reads also miss the TLB.
    void prefer_huge_pages(void* block, size_t size) nogil

cdef enum:
    HUGE_BLOCK = 1 << 22
    POLL_INTERVAL = 1 << 19  # a few milliseconds: each poll takes the GIL
    SMALL_BLOCK = 1 << 19    # smaller blocks are left to the next poll
    LARGE_BLOCK = 1 << 24    # likewise under the default limit, which is far away
    MAPPED_BLOCK = 1 << 25   # realloc moves a larger block without a copy


@cython.final
cdef class Meter:
    def __init__(self, budget):
        self.budget = budget
        self.allow(None)

    def allow(self, work):
        """Raise OutOfWorkError after `work` more units, or never if it is None."""
        self.limit = INT64_MAX if work is None else min(self.work + work, INT64_MAX)
        self.next_poll = self.work

    def spend(self, int64_t work):
        """Account for work that is done in Python."""
        spend(self, work)

    cdef int poll(self) except -1 nogil:
        with gil:
            self.budget.check()
            if self.work >= self.limit and self.on_limit is not None:
                self.on_limit()
            elif self.work >= self.limit:
                raise OutOfWorkError("the work limit was reached")
        self.next_poll = min(self.work + POLL_INTERVAL, self.limit)
        return 0

    cdef int has_room(self, size_t size) except -1 nogil:
        if size < SMALL_BLOCK:
            return True
        with gil:
            return is_negligible(self, size) or bool(self.budget.has_room(size))

    cdef void* resize(self, void* block, size_t count, size_t size) except NULL nogil:
        """Like realloc. New pages count as used only once written, which the polls notice."""
        if count > SIZE_MAX // size:
            return checked(NULL, 0)
        if count * size < 2 * MAPPED_BLOCK:  # the old block may have to be copied
            reserve(self, min(count * size, <size_t>MAPPED_BLOCK))
        return checked(realloc(block, max(count * size, <size_t>1)), count * size)

    cdef void* zeroed(self, size_t count, size_t size) except NULL nogil:
        """Like calloc, for hash tables: they are written all over at once, so ask first."""
        if count > SIZE_MAX // size:
            return checked(NULL, 0)
        reserve(self, count * size)
        return checked(calloc(max(count, <size_t>1), size), count * size)


cdef bint is_negligible(Meter meter, size_t size) except -1:
    return size < LARGE_BLOCK and meter.budget.given_memory is None


cdef int reserve(Meter meter, size_t size) except -1 nogil:
    if size >= SMALL_BLOCK:
        with gil:
            if not is_negligible(meter, size):
                meter.budget.reserve(size)
    return 0


cdef void* checked(void* block, size_t size) except NULL nogil:
    if block == NULL:
        with gil:
            raise OutOfMemoryError("the memory limit was reached")
    if size >= HUGE_BLOCK:
        prefer_huge_pages(block, size)
    return block
