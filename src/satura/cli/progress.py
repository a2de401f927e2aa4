"""What a long run is doing, on standard error if that is a terminal."""

import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING

from satura.model.names import printable
from satura.model.results import Result, number_text
from satura.report.text import result_line
from satura.runtime.budget import Budget
from satura.runtime.memory import resident_memory

if TYPE_CHECKING:
    from rich.live import Live

_QUIET_SECONDS = 0.7  # a run that ends sooner shows nothing, and never imports rich
_REDRAW_SECONDS = 0.2
_MOST_LINES = 20


def decided_line(result: Result) -> str:
    """A count may have thousands of digits."""
    value = result.value
    return f"{result.name}: {number_text(value)}" if isinstance(value, int) else result_line(result)


class Progress:
    def __init__(self, budget: Budget, started: float) -> None:
        self._budget = budget
        self._started = started
        self._next_redraw = started + _QUIET_SECONDS
        self._on_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._live: Live | None = None

    def update(self, answers: Callable[[], Iterable[str]] = tuple) -> None:
        """Redraw if it is time to, below the answers so far."""
        now = time.monotonic()
        if not self._on_terminal or now < self._next_redraw:
            return
        from rich.console import Console
        from rich.live import Live
        from rich.text import Text

        self._next_redraw = now + _REDRAW_SECONDS
        if self._live is None:
            self._live = Live(
                console=Console(stderr=True),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        usage = f"{now - self._started:.0f} s, {resident_memory() >> 20:,} MiB"
        lines = [*answers(), *f"[{usage}] {self._budget.status}".splitlines()][-_MOST_LINES:]
        text = Text("\n".join(map(printable, lines)), no_wrap=True, overflow="crop")
        with suppress(OSError):
            self._live.update(text, refresh=True)

    def clear(self) -> None:
        if self._live is not None:
            with suppress(OSError):  # the terminal has hung up
                self._live.stop()
            self._live = None
