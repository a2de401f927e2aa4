"""Threads for the engines, whose recursion is as deep as a diagram has levels."""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from satura.runtime.errors import ThreadLimitError
from satura.runtime.memory import address_limit, address_space_used

THREAD_NAME = "satura"

# Address space only: a page of it becomes resident when a recursion first reaches it.
# Windows accepts no stack of 256 MiB or more.
STACK_BYTES = 255 << 20
SHALLOW_STACK_BYTES = 32 << 20  # for all but diagrams, since address space may be limited

# Shares of a limit on address space. A model with levels enough to fill the smaller stack would
# not itself fit in the rest.
_STACK_SHARE = 1 / 16  # for one deep stack
_WORKERS_SHARE = 1 / 4  # for the stacks of the workers that run side by side
_SPARE_SHARE = 1 / 8  # which no new stack may take from the heap
_LEAST_STACK_BYTES = 8 << 20
# The first two each bring an OpenBLAS. The third calls one only after it has loaded much else.
_BLAS_MODULES = ("numpy", "scipy.linalg", "matplotlib.figure")
_BLAS_BYTES = 128 << 20  # to load one, with its buffers
_M_ARENA_MAX = -8  # from glibc's malloc.h

_stack_size_lock = threading.Lock()  # the size is a setting of the whole process


def start_thread(target: Callable[[], object], stack_bytes: int = STACK_BYTES) -> threading.Thread:
    """Run `target` on a large stack, in a thread that does not keep the process alive.

    Raises ThreadLimitError if there is no room for one. The caller may then go on with fewer.
    """
    thread = threading.Thread(target=target, name=THREAD_NAME, daemon=True)
    with _stack_size_lock:
        if (limit := address_limit()) is not None:
            _save_address_space()
            stack_bytes = _scaled(stack_bytes, limit)
            if address_space_used() + stack_bytes > (1 - _SPARE_SHARE) * limit:
                raise ThreadLimitError
        previous = threading.stack_size(stack_bytes)
        try:
            thread.start()
        except RuntimeError:
            raise ThreadLimitError from None
        finally:
            threading.stack_size(previous)
    return thread


def affordable_threads(wanted: int) -> int:
    """So many workers, or fewer if their stacks would take too much of the address space."""
    if (limit := address_limit()) is None:
        return wanted
    return max(min(wanted, int(_WORKERS_SHARE * limit / _scaled(STACK_BYTES, limit))), 1)


def keep_blas_serial() -> None:
    """Call it before NumPy is imported.

    OpenBLAS starts a thread with a large buffer for each processor, and kills the process if it
    cannot.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _scaled(stack_bytes: int, limit: int) -> int:
    scale = min(_STACK_SHARE * limit / STACK_BYTES, 1)
    return max(int(stack_bytes * scale) >> 20 << 20, _LEAST_STACK_BYTES)


class _BlasGuard:
    """An import hook. With no room for its buffers, OpenBLAS exits with 1, or retries for ever."""

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        limit = address_limit() if name in _BLAS_MODULES else None
        if limit is not None and address_space_used() + _BLAS_BYTES > limit:
            raise MemoryError(f"too little address space is left to load {name}")


@cache
def _save_address_space() -> None:
    import ctypes

    keep_blas_serial()
    sys.meta_path.insert(0, _BlasGuard())
    with suppress(AttributeError):  # only glibc reserves an arena of 64 MiB for each thread
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def usable_processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
