"""Settings of the C library's allocator, without the cost of loading ctypes."""

cdef extern from *:
    """
    #ifdef __GLIBC__
    #include <malloc.h>
    #define set_most_arenas(count) mallopt(M_ARENA_MAX, count)
    #else
    #define set_most_arenas(count)
    #endif
    """
    void set_most_arenas(int count)


def limit_arenas(int count):
    """Call it before any thread starts.

    glibc gives each thread an arena, in which no other can reuse what that one has freed.
    """
    set_most_arenas(count)
