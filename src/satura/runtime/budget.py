"""The time and memory that one run may use, shared by all of its threads."""

import math
import sys
import threading
import time
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, TypeVar

from satura.runtime.errors import OutOfMemoryError, OutOfTimeError
from satura.runtime.memory import available_memory, resident_memory

T = TypeVar("T")

_MEMORY_POLL_SECONDS = 0.02
_FASTEST_GROWTH = 2e9  # bytes a second: polls come closer together near the limit
_SLOWEST_FILLING = 2e8  # bytes a second, of memory that has been reserved
# For what is allocated between two polls: so many bytes, and this part of the limit.
_LEAST_MARGIN, _MARGIN, _LARGEST_MARGIN = 4 << 20, 0.04, 32 << 20
_LONGEST_RESERVATION = 0.25  # seconds


class _Reservation(NamedTuple):
    """Memory that a thread is about to write, so that it is not yet resident."""

    thread: int
    total: int  # the size that the process will have then
    until: float


class Budget:
    """Every long loop calls `check`, directly or through a kernel Meter."""

    _reservation: ClassVar[_Reservation] = _Reservation(0, 0, 0)  # the latest in the process

    def __init__(self, *, timeout: float | None = None, max_memory: int | None = None) -> None:
        now = time.monotonic()
        self.deadline = math.inf if timeout is None else now + timeout
        self.cancelled = False
        self.status = ""  # what the run is doing, for the progress display
        self.given_memory = self._stated_memory = max_memory
        self.cores = sys.maxsize  # the most that a scheduler lets it use just now
        # The default limit is far away, and most budgets are for brief work.
        self._next_memory_poll = now + (0.25 if max_memory is None else 0)
        self._polled_after = Budget._reservation  # a later one calls for a poll at once

    @property
    def max_memory(self) -> int:
        """Bytes that the whole process may keep resident."""
        return available_memory() * 3 // 4 if self.given_memory is None else self.given_memory

    def keep_free(self, size: int) -> None:
        """Stay so far below a given memory limit, as will the budgets that are made from this."""
        if self._stated_memory is not None:
            self.given_memory = max(self._stated_memory - size, 1)
            self.reserve(0)

    def cancel(self) -> None:
        self.cancelled = True

    def check(self) -> None:
        """Raise a LimitError if the work has to stop. Cheap enough for any Python loop."""
        now = time.monotonic()
        if self.cancelled:
            raise OutOfTimeError("interrupted")
        if now >= self.deadline:
            raise OutOfTimeError("the time limit was reached")
        if now >= self._next_memory_poll or self._polled_after is not Budget._reservation:
            self._polled_after = Budget._reservation
            if (room := self._ceiling() - resident_memory()) < 0:
                raise OutOfMemoryError("the memory limit was reached")
            self._next_memory_poll = now + min(_MEMORY_POLL_SECONDS, room / _FASTEST_GROWTH)

    def sleep(self, seconds: float) -> None:
        """Leave the processor to others."""
        time.sleep(seconds)
        self.check()

    def has_room(self, size: int) -> bool:
        """Whether `size` more bytes fit under the memory limit."""
        return _committed_memory() + size <= self._ceiling()

    def reserve(self, size: int) -> None:
        """Call it before allocating so much without a poll. No other thread gets the same room."""
        if not self.has_room(size):
            raise OutOfMemoryError("the memory limit was reached")
        until = time.monotonic() + min(size / _SLOWEST_FILLING, _LONGEST_RESERVATION)
        Budget._reservation = _Reservation(threading.get_ident(), _committed_memory() + size, until)

    def _ceiling(self) -> float:
        limit = self.max_memory
        return limit - min(_LEAST_MARGIN + _MARGIN * limit, _LARGEST_MARGIN)


def _committed_memory() -> int:
    """What is resident, or soon will be by another thread's reservation."""
    resident, (thread, total, until) = resident_memory(), Budget._reservation
    is_pending = thread != threading.get_ident() and time.monotonic() < until
    return max(resident, total) if is_pending else resident


class Share(Budget):
    """For a part of the work, within the run's limits. It may be timed or cancelled alone."""

    def __init__(self, whole: Budget, seconds: float = math.inf) -> None:
        super().__init__(max_memory=whole.given_memory)
        self._whole, self.cores = whole, whole.cores
        self.allow(seconds)

    def allow(self, seconds: float) -> None:
        """From now on."""
        self._seconds = seconds
        self._end = time.monotonic() + seconds

    def check(self) -> None:
        self._whole.check()
        if self.cancelled:
            raise OutOfTimeError("interrupted")
        if time.monotonic() >= self._end:
            raise OutOfTimeError(f"its limit of {self._seconds:.3g} s was reached")


class ProcessorShare(Budget):
    """As a Share, but in processor seconds, so that a busy machine changes little."""

    def __init__(self, whole: Budget) -> None:
        super().__init__(max_memory=whole.given_memory)
        self.whole, self.cores, self._end = whole, whole.cores, math.inf

    def allow(self, seconds: float) -> None:
        """From now on."""
        self._end = time.process_time() + seconds

    def check(self) -> None:
        self.whole.check()
        if self._end < math.inf and time.process_time() >= self._end:
            raise OutOfTimeError("its share of the time was used up")


class Lead(Budget):
    """The first part of a run's time, so that the rest is left for what follows."""

    def __init__(self, whole: Budget, fraction: float) -> None:
        left = whole.deadline - time.monotonic()
        super().__init__(timeout=left * fraction, max_memory=whole.given_memory)
        self._whole, self.cores = whole, whole.cores

    def check(self) -> None:
        self._whole.status = self.status
        self._whole.check()
        super().check()


class Relay(Budget):
    """For a state space that outlives the run that built it: the Budget of whoever has it now."""

    _current: Budget

    def __init__(self, first: Budget) -> None:
        vars(self).update(_current=first, _lock=threading.Lock())

    def lend(self, budget: Budget, work: Callable[[], T]) -> T:
        """Do the work under that budget, once no other thread is doing any."""
        with self._lock:
            vars(self)["_current"] = budget
            budget.check()
            return work()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._current, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._current, name, value)

    def check(self) -> None:
        self._current.check()
