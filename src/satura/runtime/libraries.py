"""Keeps the loading of large libraries, which polls no budget, within the memory limit."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from satura.runtime.budget import Budget
from satura.runtime.threads import THREAD_NAME

# The resident MiB that each adds, and the others that it loads.
_LIBRARIES = {
    "numpy": (14, ()),
    "highspy": (6, ("numpy",)),
    "scipy.sparse": (24, ("numpy",)),
    "scipy.linalg": (10, ("numpy",)),
    "flint": (12, ()),
    "networkx": (20, ()),
    "dd": (9, ("networkx",)),
    "matplotlib.figure": (48, ("numpy",)),
}


class _ImportGuard:
    """An import hook. It finds nothing itself, and leaves the caller's own threads alone."""

    def __init__(self) -> None:
        self.budgets: list[Budget] = []

    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name in _LIBRARIES and threading.current_thread().name == THREAD_NAME:
            missing = {name, *_LIBRARIES[name][1]} - sys.modules.keys()
            for budget in self.budgets[:]:
                budget.reserve(sum(_LIBRARIES[library][0] for library in missing) << 20)


@cache
def _installed_guard() -> _ImportGuard:
    sys.meta_path.insert(0, guard := _ImportGuard())
    return guard


@contextmanager
def imports_within(budget: Budget) -> Iterator[None]:
    """Importing a library that would pass the given memory limit raises OutOfMemoryError."""
    budgets = [] if budget.given_memory is None else _installed_guard().budgets
    budgets.append(budget)
    try:
        yield
    finally:
        budgets.remove(budget)
