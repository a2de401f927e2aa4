"""Threads for the engines, whose recursion is as deep as a diagram has levels."""

import threading
from collections.abc import Callable

# Address space only: a page of it becomes resident when a recursion first reaches it.
# Windows accepts no stack of 256 MiB or more.
STACK_BYTES = 255 << 20

_stack_size_lock = threading.Lock()  # the size is a setting of the whole process


def start_thread(target: Callable[[], object], stack_bytes: int = STACK_BYTES) -> threading.Thread:
    """Run `target` on a large stack, in a thread that does not keep the process alive."""
    thread = threading.Thread(target=target, name="satura", daemon=True)
    with _stack_size_lock:
        previous = threading.stack_size(stack_bytes)
        try:
            thread.start()
        finally:
            threading.stack_size(previous)
    return thread
