"""The results of one check, which any engine may fill in from any thread."""

import threading
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from satura.model.results import Result


class Answers:
    """A property is known by its index. The first answer to it stands."""

    def __init__(self, names: Iterable[str]) -> None:
        self.decided: list[Result] = []  # in the order of their verdicts; it only grows
        self._results = [Result(name=name) for name in names]
        self._awaiting_trace: set[int] = set()
        self._lock = threading.Lock()

    def __getitem__(self, index: int) -> Result:
        return self._results[index]

    @property
    def open(self) -> list[int]:
        return list(filter(self.is_open, range(len(self._results))))

    def is_open(self, index: int) -> bool:
        return not self._results[index].decided and self._results[index].reason is None

    def record(self, index: int, *, awaits_trace: bool = False, **answer: Any) -> bool:
        """Takes the fields of a Result, and says whether they came first."""
        with self._lock:
            if self._results[index].decided:
                return False
            if awaits_trace:
                self._awaiting_trace.add(index)
            self._results[index] = replace(self._results[index], reason=None, **answer)
            self.decided.append(self._results[index])
            return True

    def give_up(self, index: int, reason: str) -> None:
        with self._lock:
            if self.is_open(index):
                self._results[index] = replace(self._results[index], reason=reason)

    def explain(self, index: int, **evidence: Any) -> None:
        """Give a verdict its `trace` and its `note`."""
        with self._lock:
            self._results[index] = replace(self._results[index], **evidence)

    def results(self, reason: str | None) -> list[Result]:
        """The results so far, with `reason` for whatever is missing."""
        results = list(self._results)
        for index, result in enumerate(results):
            if not result.decided and result.reason is None:
                results[index] = replace(result, reason=reason)
            elif index in self._awaiting_trace and result.trace is None and result.note is None:
                results[index] = replace(result, note=f"no trace: {reason}")
        return results
