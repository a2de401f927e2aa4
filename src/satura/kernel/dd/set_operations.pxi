# Union, intersection and difference. Part of forest.pyx, so that `make_node` is a direct call.

cdef enum:
    SET_CACHE_TURNOVER = 4
    PREFETCHED_EDGES = 11


cdef inline node_t close_node(
    Forest forest, size_t first, node_t a, node_t b, uint32_t operation, node_t known
) except FAILED nogil:
    """Make and remember the result. Often it is `known` to be an operand, with no lookup."""
    cdef Cache* cache = &forest.set_cache
    cdef node_t result = known or forest.make_node(header(forest, a).level, first)
    forest.pending_count = first
    remember(cache, a, b, operation, result)
    # A lost entry costs little here, so this cache grows only when it turns over many times.
    if cache.stores > cache.buckets * WAYS * SET_CACHE_TURNOVER:
        if cache.buckets < forest.slot_count and forest.meter.has_room(cache.buckets * 512):
            resize_cache(forest.meter, cache, 2 * cache.buckets)
        cache.stores = 0
    return result


cdef inline void prefetch_unions(
    Forest forest, size_t i, size_t a_end, size_t j, size_t b_end
) noexcept nogil:
    """A union mostly waits for memory, so those of the children wait together."""
    cdef Edge left, right
    cdef node_t a, b
    while i < a_end and j < b_end:
        left, right = forest.cells[i], forest.cells[j]
        if left.local == right.local and left.child != right.child:
            a, b = min(left.child, right.child), max(left.child, right.child)
            prefetch(bucket_of(&forest.set_cache, a, b, UNION))
            prefetch(header(forest, a))
            prefetch(header(forest, b))
        i += left.local <= right.local
        j += right.local <= left.local


cdef node_t unite(Forest forest, node_t a, node_t b) except FAILED nogil:
    if a == b or b == EMPTY:
        return a
    if a == EMPTY:
        return b
    if a > b:
        a, b = b, a
    prefetch(header(forest, a))
    prefetch(header(forest, b))
    cdef Entry* entry = recall(&forest.set_cache, a, b, UNION)
    if entry:
        return entry.result

    cdef size_t i = a + 1, a_end = i + header(forest, a).size
    cdef size_t j = b + 1, b_end = j + header(forest, b).size
    cdef size_t first = forest.pending_count
    cdef bint is_a = True, is_b = True
    cdef Edge left, right
    cdef node_t child
    open_node(forest, a_end - i + b_end - j)
    prefetch_unions(forest, i, min(a_end, i + PREFETCHED_EDGES), j, b_end)
    while i < a_end and j < b_end:
        left, right = forest.cells[i], forest.cells[j]
        if left.local == right.local:
            child = left.child
            if child != right.child:
                child = unite(forest, child, right.child)
                is_a &= child == left.child
                is_b &= child == right.child
            push_edge(forest, left.local, child)
            i += 1
            j += 1
        elif left.local < right.local:
            push_edge(forest, left.local, left.child)
            is_b = False
            i += 1
        else:
            push_edge(forest, right.local, right.child)
            is_a = False
            j += 1
    is_a &= j == b_end
    is_b &= i == a_end
    if i == a_end:
        i, a_end = j, b_end
    while i < a_end:
        push_edge(forest, forest.cells[i].local, forest.cells[i].child)
        i += 1
    return close_node(forest, first, a, b, UNION, a if is_a else b if is_b else EMPTY)


cdef node_t intersect(Forest forest, node_t a, node_t b) except FAILED nogil:
    if a == b:
        return a
    if a == EMPTY or b == EMPTY:
        return EMPTY
    return filter_edges(forest, min(a, b), max(a, b), INTERSECTION)


cdef node_t subtract(Forest forest, node_t a, node_t b) except FAILED nogil:
    if a == b or a == EMPTY:
        return EMPTY
    if b == EMPTY:
        return a
    return filter_edges(forest, a, b, DIFFERENCE)


cdef node_t filter_edges(Forest forest, node_t a, node_t b, uint32_t operation) except FAILED nogil:
    """The part of `a` that is inside `b`, or outside it."""
    cdef Entry* entry = recall(&forest.set_cache, a, b, operation)
    if entry:
        return entry.result

    cdef size_t i, a_end = a + 1 + header(forest, a).size
    cdef size_t j = b + 1, b_end = j + header(forest, b).size
    cdef size_t first = forest.pending_count
    cdef bint is_a = True
    cdef Edge left
    cdef node_t other, child
    open_node(forest, header(forest, a).size)
    for i in range(a + 1, a_end):
        left = forest.cells[i]
        while j < b_end and forest.cells[j].local < left.local:
            j += 1
        other = EMPTY
        if j < b_end and forest.cells[j].local == left.local:
            other = forest.cells[j].child
        if operation == INTERSECTION:
            child = intersect(forest, left.child, other)
        else:
            child = subtract(forest, left.child, other)
        is_a &= child == left.child
        if child:
            push_edge(forest, left.local, child)
    return close_node(forest, first, a, b, operation, a if is_a else EMPTY)
