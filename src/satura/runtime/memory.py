"""How much memory the process has, and may have, in bytes.

Every run asks, so on Linux it does without psutil, which takes 10 ms and 1 MiB to load.
"""

import os
import sys
from functools import cache
from pathlib import Path

_USAGE = Path("/proc/self/statm")
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def resident_memory() -> int:
    return _usage()[1]


def address_space_used() -> int:
    return _usage()[0]


def address_limit() -> int | None:
    """As `ulimit -v` sets it."""
    if sys.platform == "win32":
        return None
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit == resource.RLIM_INFINITY else limit


@cache
def available_memory() -> int:
    """The least of the machine's memory, its container's, and the address-space limit."""
    limits = [_physical_memory(), address_limit() or 0]
    for path in map(Path, _CGROUP_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdigit():
            limits.append(int(text))
    return min(limit for limit in limits if limit > 0)


def _usage() -> list[int]:
    """The sizes of the address space and of its resident part."""
    if sys.platform == "linux":
        return [
            int(pages) * os.sysconf("SC_PAGE_SIZE") for pages in _USAGE.read_bytes().split()[:2]
        ]
    import psutil

    usage = psutil.Process().memory_info()
    return [usage.vms, usage.rss]


def _physical_memory() -> int:
    if sys.platform == "linux":
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    import psutil

    return int(psutil.virtual_memory().total)
