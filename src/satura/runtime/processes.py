"""Local processes, for tasks that must share no interpreter, memory limit or crash."""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

from satura.runtime.budget import Budget
from satura.runtime.errors import LimitError, ThreadLimitError
from satura.runtime.memory import resident_memory
from satura.runtime.threads import start_thread

_LOST = (EOFError, OSError, pickle.UnpicklingError)  # what a pipe to a dead process raises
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
        request = pickle.dumps((work, task, self._memory, gc.get_threshold()))
        with self._lock:
            if self._is_closed:
                raise LimitError("interrupted")
            child = self._idle.pop() if self._idle else _Child()
            self._children.add(child)
        try:
            value, error, is_fit, warned = child.ask(request)
        except _LOST:
            value, error, is_fit, warned = None, LimitError("its worker died"), False, []
        for message in warned:
            warnings.warn(message, stacklevel=1)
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
    """Not of `multiprocessing`, which would run the program's main script again in it."""

    def __init__(self) -> None:
        try:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as pool; pool.serve()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # hit by Ctrl-C, it would seem to have crashed
            )
        except BlockingIOError:  # the limit on processes
            raise ThreadLimitError from None

    def ask(self, request: bytes) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        requests.write(request)
        requests.flush()
        return pickle.load(replies)

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process:  # closes the pipes, and waits
            pass


def serve() -> None:
    """Tasks run beside this loop, so it sees at once when the pool's process is gone."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):  # SLURM signals every process; the pool ends it
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints is no reply
    with suppress(*_LOST):
        while True:
            work, task, memory, gc_thresholds = pickle.load(sys.stdin.buffer)
            gc.set_threshold(*gc_thresholds)
            try:
                start_thread(partial(_answer, replies, partial(work, task), memory))
            except ThreadLimitError as error:
                _reply(replies, (None, error, False, []))
    os._exit(0)


def _answer(replies: BinaryIO, work: Callable[[Budget], Any], memory: int) -> None:
    earlier = set(threading.enumerate())
    warned: list[str] = []
    warnings.showwarning = lambda message, *_, **__: warned.append(str(message))
    try:
        value, error = work(Budget(max_memory=memory)), None
    except Exception as failure:
        value, error = None, failure
    for thread in set(threading.enumerate()) - earlier:
        thread.join(_LINGER_SECONDS)
    is_quiet = earlier.issuperset(threading.enumerate())
    is_fit = is_quiet and resident_memory() < _RETIRING_SHARE * memory
    _reply(replies, (value, error, is_fit, warned))


def _reply(replies: BinaryIO, reply: object) -> None:
    try:
        pickle.dump(reply, replies)
        replies.flush()
    except Exception:
        os._exit(1)  # or the pool would wait for ever
