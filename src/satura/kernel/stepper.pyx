"""Fires events on one current state, and keeps the set of enabled events up to date.

Each guard is cut into thresholds on single variables. A change of value visits only the
thresholds that it crosses, so the cost of a step does not depend on the size of the model.
"""

from libc.stdint cimport INT32_MAX, INT64_MAX
from libc.stdlib cimport free, qsort

cimport cython

from satura.model.errors import OutOfMemoryError, TokenOverflowError

cdef enum:
    EVENTS_PER_CHECK = 4096


@cython.final
cdef class Stepper:
    """Starts in the initial state. `factors` is as in `Model.factors`."""

    def __cinit__(self, initial, factors, Meter meter not None):
        cdef uint32_t variable
        self.meter = meter
        self.variable_count = len(initial)
        self.event_count = len(factors)
        self.initial = <int64_t*>meter.zeroed(self.variable_count, sizeof(int64_t))
        self.values = <int64_t*>meter.zeroed(self.variable_count, sizeof(int64_t))
        for variable in range(self.variable_count):
            if abs(initial[variable]) > INT64_MAX:
                raise TokenOverflowError()
            self.initial[variable] = initial[variable]
        self.read_factors(factors)
        self.index_thresholds()
        for variable in range(self.variable_count):
            self.assign(variable, self.initial[variable])

    def __dealloc__(self):
        free(self.initial)
        free(self.first_test)
        free(self.tests)
        free(self.first_write)
        free(self.writes)
        free(self.thresholds)
        free(self.values)
        free(self.cursors)
        free(self.status)
        free(self.enabled)

    cdef int read_factors(self, factors) except -1:
        cdef size_t total = sum(map(len, factors)), event
        cdef uint32_t test_count = 0, write_count = 0, variable
        cdef int64_t low, high, amount
        cdef bint resets
        if total > INT32_MAX:
            raise OutOfMemoryError("the stepper takes at most 2^31 - 1 arcs")
        self.first_test = <uint32_t*>self.meter.zeroed(self.event_count + 1, sizeof(uint32_t))
        self.first_write = <uint32_t*>self.meter.zeroed(self.event_count + 1, sizeof(uint32_t))
        self.tests = <Test*>self.meter.resize(NULL, total, sizeof(Test))
        self.writes = <Write*>self.meter.resize(NULL, total, sizeof(Write))
        for event in range(self.event_count):
            if (event + 1) % EVENTS_PER_CHECK == 0:
                self.meter.budget.check()
            for variable, low, high, resets, amount in factors[event]:
                if variable >= self.variable_count:
                    raise IndexError(f"there is no variable {variable}")
                if low > -INT64_MAX or high < INT64_MAX:
                    self.tests[test_count] = Test(low, high, variable)
                    test_count += 1
                if resets or amount:
                    self.writes[write_count] = Write(amount, variable, resets)
                    write_count += 1
            self.first_test[event + 1] = test_count
            self.first_write[event + 1] = write_count
        return 0

    cdef int index_thresholds(self) except -1:
        """Sort the thresholds by variable and value, with every variable below all of its own."""
        cdef size_t total = 0, size, i
        cdef uint32_t variable, event
        cdef Test* test
        cdef Cursor* cursor
        self.status = <Status*>self.meter.zeroed(self.event_count, sizeof(Status))
        self.enabled = <uint32_t*>self.meter.zeroed(self.event_count, sizeof(uint32_t))
        self.cursors = <Cursor*>self.meter.zeroed(self.variable_count + 1, sizeof(Cursor))

        for i in range(self.first_test[self.event_count]):
            test = &self.tests[i]
            self.cursors[test.variable].above += (test.low > -INT64_MAX) + (test.high < INT64_MAX)
        for variable in range(self.variable_count):
            total += self.cursors[variable].above
            self.cursors[variable].above = self.cursors[variable + 1].first = <uint32_t>total
        self.thresholds = <Threshold*>self.meter.resize(NULL, total, sizeof(Threshold))

        for event in range(self.event_count):
            for i in range(self.first_test[event], self.first_test[event + 1]):
                test = &self.tests[i]
                cursor = &self.cursors[test.variable]
                if test.low > -INT64_MAX:
                    cursor.above -= 1
                    self.thresholds[cursor.above] = Threshold(test.low, event, True)
                    self.status[event].blockers += 1
                if test.high < INT64_MAX:
                    cursor.above -= 1
                    self.thresholds[cursor.above] = Threshold(test.high + 1, event, False)
            if self.status[event].blockers == 0:
                enable(self, event)
        for variable in range(self.variable_count):
            cursor = &self.cursors[variable]
            size = cursor[1].first - cursor.first
            qsort(self.thresholds + cursor.first, size, sizeof(Threshold), compare_thresholds)
        return 0

    cdef void assign(self, uint32_t variable, int64_t value) noexcept nogil:
        cdef Cursor* cursor = &self.cursors[variable]
        cdef size_t start = cursor.above, at = start
        while at < cursor[1].first and self.thresholds[at].value <= value:
            cross(self, self.thresholds[at].event, self.thresholds[at].is_floor)
            at += 1
        while at > cursor.first and self.thresholds[at - 1].value > value:
            at -= 1
            cross(self, self.thresholds[at].event, not self.thresholds[at].is_floor)
        cursor.above = <uint32_t>at
        self.values[variable] = value
        self.effort += 3 + (at - start if at > start else start - at)

    cdef void step(self, uint32_t event) noexcept nogil:
        """Fire an enabled event that does not overflow."""
        cdef size_t i
        cdef Write* write
        for i in range(self.first_write[event], self.first_write[event + 1]):
            write = &self.writes[i]
            self.assign(write.variable, written(write, self.values[write.variable]))

    cdef bint overflows(self, uint32_t event) noexcept nogil:
        cdef size_t i
        cdef int64_t value, amount
        for i in range(self.first_write[event], self.first_write[event + 1]):
            value, amount = self.values[self.writes[i].variable], self.writes[i].amount
            if self.writes[i].resets:
                continue
            if value > INT64_MAX - max(amount, 0) or value < -INT64_MAX - min(amount, 0):
                return True
        return False

    cdef int check_overflow(self, uint32_t event) except -1 nogil:
        if self.overflows(event):
            with gil:
                raise TokenOverflowError()
        return 0

    def load(self, state):
        """Make `state` the current one."""
        cdef uint32_t variable = 0
        cdef int64_t value
        if len(state) != self.variable_count:
            raise ValueError(f"a state has {self.variable_count} values, not {len(state)}")
        for value in state:
            if value != self.values[variable]:
                self.assign(variable, value)
            variable += 1

    def state(self):
        return tuple([self.values[variable] for variable in range(self.variable_count)])

    def value(self, uint32_t variable):
        if variable >= self.variable_count:
            raise IndexError(f"there is no variable {variable}")
        return self.values[variable]

    def enabled_events(self):
        """In increasing order."""
        return sorted([self.enabled[i] for i in range(self.enabled_count)])

    def is_enabled(self, uint32_t event):
        if event >= self.event_count:
            raise IndexError(f"there is no event {event}")
        return self.status[event].blockers == 0

    def fire(self, uint32_t event):
        """Fire an enabled event. Returns (variable, before, after) for each value it changed."""
        cdef size_t i
        cdef int64_t before, after
        if not self.is_enabled(event):
            raise ValueError(f"event {event} is not enabled")
        self.check_overflow(event)
        changes = []
        for i in range(self.first_write[event], self.first_write[event + 1]):
            before = self.values[self.writes[i].variable]
            after = written(&self.writes[i], before)
            if after != before:
                changes.append((self.writes[i].variable, before, after))
        self.step(event)
        return changes


cdef inline void cross(Stepper stepper, uint32_t event, bint unblocks) noexcept nogil:
    cdef uint32_t last
    if unblocks:
        stepper.status[event].blockers -= 1
        if stepper.status[event].blockers == 0:
            enable(stepper, event)
    else:
        if stepper.status[event].blockers == 0:
            stepper.enabled_count -= 1
            last = stepper.enabled[stepper.enabled_count]
            stepper.enabled[stepper.status[event].rank] = last
            stepper.status[last].rank = stepper.status[event].rank
        stepper.status[event].blockers += 1


cdef inline void enable(Stepper stepper, uint32_t event) noexcept nogil:
    stepper.status[event].rank = stepper.enabled_count
    stepper.enabled[stepper.enabled_count] = event
    stepper.enabled_count += 1


cdef int compare_thresholds(const void* left, const void* right) noexcept nogil:
    """A total order, so that a seeded run is the same whatever the platform's qsort."""
    cdef const Threshold* a = <const Threshold*>left
    cdef const Threshold* b = <const Threshold*>right
    if a.value != b.value:
        return -1 if a.value < b.value else 1
    if a.event != b.event:
        return -1 if a.event < b.event else 1
    return a.is_floor - b.is_floor
