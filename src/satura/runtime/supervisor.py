"""Runs work in a thread of its own, so that a limit or Ctrl-C ends the wait in any phase."""

import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from satura.runtime.budget import Budget
from satura.runtime.errors import (
    InputError,
    LimitError,
    ThreadLimitError,
    is_out_of_memory,
    reason_for,
)
from satura.runtime.libraries import imports_within
from satura.runtime.threads import start_thread

_TICK_SECONDS = 0.02
_GRACE_SECONDS = 0.25  # for cancelled work to stop, before it is left behind
_RELEASE_SECONDS = 0.5  # for work that has met the memory limit to get back under it
_RECURSION_LIMIT = 5000  # a formula at the nesting limit takes some 2,000 frames to decide


class Ending(NamedTuple):
    reason: str | None = None  # why the work stopped early
    interrupted: bool = False


def make_budget(timeout: float | None, max_memory: int | None, *, spent: float = 0) -> Budget:
    """A Budget from a user's limits, of whose seconds some are already `spent`."""
    if timeout is not None and not timeout >= 0:
        raise InputError(f"the timeout must be a number of seconds, at least 0, not {timeout}")
    if max_memory is not None and not max_memory > 0:
        raise InputError(f"the memory limit must be above 0, not {max_memory}")
    return Budget(timeout=None if timeout is None else timeout - spent, max_memory=max_memory)


def supervise(
    work: Callable[[], object], budget: Budget, tick: Callable[[], None] = lambda: None
) -> Ending:
    """Wait for `work`, calling `tick` now and then. Its errors are raised, unless they are limits.

    The work may still be running when this returns early. It then stops at its next poll.
    """
    finished = threading.Event()
    errors: list[BaseException] = []
    limits: list[str] = []

    def run() -> None:
        try:
            with imports_within(budget):
                work()
        except (LimitError, MemoryError) as error:
            limits.append(reason_for(error))
        except BaseException as error:
            if is_out_of_memory(error):
                limits.append(reason_for(MemoryError()))
            else:
                errors.append(error)
        finished.set()

    sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
    try:
        start_thread(run)
        ending = Ending(_watch(finished, budget, tick))
    except ThreadLimitError as error:
        return Ending(reason_for(error))
    except KeyboardInterrupt:
        ending = Ending("interrupted", interrupted=True)
    finally:
        if not finished.is_set():
            budget.cancel()
    with suppress(KeyboardInterrupt):
        finished.wait(_GRACE_SECONDS)
    if errors:
        raise errors.pop()
    return Ending(limits[0]) if limits and ending.reason is None else ending


def _watch(finished: threading.Event, budget: Budget, tick: Callable[[], None]) -> str | None:
    """None once the work has finished, or the reason why it has to stop."""
    last_within_memory = time.monotonic()
    while not finished.wait(_TICK_SECONDS):
        try:
            budget.check()
            last_within_memory = time.monotonic()
        except MemoryError as error:
            if time.monotonic() - last_within_memory > _RELEASE_SECONDS:
                return reason_for(error)
        except LimitError as error:
            return reason_for(error)
        tick()
    return None
