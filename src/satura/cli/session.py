"""What every command does: set the limits, load the model, wait for the work, and exit."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

import typer

from satura.api.supervision import make_budget, supervise
from satura.cli import Status
from satura.cli.flags import parse_size
from satura.cli.output import complain, say_json
from satura.cli.progress import Progress
from satura.formats import load_model
from satura.model.errors import InputError
from satura.model.system import Model


class Session:
    model: Model  # once it is loaded

    def __init__(self, started: float, timeout: float | None, max_memory: str | None) -> None:
        size = None if max_memory is None else parse_size(max_memory)
        self.budget = make_budget(timeout, size, spent=time.monotonic() - started)
        self.progress = Progress(self.budget, started)
        self._interrupted = False

    def load(self, path: Path, constants: Mapping[str, int]) -> Model:
        """Call this from the work, so that the limits hold while the file is read."""
        self.budget.status = f"reading {path.name}"
        self.model = load_model(path, constants=constants, budget=self.budget)
        return self.model

    def run(self, work: Callable[[], object], tick: Callable[[], None] | None = None) -> str | None:
        """Wait for the work, and say why it stopped if that was early."""
        try:
            ending = supervise(work, self.budget, tick or self.progress.update)
        finally:
            self.progress.clear()
        self._interrupted = ending.interrupted
        return ending.reason

    def exit(self, *, violated: bool = False, undecided: bool = False) -> NoReturn:
        if self._interrupted:
            raise typer.Exit(Status.INTERRUPTED)
        if violated:
            raise typer.Exit(Status.VIOLATED)
        raise typer.Exit(Status.UNDECIDED if undecided else Status.DONE)


@contextmanager
def open_session(
    context: typer.Context, json: bool, timeout: float | None, max_memory: str | None
) -> Iterator[Session]:
    """Bad input, wherever in the block it is found, ends the command with its message."""
    try:
        yield Session(context.obj, timeout, max_memory)
    except InputError as error:
        complain(f"error: {error}")
        if json:
            say_json({"error": str(error)})
        raise typer.Exit(Status.BAD_INPUT) from None
