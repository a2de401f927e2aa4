# The canonical form of a marking under permutations of colours, and the order of its stabiliser:
# individualisation and refinement (McKay, "Practical graph isomorphism", 1981), with sparse
# automorphisms guessed early (Darga, Sakallah and Markov, "Faster symmetry discovery", 2008).
#
# The colours that move are numbered class by class. An ordered partition of them whose cells are
# single colours is a permutation of the group. Hashes only decide which permutations are tried, in
# the same way for all markings of an orbit, so a collision costs time and changes no result.

cdef struct Index:  # one position in the colour of a place
    uint32_t colour
    uint32_t stride


cdef struct Place:  # its image is at table[base + the sum of stride * image of colour]
    int64_t base
    uint32_t first  # of its indexes; the next place's `first` ends them


cdef struct Partition:  # one node of the search; all arrays lie in the block of `rank`
    uint32_t* rank       # by colour: the position at which its cell starts
    uint32_t* order      # by position: the colour
    uint32_t* size       # by the position at which a cell starts
    uint32_t* factors    # by position; their product is the order of the stabiliser
    uint32_t* orbits     # a union-find of colours, under the automorphisms found at or below it
    uint32_t* eldest     # `rank` and `order` of the first child, once refined
    uint32_t* best       # `rank` of the least leaf so far, and its `factors`


cdef inline uint32_t leader(uint32_t* orbits, uint32_t colour) noexcept nogil:
    while orbits[colour] != colour:
        orbits[colour] = orbits[orbits[colour]]
        colour = orbits[colour]
    return colour


cdef inline void unite(uint32_t* orbits, uint32_t left, uint32_t right) noexcept nogil:
    if left != right:
        left, right = leader(orbits, left), leader(orbits, right)
        orbits[max(left, right)] = min(left, right)


@cython.final
cdef class Canonicaliser:
    cdef Meter meter
    cdef size_t colour_count
    cdef bint is_relational    # whether some place has two indexes
    cdef bint* is_cyclic       # by colour, or position
    cdef Place* places
    cdef Index* indexes
    cdef uint32_t* table
    cdef Partition start       # a cell for each class
    cdef Partition* nodes      # by depth; each is allocated when it is first needed
    cdef uint64_t* signatures  # by colour
    cdef uint32_t* trial       # the identity, except while a permutation is tried
    cdef uint32_t* twin        # by colour: the one before it among the root's twins, or itself

    # The marking, as its exclusive or with the initial one, which every permutation fixes.
    cdef int64_t* marking      # by place
    cdef uint32_t* support     # the places where that is not 0
    cdef size_t support_count
    cdef int64_t* images[2]    # by place; all 0 between uses
    cdef uint32_t* moved[2]    # the images of `support`

    def __cinit__(self, classes, places, table, Meter meter not None):
        cdef size_t count = sum([size for size, _ in classes]), at = 0, i
        cdef size_t place_count = len(places)
        self.meter, self.colour_count = meter, count
        self.nodes = <Partition*>meter.zeroed(count + 1, sizeof(Partition))
        self.is_cyclic = <bint*>meter.zeroed(count, sizeof(bint))
        self.signatures = <uint64_t*>meter.zeroed(count, sizeof(uint64_t))
        self.trial = <uint32_t*>meter.zeroed(count, sizeof(uint32_t))
        self.twin = <uint32_t*>meter.zeroed(count, sizeof(uint32_t))
        self.marking = <int64_t*>meter.zeroed(place_count, sizeof(int64_t))
        self.support = <uint32_t*>meter.zeroed(place_count, sizeof(uint32_t))
        for i in range(2):
            self.images[i] = <int64_t*>meter.zeroed(place_count, sizeof(int64_t))
            self.moved[i] = <uint32_t*>meter.zeroed(place_count, sizeof(uint32_t))
        self.allocate(&self.start)
        self.allocate(self.nodes)
        for size, is_cyclic in classes:
            if size < 1:
                raise ValueError("a class has no colours")
            self.start.size[at] = size
            for i in range(at, at + self.start.size[at]):
                self.start.rank[i], self.start.factors[i], self.is_cyclic[i] = at, 1, is_cyclic
                self.start.order[i] = self.trial[i] = i
            at += size
        self.read_places(places, table)

    def __dealloc__(self):
        cdef size_t i
        for i in range(self.colour_count + 1 if self.nodes else 0):
            free(self.nodes[i].rank)
        for i in range(2):
            free(self.images[i])
            free(self.moved[i])
        free(self.start.rank)
        free(self.nodes)
        free(self.is_cyclic)
        free(self.signatures)
        free(self.trial)
        free(self.twin)
        free(self.marking)
        free(self.support)
        free(self.places)
        free(self.indexes)
        free(self.table)

    cdef int read_places(self, places, table) except -1:
        cdef size_t count = len(places), total = sum([len(each) for _, each in places]), at = 0, i
        cdef uint32_t colour, stride, first
        self.places = <Place*>self.meter.zeroed(count + 1, sizeof(Place))
        self.indexes = <Index*>self.meter.zeroed(total, sizeof(Index))
        self.table = <uint32_t*>self.meter.zeroed(len(table), sizeof(uint32_t))
        for i in range(len(table)):
            self.table[i] = table[i]
            if self.table[i] >= count:
                raise IndexError(f"there is no place {table[i]}")
        for i in range(count):
            base, indexes = places[i]
            last = base
            self.places[i].base = base
            self.is_relational |= len(indexes) > 1
            for colour, stride in indexes:
                if colour >= self.colour_count:
                    raise IndexError(f"there is no colour {colour}")
                first = self.start.rank[colour]
                self.places[i].base -= <int64_t>stride * first
                last += <int64_t>stride * (self.start.size[first] - 1)
                self.indexes[at] = Index(colour, stride)
                at += 1
            if not 0 <= base <= last < len(table):
                raise IndexError(f"the images of place {i} are not in the table")
            self.places[i + 1].first = at
        return 0

    cdef int allocate(self, Partition* node) except -1 nogil:
        cdef size_t count = self.colour_count
        node.rank = <uint32_t*>self.meter.zeroed(9 * count, sizeof(uint32_t))
        node.order, node.size = node.rank + count, node.rank + 2 * count
        node.factors, node.orbits = node.rank + 3 * count, node.rank + 4 * count
        node.eldest, node.best = node.rank + 5 * count, node.rank + 7 * count
        return 0

    cdef Partition* canonicalise(self) except NULL nogil:
        """`rank` is then the permutation that takes the marking to its representative."""
        memcpy(self.nodes.rank, self.start.rank, 4 * self.colour_count * sizeof(uint32_t))
        memcpy(self.twin, self.trial, self.colour_count * sizeof(uint32_t))
        self.search(self.nodes, self.prepare(self.nodes), False)
        return self.nodes

    cdef inline uint32_t image(self, uint32_t place, const uint32_t* permutation) noexcept nogil:
        cdef int64_t at = self.places[place].base
        cdef size_t i
        for i in range(self.places[place].first, self.places[place + 1].first):
            at += <int64_t>self.indexes[i].stride * permutation[self.indexes[i].colour]
        return self.table[at]

    cdef Py_ssize_t prepare(self, Partition* node) except -1 nogil:
        """All that needs no search. Gives the cell to branch on, or `colour_count` at a leaf."""
        memcpy(node.orbits, self.trial, self.colour_count * sizeof(uint32_t))
        self.refine(node)
        return self.split_twins(node)

    cdef int search(self, Partition* node, size_t cell, bint is_probe) except -1 nogil:
        """Leaves in a prepared node's `rank` its least leaf, or for a probe its first."""
        cdef Partition* child = node + 1
        cdef size_t count = self.colour_count, row = count * sizeof(uint32_t)
        cdef size_t first = 0, best = 0, choices, below, i
        if cell == count:
            return 0
        choices = self.find_choices(node, cell, &first)
        if child.rank == NULL:
            self.allocate(child)
        for i in range(first, first + (1 if is_probe else choices)):
            if self.is_in_earlier_orbit(node, first, i):
                continue
            below = self.individualise(node, cell, i)
            if i == first:
                memcpy(node.eldest, child.rank, 2 * row)
                self.search(child, below, is_probe)
            elif self.is_like_eldest(node) or not self.beats_best(node, cell, i, below):
                self.merge_orbits(node)
                continue
            self.merge_orbits(node)
            memcpy(node.best, child.rank, row)
            memcpy(node.best + count, child.factors, row)
            best = i
        memcpy(node.rank, node.best, row)
        memcpy(node.factors, node.best + count, row)
        node.factors[cell] = 0  # to be the size of the best child's orbit
        for i in range(first, first + choices):
            node.factors[cell] += self.share_orbit(node, i, best)
        return 0

    cdef inline bint share_orbit(self, Partition* node, size_t left, size_t right) noexcept nogil:
        return leader(node.orbits, node.order[left]) == leader(node.orbits, node.order[right])

    cdef bint is_in_earlier_orbit(self, Partition* node, size_t first, size_t at) noexcept nogil:
        cdef size_t i
        for i in range(first, at):
            if self.share_orbit(node, i, at):
                return True
        return False

    cdef void merge_orbits(self, Partition* node) noexcept nogil:
        """The child's automorphisms are also the node's."""
        cdef uint32_t colour
        for colour in range(self.colour_count):
            unite(node.orbits, colour, node[1].orbits[colour])

    cdef bint is_like_eldest(self, Partition* node) noexcept nogil:
        """Guesses an automorphism from the first child to this one, which moves few colours."""
        cdef const Partition* child = node + 1
        cdef const uint32_t* rank = node.eldest
        cdef const uint32_t* order = node.eldest + self.colour_count
        cdef size_t target = 0, i
        cdef bint fixes
        for i in range(self.colour_count):
            if rank[order[i]] != child.rank[child.order[i]]:
                return False
        for i in range(self.colour_count):
            if rank[order[i]] != child.rank[order[i]]:
                while rank[child.order[target]] == child.rank[child.order[target]]:
                    target += 1
                self.trial[order[i]] = child.order[target]
                target += 1
        fixes = self.trial_fixes()
        for i in range(self.colour_count):
            if fixes:
                unite(node.orbits, i, self.trial[i])
            self.trial[i] = i
        return fixes

    cdef int beats_best(
        self, Partition* node, size_t cell, size_t choice, size_t below
    ) except -1 nogil:
        """Searches the prepared child, unless its first leaf shows that it equals the best."""
        cdef Partition* child = node + 1
        cdef size_t i
        cdef int comparison
        self.search(child, below, True)
        comparison = self.compare(child.rank, node.best)
        if comparison and below < self.colour_count:
            self.search(child, self.individualise(node, cell, choice), False)
            comparison = self.compare(child.rank, node.best)
        if comparison == 0:  # the two leaves differ by an automorphism
            for i in range(self.colour_count):
                child.order[child.rank[i]] = i
            for i in range(self.colour_count):
                unite(node.orbits, i, child.order[node.best[i]])
        return comparison < 0

    cdef size_t find_choices(self, Partition* node, size_t cell, size_t* first) noexcept nogil:
        """The shortest run of equal signatures in a refined cell. Only a cycle has several."""
        cdef size_t stop = cell + node.size[cell], shortest = stop + 1, start = cell, i
        for i in range(cell + 1, stop + 1):
            if i == stop or self.signatures[node.order[i]] != self.signatures[node.order[start]]:
                if i - start < shortest:
                    first[0], shortest = start, i - start
                start = i
        return shortest

    cdef Py_ssize_t individualise(
        self, Partition* node, size_t cell, size_t choice
    ) except -1 nogil:
        """Makes and prepares the child with that colour first. In a cycle, this fixes all."""
        cdef Partition* child = node + 1
        cdef size_t size = node.size[cell], i
        cdef uint32_t chosen = node.order[choice], colour
        memcpy(child.rank, node.rank, 4 * self.colour_count * sizeof(uint32_t))
        if self.is_cyclic[cell]:
            for i in range(cell, cell + size):
                colour = cell + (chosen + i - 2 * cell) % size
                child.order[i], child.rank[colour], child.size[i] = colour, i, 1
        else:
            child.order[choice] = child.order[cell]
            child.order[cell], child.size[cell], child.size[cell + 1] = chosen, 1, size - 1
            for i in range(cell + 1, cell + size):
                child.rank[child.order[i]] = cell + 1
        return self.prepare(child)

    cdef int refine(self, Partition* node) except -1 nogil:
        """Split the cells by their colours' signatures, until that tells nothing new."""
        cdef size_t cell, size, parts
        cdef bint has_split = True, is_discrete = False
        while has_split and not is_discrete:
            self.sign(node.rank)
            cell, has_split, is_discrete = 0, False, True
            while cell < self.colour_count:
                size = node.size[cell]
                if size > 1:
                    self.sort(node.order + cell, size)
                    parts = 1 if self.is_cyclic[cell] else self.split(node, cell)
                    has_split |= parts > 1 and self.is_relational
                    is_discrete &= parts == size
                cell += size
            spend(self.meter, 2 * (self.support_count + self.colour_count))
        return 0

    cdef void sign(self, const uint32_t* rank) noexcept nogil:
        """For each colour, a hash of its places, their tokens and the cells of their colours."""
        cdef size_t i, j, first, stop
        cdef uint32_t place
        cdef uint64_t digest
        memset(self.signatures, 0, self.colour_count * sizeof(uint64_t))
        for i in range(self.support_count):
            place = self.support[i]
            first, stop = self.places[place].first, self.places[place + 1].first
            digest = mix(mix(1, self.places[place].base), self.marking[place])
            for j in range(first, stop):
                digest = mix(digest, rank[self.indexes[j].colour])
            for j in range(first, stop):
                digest = mix(digest, 1)
                self.signatures[self.indexes[j].colour] += digest

    cdef void sort(self, uint32_t* colours, size_t count) noexcept nogil:
        """By insertion: the successor of a representative is nearly in order."""
        cdef size_t i, at
        cdef uint32_t colour
        for i in range(1, count):
            colour, at = colours[i], i
            while at and self.signatures[colours[at - 1]] > self.signatures[colour]:
                colours[at] = colours[at - 1]
                at -= 1
            colours[at] = colour
            self.meter.work += i - at

    cdef size_t split(self, Partition* node, size_t cell) noexcept nogil:
        """Cut a sorted cell where the signature changes. Gives the number of parts."""
        cdef size_t stop = cell + node.size[cell], parts = 1, i
        for i in range(cell + 1, stop):
            if self.signatures[node.order[i]] != self.signatures[node.order[i - 1]]:
                node.size[cell], cell = i - cell, i
                parts += 1
            node.rank[node.order[i]] = cell
        node.size[cell] = stop - cell
        return parts

    cdef size_t split_twins(self, Partition* node) noexcept nogil:
        """Split each cell in which the order does not matter. Gives the best other cell."""
        cdef size_t cell = 0, best = self.colour_count, size, i
        while cell < self.colour_count:
            size = node.size[cell]
            if size > 1 and not self.is_cyclic[cell] and self.are_twins(node.order + cell, size):
                for i in range(cell, cell + size):
                    node.rank[node.order[i]], node.size[i], node.factors[i] = i, 1, i - cell + 1
                for i in range(cell + 1, cell + size):
                    if node == self.nodes:
                        self.twin[node.order[i]] = node.order[i - 1]
                    else:
                        unite(node.orbits, node.order[i], node.order[cell])
            elif size > 1 and (best == self.colour_count or self.goes_before(node, cell, best)):
                best = cell
            cell += size
        return best

    cdef inline bint goes_before(self, Partition* node, size_t cell, size_t other) noexcept nogil:
        """A cycle goes first: until it is fixed, its colours tell no others apart."""
        if self.is_cyclic[cell] != self.is_cyclic[other]:
            return self.is_cyclic[cell]
        return node.size[cell] < node.size[other]

    cdef bint are_twins(self, const uint32_t* colours, size_t count) noexcept nogil:
        """Whether all their permutations fix the marking. A swap and a cycle generate those."""
        return self.cycle_fixes(colours, 2) and (count == 2 or self.cycle_fixes(colours, count))

    cdef bint cycle_fixes(self, const uint32_t* colours, size_t count) noexcept nogil:
        cdef size_t i
        cdef bint fixes
        for i in range(count):
            self.trial[colours[i]] = colours[i + 1 if i + 1 < count else 0]
        fixes = self.trial_fixes()
        for i in range(count):
            self.trial[colours[i]] = colours[i]
        return fixes

    cdef bint trial_fixes(self) noexcept nogil:
        cdef size_t i
        cdef uint32_t place
        self.meter.work += self.support_count
        for i in range(self.support_count):
            place = self.support[i]
            if self.marking[self.image(place, self.trial)] != self.marking[place]:
                return False
        return True

    cdef void permute(self, const uint32_t* permutation, size_t side) noexcept nogil:
        """Write the marking's image to that side of `images` and `moved`."""
        cdef size_t i
        for i in range(self.support_count):
            self.moved[side][i] = self.image(self.support[i], permutation)
            self.images[side][self.moved[side][i]] = self.marking[self.support[i]]
        self.meter.work += self.support_count

    cdef void erase(self, size_t side) noexcept nogil:
        cdef size_t i
        for i in range(self.support_count):
            self.images[side][self.moved[side][i]] = 0

    cdef int compare(self, const uint32_t* left, const uint32_t* right) noexcept nogil:
        """The lexicographic order of the marking's images under two permutations."""
        cdef uint32_t least = UINT32_MAX, place
        cdef size_t side, i
        cdef int comparison = 0
        self.permute(left, 0)
        self.permute(right, 1)
        for side in range(2):
            for i in range(self.support_count):
                place = self.moved[side][i]
                if place < least and self.images[0][place] != self.images[1][place]:
                    least = place
                    comparison = -1 if self.images[0][place] < self.images[1][place] else 1
        self.erase(0)
        self.erase(1)
        return comparison
