"""Decides CTL in one state, by nested depth-first searches that make states as they need them.

A search that runs out of work answers "unknown", and the search around it goes on elsewhere. So
`EF AG p` is not held up by the states in which `AG p` is hard. What is proved stays marked.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memset

cimport cython

from satura.kernel.circuit cimport Circuit
from satura.kernel.intrinsics cimport next_random, random_below, scramble
from satura.kernel.meter cimport Meter, make_room
from satura.kernel.search_stubborn cimport Stubborn
from satura.kernel.search_target cimport GAPS, Target
from satura.kernel.stepper cimport Stepper, settle
from satura.kernel.store cimport StateStore, Step, clear_steps

from satura.model.errors import OutOfMemoryError

KINDS = ("gate", "not", "and", "next", "until", "globally")

cdef enum:
    GATE, NOT, AND, NEXT, UNTIL, GLOBALLY

cdef enum:
    UNKNOWN, FALSE, TRUE
    NONE = 0x7FFFFFFF  # no state or event
    LEAST_SHARE = 512  # of work, for an operand in one state

# A mark is UNKNOWN, FALSE, the number that some search gave the state, or PROVED plus the next
# state of a witness, which is NONE at its end.
cdef uint32_t PROVED = 0x80000000U


cdef struct Term:
    int kind
    uint32_t first, count  # of `operands`; a GATE's `first` is the circuit's gate
    uint32_t* marks        # by state
    size_t marked, capacity
    int depth              # of the searches within it; one that may be endless counts double
    void* guide            # a Target to head for, or NULL
    bint is_exact          # the term is `EF guide`, so stubborn sets suffice


cdef struct Move:  # one that is still to be tried
    uint32_t event
    uint32_t target  # NONE until the event is fired


cdef struct Frame:
    size_t first_move
    size_t place   # in `live`
    uint32_t state
    uint32_t low   # the least number that it is known to reach; 0 if it reaches an unknown


cdef struct Live:  # a state whose component is not finished
    uint32_t state
    uint32_t toward  # its successor on the way to the state with the number `low`


include "prover_habits.pxi"


@cython.final
cdef class Prover:
    """It may be used on after any LimitError."""

    cdef Circuit circuit
    cdef Stepper stepper
    cdef Stubborn stubborn
    cdef readonly StateStore store
    cdef Meter meter
    cdef list guides
    cdef uint64_t seed
    cdef uint32_t at      # the stepper's state
    cdef uint32_t number  # the next one for a mark

    cdef Term* terms
    cdef uint32_t* operands
    cdef size_t term_count, term_capacity, operand_count, operand_capacity
    # Stacks. A nested search works above the one that it serves.
    cdef Move* moves
    cdef Frame* frames
    cdef Live* live
    cdef size_t move_count, frame_count, live_count
    cdef size_t move_capacity, frame_capacity, live_capacity

    def __cinit__(self, Circuit circuit not None, Stubborn stubborn, uint64_t seed):
        self.circuit, self.stepper, self.stubborn = circuit, circuit.stepper, stubborn
        if stubborn is not None and stubborn.stepper is not self.stepper:
            raise ValueError("the stubborn sets are of another stepper")
        self.store = StateStore(self.stepper)
        self.meter, self.guides = self.stepper.meter, []
        self.seed, self.number = scramble(seed + 1), TRUE + 1

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.term_count):
            free(self.terms[i].marks)
        free(self.terms)
        free(self.operands)
        free(self.moves)
        free(self.frames)
        free(self.live)

    def add(self, kind, operands, Target guide=None, bint is_exact=False):
        """A new term's number. Its operands are terms, or else one gate."""
        cdef int code = KINDS.index(kind)
        cdef size_t first = self.operand_count, count = len(operands), i
        limit = self.circuit.gate_count if code == GATE else self.term_count
        if code != AND and count != 1 + (code == UNTIL) or max(operands, default=-1) >= limit:
            raise ValueError(f"these are not the operands of {kind!r}")
        if guide is not None and guide.stepper is not self.stepper:
            raise ValueError("the guide is of another stepper")
        make_room(self.meter, &self.terms, &self.term_capacity, self.term_count + 1, sizeof(Term))
        make_room(self.meter, &self.operands, &self.operand_capacity, first + count, 4)
        for i, operand in enumerate(operands):
            self.operands[first + i] = operand
        self.guides.append(guide)
        cdef Term* term = self.terms + self.term_count
        term[0] = Term(code, first, count, NULL, 0, 0, 0, NULL, False)
        if code == GATE:
            term.first = operands[0]
        else:
            term.depth = max([self.terms[i].depth for i in operands], default=0)
            term.depth += (code >= NEXT) + (code > NEXT)
        if guide is not None:
            term.guide, term.is_exact = <void*>guide, is_exact
        self.operand_count += count
        self.term_count += 1
        return self.term_count - 1

    def decide(self, size_t term, size_t state, int64_t work):
        """The term's value in a stored state, or None if about this much work did not tell."""
        cdef int value
        self.begin(term, state)
        with nogil:
            value = judge(self, <uint32_t>term, <uint32_t>state, self.meter.work + work)
        return None if value == UNKNOWN else value == TRUE

    def witness(self, size_t term, size_t state):
        """For a temporal term that is proved in the state.

        Gives pairs of an event and a choice, the last state, and where a loop starts, or None.
        """
        cdef Step step
        cdef uint32_t mark
        self.begin(term, state)
        moves, visited = [], {}
        while state not in visited:
            visited[state] = len(moves)
            mark = mark_at(self, <uint32_t>term, <uint32_t>state)[0]
            if not mark & PROVED:
                raise ValueError("the term is not proved")
            if mark & NONE == NONE:
                return moves, state, None
            step.source, step.target = <uint32_t>state, mark & NONE
            self.store.find_step(&step)
            moves.append((step.event, step.choice))
            state = step.target
            if self.terms[term].kind == NEXT:
                return moves, state, None
            settle(self.stepper)
        return moves, state, visited[state]

    cdef int begin(self, size_t term, size_t state) except -1:
        if term >= self.term_count or state >= self.store.count:
            raise IndexError("no such term or state")
        self.circuit.hand_to(self.store)
        self.at = NONE
        self.move_count = self.frame_count = self.live_count = 0
        return 0


cdef int judge(Prover prover, uint32_t term, uint32_t state, int64_t end) except -1 nogil:
    """`end` is the Meter's reading at which to give up."""
    cdef const Term* of = prover.terms + term
    cdef int value, result = TRUE
    cdef uint32_t i, mark
    cdef int64_t share
    if of.kind == GATE:
        move_to(prover, state)
        return TRUE if prover.circuit.holds(of.first) else FALSE
    if of.kind == NOT:
        value = judge(prover, prover.operands[of.first], state, end)
        return UNKNOWN if value == UNKNOWN else TRUE + FALSE - value
    if of.kind == AND:
        for i in range(of.count):
            share = (end - prover.meter.work) // (of.count - i)
            value = judge(prover, prover.operands[of.first + i], state, prover.meter.work + share)
            if value == FALSE:
                return FALSE
            result = min(result, value)
        return result
    mark = mark_at(prover, term, state)[0]
    if mark == FALSE or mark & PROVED:
        return FALSE if mark == FALSE else TRUE

    cdef size_t moves = prover.move_count, frames = prover.frame_count, live = prover.live_count
    cdef Habit habit = new_habit(prover, term, end)
    if of.kind == NEXT:
        result = search_next(prover, &habit, state)
    elif of.kind == UNTIL:
        result = search_until(prover, &habit, state)
    else:
        result = search_globally(prover, &habit, state)
    prover.move_count, prover.frame_count, prover.live_count = moves, frames, live
    return result


cdef inline int operand(Prover prover, Habit* habit, int which, uint32_t state) except -1 nogil:
    cdef uint32_t term = prover.operands[prover.terms[habit.term].first + which]
    return judge(prover, term, state, min(habit.end, prover.meter.work + habit.share))


cdef int search_next(Prover prover, Habit* habit, uint32_t start) except -1 nogil:
    cdef int value, result = FALSE
    cdef uint32_t state
    open_frame(prover, habit, start)
    while prover.meter.work < habit.end:
        state = <uint32_t>next_state(prover, habit)
        if state == NONE:
            mark_at(prover, habit.term, start)[0] = result
            return result
        value = operand(prover, habit, 0, state)
        if value == TRUE:
            mark_at(prover, habit.term, start)[0] = PROVED | state
            return TRUE
        result = min(result, value)
    return UNKNOWN


cdef int search_until(Prover prover, Habit* habit, uint32_t state) except -1 nogil:
    """Tarjan's algorithm: a finished component has no way to the goal, and a live one has."""
    cdef size_t bottom = prover.frame_count, first_live = prover.live_count, i
    cdef uint32_t base = prover.number, start = state, mark
    cdef bint is_certain = True
    cdef int goal, hold
    cdef Frame left
    while True:
        if state == NONE:
            prover.frame_count -= 1
            left = prover.frames[prover.frame_count]
            state, mark = left.state, left.low
            if left.low == mark_at(prover, habit.term, state)[0]:
                for i in range(left.place, prover.live_count):
                    mark_at(prover, habit.term, prover.live[i].state)[0] = FALSE
                prover.live_count, mark = left.place, FALSE
        else:
            mark = mark_at(prover, habit.term, state)[0]
            if mark != FALSE and mark < base:
                goal = operand(prover, habit, 1, state)
                hold = FALSE if goal == TRUE else operand(prover, habit, 0, state)
                if goal == TRUE:
                    mark = PROVED | NONE
                else:
                    mark = FALSE if goal == hold == FALSE else <uint32_t>new_number(prover)
                mark_at(prover, habit.term, state)[0] = mark
                if hold == TRUE:
                    open_frame(prover, habit, state)
                    prover.frames[prover.frame_count - 1].low = mark
                if goal == UNKNOWN or hold == UNKNOWN:
                    mark, is_certain = 0, False
            if mark & PROVED:
                for i in range(first_live, prover.live_count if is_certain else first_live):
                    mark_at(prover, habit.term, prover.live[i].state)[0] = (
                        PROVED | prover.live[i].toward
                    )
                return prove_frames(prover, habit.term, bottom, state)
        if prover.frame_count == bottom or prover.meter.work >= habit.end:
            return FALSE if mark_at(prover, habit.term, start)[0] == FALSE else UNKNOWN
        if mark != FALSE and mark < prover.frames[prover.frame_count - 1].low:
            prover.frames[prover.frame_count - 1].low = mark
            prover.live[prover.frames[prover.frame_count - 1].place].toward = state
        state = <uint32_t>next_state(prover, habit)


cdef int search_globally(Prover prover, Habit* habit, uint32_t state) except -1 nogil:
    """Any edge back to the stack closes a witness."""
    cdef size_t bottom = prover.frame_count
    cdef uint32_t stacked = <uint32_t>new_number(prover), unsure = <uint32_t>new_number(prover)
    cdef uint32_t start = state, mark
    cdef int hold
    while True:
        if state == NONE:
            prover.frame_count -= 1
            prover.live_count -= 1
            mark = FALSE if prover.frames[prover.frame_count].low else unsure
            mark_at(prover, habit.term, prover.frames[prover.frame_count].state)[0] = mark
        else:
            mark = mark_at(prover, habit.term, state)[0]
            if mark == stacked or mark & PROVED:
                return prove_frames(prover, habit.term, bottom, state)
            if mark != FALSE and mark != unsure:
                hold = operand(prover, habit, 0, state)
                mark = stacked if hold == TRUE else FALSE if hold == FALSE else unsure
                mark_at(prover, habit.term, state)[0] = mark
                if hold == TRUE:
                    open_frame(prover, habit, state)
                    if prover.stepper.enabled_count == 0:
                        return prove_frames(prover, habit.term, bottom, NONE)
        if prover.frame_count == bottom or prover.meter.work >= habit.end:
            return FALSE if mark_at(prover, habit.term, start)[0] == FALSE else UNKNOWN
        if mark == unsure:
            prover.frames[prover.frame_count - 1].low = 0
        state = <uint32_t>next_state(prover, habit)


cdef int prove_frames(Prover prover, uint32_t term, size_t bottom, uint32_t last) except -1 nogil:
    cdef size_t i
    for i in range(prover.frame_count, bottom, -1):
        mark_at(prover, term, prover.frames[i - 1].state)[0] = PROVED | last
        last = prover.frames[i - 1].state
    return TRUE


cdef inline uint32_t* mark_at(Prover prover, uint32_t term, uint32_t state) except NULL nogil:
    cdef Term* of = prover.terms + term
    if state >= of.marked:
        make_room(prover.meter, &of.marks, &of.capacity, <size_t>state + 1024, sizeof(uint32_t))
        memset(of.marks + of.marked, 0, (state + 1024 - of.marked) * sizeof(uint32_t))
        of.marked = <size_t>state + 1024
    return of.marks + state


cdef inline int64_t new_number(Prover prover) except -1 nogil:
    if prover.number == NONE:
        refuse_more()
    prover.number += 1
    return prover.number - 1


cdef int refuse_more() except -1 with gil:
    raise OutOfMemoryError("a search on the fly visits at most 2^31 states")


cdef inline int move_to(Prover prover, uint32_t state) except -1 nogil:
    if prover.at != state:
        prover.store.visit(state)
        prover.circuit.stamp += 1
        prover.at = state
    return 0
