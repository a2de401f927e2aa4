"""Breadth-first search of one marking in each orbit of a net's symmetries.

The orbits are tallied by the order of their stabilisers, from which their sizes follow
(Huber, Jensen, Jepsen and Jensen, "Reachability trees for high-level Petri nets", 1986).
"""

from libc.stdint cimport INT64_MAX, UINT32_MAX, int64_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset

cimport cython

from satura.kernel.core.interner cimport Interner, free_interner, intern_tuple, tuple_at
from satura.kernel.core.intrinsics cimport lowest_bit
from satura.kernel.core.meter cimport Meter, make_room, mix, spend
from satura.kernel.explicit.stepper cimport Stepper, settle
from satura.kernel.explicit.store cimport StateStore, Step, clear_steps
from satura.kernel.expr.evaluator cimport Change

from satura.runtime.errors import LimitError

include "canonical.pxi"

cdef enum:
    LARGEST_TOTAL_BITS = 62

cdef uint32_t ALONE = UINT32_MAX


cdef struct SharedPlace:
    uint32_t place
    int64_t shares


cdef struct Tally:
    uint64_t orbits
    uint64_t edges  # of their representatives


@cython.final
cdef class OrbitSearch:
    """The symmetries are as in `structure.symmetry`. It cannot go on after an error.

    A marking's weight is the number of ways to deal each place's tokens out among its `shares`,
    which the symmetries must keep.
    """

    cdef Meter meter
    cdef Stepper stepper
    cdef Canonicaliser forms
    cdef readonly StateStore store      # the representatives
    cdef readonly size_t expanded       # how many of them
    cdef readonly bint has_deadlock
    cdef readonly int64_t largest_gain  # of tokens in all, over the initial marking
    cdef int64_t value_limit            # below it, no sum of tokens overflows

    cdef SharedPlace* shared   # those with more than one share
    cdef size_t shared_count

    cdef Interner stabilisers  # each as a weight, then the exponents of 1, 2 and so on in its order
    cdef int64_t* exponents
    cdef Tally* tallies        # by stabiliser
    cdef size_t tally_capacity

    # Of the representative that is being expanded.
    cdef uint32_t* support
    cdef size_t support_count
    cdef uint32_t* twin
    cdef uint32_t* leaders     # by colour: the least in its orbit; ALONE for a twin or a fixed one
    cdef uint64_t* touched     # by colour: the number of the last step that changed it
    cdef uint64_t step_number
    cdef Change* changes

    def __cinit__(self, Stepper stepper not None, classes, places, table, dict shares=None):
        cdef Meter meter = stepper.meter
        if not stepper.is_net or len(places) != stepper.variable_count:
            raise ValueError("the symmetries are not of this net")
        self.meter, self.stepper = meter, stepper
        self.forms = Canonicaliser(classes, places, table, meter)
        self.store = StateStore(stepper)
        self.value_limit = (<int64_t>1 << LARGEST_TOTAL_BITS) // (len(places) + 1)
        self.stabilisers.width = 1 + max([size for size, _ in classes], default=1)
        self.exponents = <int64_t*>meter.zeroed(self.stabilisers.width, sizeof(int64_t))
        self.support = <uint32_t*>meter.zeroed(len(places), sizeof(uint32_t))
        self.changes = <Change*>meter.zeroed(len(places), sizeof(Change))
        self.twin = <uint32_t*>meter.zeroed(self.forms.colour_count, sizeof(uint32_t))
        self.leaders = <uint32_t*>meter.zeroed(self.forms.colour_count, sizeof(uint32_t))
        self.touched = <uint64_t*>meter.zeroed(self.forms.colour_count, sizeof(uint64_t))
        self.shared = <SharedPlace*>meter.zeroed(len(shares or ()), sizeof(SharedPlace))
        for place, count in (shares or {}).items():
            if not 0 <= place < len(places) or count < 1:
                raise ValueError("the shares are not of this net")
            self.shared[self.shared_count] = SharedPlace(place, count)
            self.shared_count += 1

    def __dealloc__(self):
        free(self.shared)
        free_interner(&self.stabilisers)
        free(self.exponents)
        free(self.tallies)
        free(self.support)
        free(self.changes)
        free(self.twin)
        free(self.leaders)
        free(self.touched)

    def advance(self, int64_t work):
        """Go on for about that much work. True once every orbit is expanded."""
        cdef int64_t end = self.meter.work + work
        with nogil:
            while self.expanded < self.store.count and self.meter.work < end:
                self.expand()
                self.expanded += 1
                settle(self.stepper)
        return self.expanded == self.store.count

    def tally(self):
        """By the order of a stabiliser: its expanded representatives' weight, and their edges."""
        cdef size_t number, factor
        cdef const int64_t* exponents
        for number in range(self.stabilisers.count):
            order, exponents = 1, tuple_at(&self.stabilisers, number)
            for factor in range(2, self.stabilisers.width):
                if exponents[factor]:
                    order *= pow(<object>factor, <object>exponents[factor])
            weight = <object>exponents[0] * <object>self.tallies[number].orbits
            yield order, weight, self.tallies[number].edges

    cdef int expand(self) except -1 nogil:
        cdef size_t i, count
        clear_steps(self.store)
        self.store.visit(self.expanded)
        self.read_marking()
        self.record(self.forms.canonicalise().factors)
        self.keep_automorphisms()
        for i in range(self.stepper.enabled_count):
            self.stepper.expand(self.stepper.enabled[i])
            count = self.stepper.evaluator.change_count
            if count and self.takes_first_colours(self.stepper.evaluator.changes, count):
                self.add_successor(self.stepper.evaluator.changes, count)
        for i in range(self.support_count):
            self.forms.marking[self.support[i]] = 0
        return self.store.resolve()

    cdef inline int64_t difference(self, uint32_t place, int64_t tokens) noexcept nogil:
        return tokens ^ self.stepper.initial[place]

    cdef int read_marking(self) except -1 nogil:
        """From the set bits of the visited row, so that untouched places cost nothing."""
        cdef size_t count = 0, i
        cdef uint32_t word, place
        cdef int64_t gain = 0
        if self.store.largest_value > self.value_limit:
            with gil:
                raise LimitError("a marking has too many tokens to add up")
        for i in range(self.store.width):
            word = self.store.current[i]
            while word:
                place = self.store.columns[32 * i + lowest_bit(word)].variable
                word &= word - 1
                if self.forms.marking[place] == 0:
                    self.forms.marking[place] = self.difference(place, self.stepper.values[place])
                    gain += self.stepper.values[place] - self.stepper.initial[place]
                    self.support[count] = self.forms.support[count] = place
                    count += 1
        self.support_count = self.forms.support_count = count
        self.largest_gain = max(self.largest_gain, gain)
        return 0

    cdef int record(self, const uint32_t* factors) except -1 nogil:
        cdef size_t known = self.stabilisers.count, number, i
        memset(self.exponents, 0, self.stabilisers.width * sizeof(int64_t))
        for i in range(self.forms.colour_count):
            self.exponents[factors[i]] += 1
        self.exponents[0] = self.weight()
        make_room(self.meter, &self.tallies, &self.tally_capacity, known + 1, sizeof(Tally))
        self.tallies[known] = Tally(0, 0)
        number = intern_tuple(self.meter, &self.stabilisers, self.exponents)
        self.tallies[number].orbits += 1
        self.tallies[number].edges += self.stepper.enabled_count
        self.has_deadlock |= self.stepper.enabled_count == 0
        return 0

    cdef int64_t weight(self) except -1 nogil:
        cdef int64_t weight = 1, tokens, bars, step, factor
        cdef size_t i
        spend(self.meter, self.shared_count)
        for i in range(self.shared_count):
            tokens, bars = self.stepper.values[self.shared[i].place], self.shared[i].shares - 1
            for step in range(1, min(tokens, bars) + 1):  # a binomial coefficient
                factor = max(tokens, bars) + step
                if weight > INT64_MAX // factor:
                    with gil:
                        raise LimitError("a marking stands for too many to add up")
                weight = weight * factor // step
        return weight

    cdef void keep_automorphisms(self) noexcept nogil:
        cdef uint32_t colour, first
        for colour in range(self.forms.colour_count):
            self.twin[colour], self.leaders[colour] = self.forms.twin[colour], ALONE
            first = leader(self.forms.nodes.orbits, colour)
            if first < colour:
                self.leaders[colour] = self.leaders[first] = first

    cdef bint takes_first_colours(self, const Change* changes, size_t count) noexcept nogil:
        """If not, an automorphism of the marking maps the step to one that does."""
        cdef const Place* place
        cdef size_t i, j
        cdef uint32_t colour, least = ALONE
        self.step_number += 1
        for i in range(count):
            place = self.forms.places + changes[i].variable
            for j in range(place.first, place[1].first):
                self.touched[self.forms.indexes[j].colour] = self.step_number
        for i in range(count):
            place = self.forms.places + changes[i].variable
            for j in range(place.first, place[1].first):
                colour = self.forms.indexes[j].colour
                least = min(least, self.leaders[colour])
                if self.touched[self.twin[colour]] != self.step_number:
                    return False
        return least == ALONE or self.touched[least] == self.step_number

    cdef int add_successor(self, const Change* changes, size_t count) except -1 nogil:
        cdef int64_t* marking = self.forms.marking
        cdef size_t size = 0, i
        cdef uint32_t place
        for i in range(count):
            place = changes[i].variable
            if marking[place] == 0:
                self.forms.support[size] = place
                size += 1
            marking[place] = self.difference(place, changes[i].value)
        for i in range(self.support_count):
            if marking[self.support[i]]:
                self.forms.support[size] = self.support[i]
                size += 1
        self.forms.support_count = size
        self.forms.permute(self.forms.canonicalise().rank, 0)
        for i in range(count):
            place = changes[i].variable
            marking[place] = self.difference(place, self.stepper.values[place])
        count = self.list_changes()
        self.forms.erase(0)
        return self.store.add_step(Step(self.expanded, 0, 0, 0), self.changes, count)

    cdef size_t list_changes(self) noexcept nogil:
        """Those from the visited marking to the image that was last written."""
        cdef const int64_t* image = self.forms.images[0]
        cdef size_t count = 0, i
        cdef uint32_t place
        for i in range(self.support_count):
            place = self.support[i]
            if image[place] == 0:
                self.changes[count] = Change(self.stepper.initial[place], place)
                count += 1
        for i in range(self.forms.support_count):
            place = self.forms.moved[0][i]
            if image[place] != self.forms.marking[place]:
                self.changes[count] = Change(image[place] ^ self.stepper.initial[place], place)
                count += 1
        return count
