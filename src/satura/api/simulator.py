"""The token game that `satura` exports."""

import operator
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path

from satura.api.functions import FilePath, _require_model
from satura.api.spaces import Undecided
from satura.model.evidence import Why
from satura.model.system import Event, Model
from satura.model.trace import Trace
from satura.runtime.budget import Budget
from satura.runtime.errors import InputError, LimitError, reason_for


class Simulator:
    """One run of a model, a step at a time. A call that is refused changes nothing."""

    def __init__(
        self,
        model: Model,
        trace: Trace | Why | FilePath | None = None,
        *,
        start: Mapping[str, int] | None = None,
    ) -> None:
        """It begins at the end of a trace or of evidence, or else in the initial state `start`."""
        from satura.formats.traces import read_document
        from satura.tasks.game import Game, saved_run, shown_run

        _require_model(model)
        if not isinstance(trace, Trace | Why | str | PathLike | None):
            kind = type(trace).__name__
            raise TypeError(f"expected a Trace, a result's why or a file's path, not {kind}")
        if trace is not None and start is not None:
            raise InputError("a trace has its own start: give a trace or a start, not both")
        self.model, self._lock = model, threading.RLock()
        with self._turn():
            self._game = game = Game(model, Budget())
            if start is not None:
                game.restart(game.lookup.state(start))
            if isinstance(trace, Trace):
                game.follow(trace)
            elif isinstance(trace, Why):
                game.follow(shown_run(trace, model))
            elif trace is not None:
                game.follow(saved_run(read_document(trace), model, str(trace)))

    @property
    def state(self) -> dict[str, int]:
        return self._game.lookup.values(self._game.state)

    @property
    def trace(self) -> Trace:
        with self._turn():
            return self._game.trace

    @property
    def faults(self) -> list[str]:
        """Of the last step, such as a failed assertion."""
        return [fault.message for turn in self._game.turns[-1:] for fault in turn.step.faults]

    def enabled(self) -> list[str]:
        """The ids, in the model's order."""
        with self._turn():
            return [self.model.events[event].id for event in self._game.enabled()]

    def waiting(self) -> dict[str, str]:
        """What each other event waits for, by id."""
        with self._turn():
            return {self.model.events[e].id: self._game.lacking(e) for e in self._game.waiting()}

    def outcomes(self, event: str | Event) -> list[dict[str, int]]:
        """The states that an enabled event can lead to. A net's has just one."""
        with self._turn():
            game = self._game
            return [game.lookup.values(game.after(t)) for t in game.options(game.choose(event))]

    def fire(self, event: str | Event, outcome: int = 0) -> None:
        """By its id, or by a name that only one enabled event has."""
        from satura.statespace.steps import Move

        with self._turn():
            self._game.fire(Move(self._game.choose(event), operator.index(outcome)))

    def undo(self, steps: int = 1) -> None:
        with self._turn():
            self._game.undo(steps)

    def redo(self, steps: int = 1) -> None:
        with self._turn():
            self._game.redo(steps)

    def save(self, path: FilePath) -> None:
        """The trace so far, for `replay` and `simulate`."""
        from satura.formats.traces import SavedTrace, trace_text
        from satura.report.files import require_writable, write_whole

        require_writable(Path(path), self.model.sources)
        saved = SavedTrace(self.trace, self.model.given_constants)
        write_whole(Path(path), trace_text(saved, model=self.model.name, name="simulation"))

    def copy(self) -> "Simulator":
        """Another game in the same position, to try something else from here."""
        other = object.__new__(Simulator)
        with self._turn():
            other.model, other._lock, other._game = self.model, threading.RLock(), self._game.copy()
        return other

    __copy__ = copy

    def __deepcopy__(self, _: object) -> "Simulator":
        return self.copy()

    def __repr__(self) -> str:
        steps = len(self._game.turns)
        return f"<Simulator of {self.model.name!r}, after {steps:,} step{'s' * (steps != 1)}>"

    def _repr_html_(self) -> str:
        from satura.report.game import GameText
        from satura.report.notebook import fragment

        with self._turn():
            return fragment(GameText(self._game).blocks())

    @contextmanager
    def _turn(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except LimitError as error:
                raise Undecided(reason_for(error)) from None
