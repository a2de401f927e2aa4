"""Settings of the C library's allocator, without the cost of loading ctypes."""

cdef extern from *:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    #define set_most_arenas(count) mallopt(M_ARENA_MAX, count)
    #define set_thresholds(map, trim) \
        (mallopt(M_MMAP_THRESHOLD, map), mallopt(M_TRIM_THRESHOLD, trim))
    #else
    #define set_most_arenas(count)
    #define set_thresholds(map, trim)
    #endif
    """
    void set_most_arenas(int count)
    void set_thresholds(int map, int trim)


def limit_arenas(int count):
    """Call it before any thread starts.

    glibc gives each thread an arena, in which no other can reuse what that one has freed.
    """
    set_most_arenas(count)


def map_large_blocks():
    """Give blocks of 128 KiB or more their own pages, which go back to the system when freed.

    glibc raises that threshold as blocks are freed, so outgrown tables stay resident as holes in
    the heap. That is faster for work that makes many short-lived arrays.
    """
    set_thresholds(128 << 10, 1 << 20)
