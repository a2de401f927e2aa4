"""Local processes, for tasks that must share no interpreter, memory limit or crash."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

from satura.model.budget import Budget, resident_memory
from satura.model.errors import LimitError
from satura.model.threads import start_thread

_LINGER_SECONDS = 0.02  # for a thread that a task has left behind
_RETIRING_SHARE = 0.25  # of its memory limit; a process that still holds more is replaced


class ProcessPool:
    """Each task runs on one of the executor's threads, which waits for a process."""

    def __init__(self, executor: Executor, width: int, budget: Budget) -> None:
        self.executor = executor
        self._width = width
        self._memory = budget.max_memory // width
        self._lock = threading.Lock()
        self._is_closed = False
        self._children: set[_Child] = set()
        self._idle: list[_Child] = []

    def width(self) -> int:
        return self._width

    def prepare(self, work: Callable[[Any, Budget], Any]) -> Callable[[Any], Any]:
        return partial(self._call, work)

    def result(self, future: Future[Any]) -> Any:
        return future.result()

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for child in self._children:
                child.end()

    def _call(self, work: Callable[[Any, Budget], Any], task: Any) -> Any:
        with self._lock:
            if self._is_closed:
                raise LimitError("interrupted")
            child = self._idle.pop() if self._idle else _Child(self._memory)
            self._children.add(child)
        try:
            child.pipe.send((work, task))
            value, error, is_fit = child.pipe.recv()
        except (EOFError, OSError):
            value, error, is_fit = None, LimitError("its worker died"), False
        with self._lock:
            if is_fit:
                self._idle.append(child)
            else:
                self._children.remove(child)
                child.end()
        if error is not None:
            raise error
        return value


class _Child:
    def __init__(self, memory: int) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, memory))
        self._process.start()
        theirs.close()

    def end(self) -> None:
        self._process.kill()
        self._process.join()


def _serve(pipe: Any, memory: int) -> None:
    """Tasks run beside this loop, so it sees at once when the pool's process is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        while True:
            start_thread(partial(_answer, pipe, memory, *pipe.recv()))
    os._exit(0)


def _answer(pipe: Any, memory: int, work: Callable[[Any, Budget], Any], task: Any) -> None:
    earlier = set(threading.enumerate())
    try:
        value, error = work(task, Budget(max_memory=memory)), None
    except Exception as failure:
        value, error = None, failure
    for thread in set(threading.enumerate()) - earlier:
        thread.join(_LINGER_SECONDS)
    is_quiet = earlier.issuperset(threading.enumerate())
    try:
        pipe.send((value, error, is_quiet and resident_memory() < _RETIRING_SHARE * memory))
    except Exception:
        os._exit(1)  # or the pool would wait for ever
