"""The `satura` command."""

import gc
import io
import os
import sys
import time
from contextlib import suppress
from typing import NoReturn

from satura.cli.status import Status


def main() -> NoReturn:
    # Starting up is all computation, so the processor time so far dates the process's start.
    started = time.monotonic() - time.process_time()
    # A large model is millions of objects and no cycles. Collecting at the default pace would
    # take much of the time to read it, in pauses that no time limit can cut short.
    gc.set_threshold(100_000, 50, 1000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from satura.cli.signals import handle_signals
        from satura.kernel.core.allocator import limit_arenas
        from satura.runtime.threads import keep_blas_serial, usable_processors

        handle_signals()
        keep_blas_serial()
        limit_arenas(usable_processors())
        from satura.cli.app import execute

        status = execute(sys.argv[1:], started)
    except KeyboardInterrupt:
        status = Status.INTERRUPTED
    except Exception:
        # Python's own status for this would be 1, which says that a property is violated.
        sys.excepthook(*sys.exc_info())
        status = Status.INTERNAL_ERROR
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):  # it may be closed, or missing altogether
            stream.flush()
    # Work that a limit stopped may still be running, and freeing a large state space takes long.
    os._exit(status)
