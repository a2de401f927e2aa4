"""A set of states, packed although no bounds are known.

A state is stored as its exclusive or with the initial state, and a bit of a variable gets a
column only when it first changes. New columns go at the end and are zero in the older states,
which so never need repacking. A safe place costs one bit, and a constant one none.
"""

from libc.stdint cimport UINT32_MAX
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

cimport cython

from satura.kernel.intrinsics cimport lowest_bit, next_random, prefetch, scramble
from satura.kernel.meter cimport make_room, spend
from satura.kernel.stepper cimport Write, written

from satura.model.errors import OutOfMemoryError

cdef enum:
    FIRST_SLOTS = 64
    LOOKUP_WORK = 10


@cython.final
cdef class StateStore:
    """Starts with the initial state. It takes the stepper over."""

    def __cinit__(self, Stepper stepper not None):
        cdef size_t variables = stepper.variable_count, variable
        self.stepper = stepper
        self.meter = stepper.meter
        self.placed = <uint64_t*>self.meter.zeroed(variables, sizeof(uint64_t))
        self.unpacked = <int64_t*>self.meter.zeroed(variables, sizeof(int64_t))
        for variable in range(variables):
            self.unpacked[variable] = stepper.initial[variable]
            stepper.assign(variable, stepper.initial[variable])
            if variable == 0 or stepper.initial[variable] > self.largest_value:
                self.largest_value = stepper.initial[variable]
        self.slots = <uint32_t*>self.meter.zeroed(FIRST_SLOTS, sizeof(uint32_t))
        self.slot_mask = FIRST_SLOTS - 1
        widen(self)
        append(self, self.current)

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.chunk_count):
            free(self.chunks[i].words)
        for i in range(64):
            free(self.column_of[i])
        free(self.chunks)
        free(self.columns)
        free(self.placed)
        free(self.slots)
        free(self.multipliers)
        free(self.current)
        free(self.unpacked)
        free(self.drafts)

    cdef void visit(self, size_t state) noexcept nogil:
        """Move the stepper to a stored state."""
        cdef Rows row = row_of(self, state)
        cdef size_t i
        cdef uint32_t word, changed, variable
        cdef Column column
        for i in range(self.width):
            word = row.words[i] if i < row.width else 0
            changed = word ^ self.current[i]
            while changed:
                column = self.columns[32 * i + lowest_bit(changed)]
                self.unpacked[column.variable] ^= <int64_t>(1ULL << column.bit)
                changed &= changed - 1
        # A second pass, so that the stepper sees no half-changed value.
        for i in range(self.width):
            word = row.words[i] if i < row.width else 0
            changed = word ^ self.current[i]
            self.current[i] = word
            while changed:
                variable = self.columns[32 * i + lowest_bit(changed)].variable
                self.stepper.assign(variable, self.unpacked[variable])
                changed &= changed - 1
        self.stepper.effort += self.width // 2

    cdef int add_successors(
        self, const uint32_t* events, size_t count, uint32_t* targets
    ) except -1 nogil:
        """Number the states that up to BATCH enabled events lead to, adding those that are new.

        The stepper stays where it is. A call that raised may be repeated.
        """
        cdef uint64_t[BATCH] hashes
        cdef uint32_t* draft
        cdef uint32_t* slot
        cdef size_t i
        assert count <= BATCH
        prepare_index(self)
        for i in range(count):
            place_changes(self, events[i])
        for i in range(count):
            draft = self.drafts + i * self.width
            pack_successor(self, events[i], draft)
            hashes[i] = hash_row(self, Rows(draft, self.width))
            prefetch(&self.slots[hashes[i] & self.slot_mask])
        for i in range(count):
            draft = self.drafts + i * self.width
            slot = find_slot(self, draft, hashes[i])
            if slot[0] == 0:
                append(self, draft)
                slot[0] = tag(self, hashes[i]) | <uint32_t>self.count
                self.indexed += 1
            targets[i] = (slot[0] & self.slot_mask) - 1
        self.stepper.effort += count * (LOOKUP_WORK + self.width // 2)
        return 0

    cdef int64_t value(self, size_t state, uint32_t variable) noexcept nogil:
        cdef Rows row = row_of(self, state)
        cdef uint64_t bits = self.placed[variable], value = self.stepper.initial[variable]
        cdef uint32_t column
        while bits:
            column = self.column_of[lowest_bit(bits)][variable]
            if column // 32 < row.width and row.words[column // 32] >> column % 32 & 1:
                value ^= 1ULL << lowest_bit(bits)
            bits &= bits - 1
        return <int64_t>value

    def state(self, size_t number):
        if number >= self.count:
            raise IndexError(f"there is no state {number}")
        return tuple([self.value(number, i) for i in range(self.stepper.variable_count)])

    def find(self, state):
        """The number of a state, or None if it is not stored."""
        cdef uint32_t variable = 0, slot
        cdef int64_t value
        cdef uint64_t changed
        if len(state) != self.stepper.variable_count:
            raise ValueError(f"a state has {self.stepper.variable_count} values, not {len(state)}")
        finish_index(self)
        memset(self.drafts, 0, self.width * sizeof(uint32_t))
        for value in state:
            changed = value ^ self.stepper.initial[variable]
            if changed & ~self.placed[variable]:
                return None
            flip(self, self.drafts, variable, changed)
            variable += 1
        slot = find_slot(self, self.drafts, hash_row(self, Rows(self.drafts, self.width)))[0]
        return (slot & self.slot_mask) - 1 if slot else None

    @property
    def bits_per_state(self):
        return self.column_count


cdef inline int place_changes(StateStore store, uint32_t event) except -1 nogil:
    """Give a column to each bit that the event is about to change."""
    cdef size_t i
    cdef Write* write
    cdef int64_t before, after
    cdef uint64_t missing
    store.stepper.check_overflow(event)
    for i in range(store.stepper.first_write[event], store.stepper.first_write[event + 1]):
        write = &store.stepper.writes[i]
        before = store.unpacked[write.variable]
        after = written(write, before)
        store.largest_value = max(store.largest_value, after)
        missing = (before ^ after) & ~store.placed[write.variable]
        while missing:
            add_column(store, write.variable, lowest_bit(missing))
            missing &= missing - 1
        store.stepper.effort += 1
    return 0


cdef int add_column(StateStore store, uint32_t variable, uint32_t bit) except -1 nogil:
    cdef size_t column = store.column_count
    if store.column_of[bit] == NULL:
        store.column_of[bit] = <uint32_t*>store.meter.resize(
            NULL, store.stepper.variable_count, sizeof(uint32_t)
        )
    make_room(store.meter, &store.columns, &store.column_capacity, column + 1, sizeof(Column))
    if column == 32 * store.width:
        widen(store)
    store.columns[column] = Column(variable, bit)
    store.column_of[bit][variable] = <uint32_t>column
    store.placed[variable] |= 1ULL << bit
    store.column_count += 1
    return 0


cdef int widen(StateStore store) except -1 nogil:
    cdef size_t width = store.width + 1
    cdef uint64_t seed = width
    store.multipliers = <uint64_t*>store.meter.resize(store.multipliers, width, sizeof(uint64_t))
    store.current = <uint32_t*>store.meter.resize(store.current, width, sizeof(uint32_t))
    store.drafts = <uint32_t*>store.meter.resize(store.drafts, BATCH * width, sizeof(uint32_t))
    store.multipliers[store.width] = next_random(&seed) | 1
    store.current[store.width] = 0
    store.width = width
    return 0


cdef inline void pack_successor(StateStore store, uint32_t event, uint32_t* row) noexcept nogil:
    cdef size_t i
    cdef Write* write
    cdef int64_t before
    memcpy(row, store.current, store.width * sizeof(uint32_t))
    for i in range(store.stepper.first_write[event], store.stepper.first_write[event + 1]):
        write = &store.stepper.writes[i]
        before = store.unpacked[write.variable]
        flip(store, row, write.variable, before ^ written(write, before))


cdef inline void flip(
    StateStore store, uint32_t* row, uint32_t variable, uint64_t bits
) noexcept nogil:
    cdef uint32_t column
    while bits:
        column = store.column_of[lowest_bit(bits)][variable]
        row[column // 32] ^= 1U << column % 32
        bits &= bits - 1


cdef int append(StateStore store, const uint32_t* row) except -1 nogil:
    cdef size_t chunk = store.count >> CHUNK_BITS, used = store.count & (CHUNK_ROWS - 1), i
    cdef Rows* rows
    cdef uint32_t* wider
    if chunk == store.chunk_count:
        make_room(store.meter, &store.chunks, &store.chunk_capacity, chunk + 1, sizeof(Rows))
        store.chunks[chunk] = Rows(NULL, 0)
        store.chunk_count += 1
    rows = &store.chunks[chunk]
    if rows.width < store.width:
        wider = <uint32_t*>store.meter.zeroed(CHUNK_ROWS * store.width, sizeof(uint32_t))
        for i in range(used):
            memcpy(wider + i * store.width, rows.words + i * rows.width, 4 * rows.width)
        free(rows.words)
        rows[0] = Rows(wider, store.width)
        store.stepper.effort += CHUNK_ROWS * store.width // 8
    memcpy(rows.words + used * rows.width, row, rows.width * sizeof(uint32_t))
    store.count += 1
    return 0


cdef inline uint64_t hash_row(StateStore store, Rows row) noexcept nogil:
    """Words of zero add nothing, so a state has one hash whatever the width of its row."""
    cdef uint64_t total = 0
    cdef size_t i
    for i in range(row.width):
        total += row.words[i] * store.multipliers[i]
    return scramble(total)


cdef inline uint32_t tag(StateStore store, uint64_t digest) noexcept nogil:
    return <uint32_t>(digest >> 32) & ~store.slot_mask


cdef inline uint32_t* find_slot(
    StateStore store, const uint32_t* row, uint64_t digest
) noexcept nogil:
    """The slot of the row's state, or the empty one where it belongs."""
    cdef uint32_t mask = store.slot_mask, at = digest & mask, wanted = tag(store, digest), slot
    while True:
        slot = store.slots[at]
        if slot == 0 or (slot & ~mask == wanted and holds(store, (slot & mask) - 1, row)):
            return &store.slots[at]
        at = (at + 1) & mask


cdef inline bint holds(StateStore store, size_t state, const uint32_t* row) noexcept nogil:
    cdef Rows stored = row_of(store, state)
    cdef uint32_t difference = 0
    cdef size_t i
    for i in range(stored.width):
        difference |= stored.words[i] ^ row[i]
    for i in range(stored.width, store.width):
        difference |= row[i]
    return difference == 0


cdef inline int prepare_index(StateStore store) except -1 nogil:
    """Make room for a batch. The old index is freed first, and rebuilt from the rows."""
    cdef size_t size = <size_t>store.slot_mask + 1
    cdef uint32_t* larger
    if store.count + BATCH > size - size // 4:
        if store.slot_mask == UINT32_MAX:
            with gil:
                raise OutOfMemoryError("the explicit engine stores at most 3 * 2^30 states")
        larger = <uint32_t*>store.meter.zeroed(2 * size, sizeof(uint32_t))
        free(store.slots)
        store.slots, store.slot_mask, store.indexed = larger, <uint32_t>(2 * size - 1), 0
    return finish_index(store) if store.indexed < store.count else 0


cdef int finish_index(StateStore store) except -1 nogil:
    cdef uint64_t[BATCH] hashes
    cdef size_t count, i
    cdef uint32_t at
    while store.indexed < store.count:
        count = min(store.count - store.indexed, <size_t>BATCH)
        for i in range(count):
            hashes[i] = hash_row(store, row_of(store, store.indexed + i))
            prefetch(&store.slots[hashes[i] & store.slot_mask])
        for i in range(count):
            at = hashes[i] & store.slot_mask
            while store.slots[at]:
                at = (at + 1) & store.slot_mask
            store.indexed += 1
            store.slots[at] = tag(store, hashes[i]) | <uint32_t>store.indexed
        spend(store.meter, count * (LOOKUP_WORK + store.width // 4))
    return 0
