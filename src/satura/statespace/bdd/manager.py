"""Runs the operations of `dd` under a budget: CUDD's where its wheel has them, else Python's."""

from __future__ import annotations

import ctypes
import gc
import operator
import sys
import time
import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from satura.kernel.core.meter import Meter
from satura.runtime.errors import OutOfMemoryError, OutOfTimeError
from satura.runtime.memory import resident_memory
from satura.statespace.bdd.polling import install, polling

Node = Any  # a `dd` Function
T = TypeVar("T")

_WORK_PER_SECOND = 250_000_000
_WORK_PER_VISIT = 500  # of a node, in Python
_GRACE_SECONDS = 0.5
_CACHE_ENTRY_BYTES = 32


class Manager:
    """The diagrams over a fixed list of bits, given from the top down."""

    def __init__(self, bits: Sequence[str], meter: Meter) -> None:
        import dd

        self.meter = meter
        self._unpaid_seconds = 0.0
        self._slowest = 0.0  # the longest recent operation, in seconds
        self._library = sys.modules[dd.BDD.__module__]
        self._compiled = self._library.__name__ == "dd.cudd"
        if self._compiled:
            # CUDD stops short of the budget's limit, since it never gives memory back.
            room = max((meter.budget.max_memory - resident_memory()) * 4 // 5, 1 << 20)
            self.bdd = dd.BDD(min(room, 1 << 28))
            entries = min(room // (4 * _CACHE_ENTRY_BYTES), 1 << 22)
            self.bdd.configure(max_memory=room, max_cache_hard=entries)
        else:
            self.bdd = dd.BDD()
            sys.setrecursionlimit(max(sys.getrecursionlimit(), 2 * len(bits) + 1000))
        self._collect_at = 50_000  # nodes; only dd.autoref has to be told to collect garbage
        self.bdd.configure(reordering=False)
        self._polls = self._compiled and install(self.bdd, str(self._library.__file__))
        _KEEPER.keep(self)
        for bit in bits:
            meter.budget.check()
            self.bdd.add_var(bit)

    def apply(self, operation: Callable[..., T], *operands: object) -> T:
        """Run one operation. It may run out of time or memory, but never out of work.

        Where nothing can interrupt it, it is not started if it is likely to end well past the
        deadline: a diagram seldom more than doubles in one step.
        """
        budget = self.meter.budget
        budget.check()
        start = time.monotonic()
        if not self._polls and start + 3 * self._slowest > budget.deadline + _GRACE_SECONDS:
            raise OutOfTimeError("the next step would pass the time limit")
        if not self._compiled and len(self.bdd) > self._collect_at:
            self.bdd.collect_garbage()
            self._collect_at = max(self._collect_at, 3 * len(self.bdd))
        try:
            with polling(budget):
                return operation(*operands)
        except ValueError as error:
            if "NULL" in str(error):  # all that dd.cudd says when CUDD has no room for a node
                raise OutOfMemoryError("the memory limit was reached") from None
            raise
        finally:
            seconds = time.monotonic() - start
            self._unpaid_seconds += seconds
            self._slowest = max(seconds, self._slowest - seconds / 8)

    def settle(self) -> None:
        """Spend the work done since the last call. Call it where stopping loses nothing."""
        seconds, self._unpaid_seconds = self._unpaid_seconds, 0.0
        self.meter.spend(1 + int(seconds * _WORK_PER_SECOND))

    def product(self, first: Node, second: Node, hidden: Collection[str]) -> Node:
        """The conjunction, with the `hidden` bits quantified existentially."""
        if self._compiled:
            return self.apply(self._library.and_exists, first, second, hidden)
        return self.apply(self.bdd.exist, hidden, self.apply(operator.and_, first, second))

    def fold(self, root: Node, values: dict[Node, T], combine: Callable[[Node, T, T], T]) -> T:
        """Fill `values` from the bottom up. It has to hold those of the two terminals."""
        stack = [root]
        while stack:
            node = stack[-1]
            if node in values:
                stack.pop()
                continue
            low, high = children(node)
            if low not in values:
                stack.append(low)
            elif high not in values:
                stack.append(high)
            else:
                self.meter.spend(_WORK_PER_VISIT)
                values[stack.pop()] = combine(node, values[low], values[high])
        return values[root]


def children(node: Node) -> tuple[Node, Node]:
    """What the function becomes when its top bit is 0, and when it is 1."""
    return (~node.low, ~node.high) if node.negated else (node.low, node.high)


@dataclass(frozen=True, slots=True)
class States:
    """A set of states, whose operations all go through its Manager."""

    manager: Manager
    node: Node

    def __and__(self, other: States) -> States:
        return self._with(operator.and_, other.node)

    def __or__(self, other: States) -> States:
        return self._with(operator.or_, other.node)

    def __sub__(self, other: States) -> States:
        return self._with(operator.and_, ~other.node)

    def __xor__(self, other: States) -> States:
        return self._with(lambda u, v: u.bdd.apply("xor", u, v), other.node)

    def __bool__(self) -> bool:
        return bool(self.node != self.manager.bdd.false)

    def _with(self, operation: Callable[[Node, Node], Node], node: Node) -> States:
        return States(self.manager, self.manager.apply(operation, self.node, node))


class _Keeper:
    """`dd` complains if the cycle collector frees a manager before its diagrams, as it may when a
    traceback holds them. So none is freed in the middle of a collection, or at exit."""

    def __init__(self) -> None:
        self._kept: list[object] | None = None
        gc.callbacks.append(self._on_collection)

    def keep(self, manager: Manager) -> None:
        weakref.finalize(manager, self._release, weakref.ref(manager), manager.bdd)

    def _release(self, manager: weakref.ref[Manager], bdd: object) -> None:
        if manager() is not None:  # Python is exiting
            ctypes.pythonapi.Py_IncRef(ctypes.py_object(bdd))
        elif self._kept is not None:
            self._kept.append(bdd)

    def _on_collection(self, phase: str, _: object) -> None:
        self._kept = [] if phase == "start" else None


_KEEPER = _Keeper()
