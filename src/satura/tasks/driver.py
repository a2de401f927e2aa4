"""Runs a Task for the API, the command line or `batch`: loads its Model, and enforces limits."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.supervisor import supervise
from satura.tasks.task import Task

R = TypeVar("R")

_PASS_BYTES_PER_NODE, _PASS_BYTES_PER_ARC = 300, 20


class Source(NamedTuple):
    """A model's file, and how to read it."""

    path: Path
    constants: Mapping[str, float]
    format: str | None = None
    ignore_timing: bool = False
    net: str | None = None
    may_stay_folded: bool = False  # for a CheckTask, which unfolds a large net only if it must


class Driver:
    """Each way in overrides `tick`, `wait` or `load` for what is particular to it."""

    source: Source  # once its loading has begun
    model: Model  # once it is loaded

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.reason: str | None = None  # why the task stopped, if it did so early
        self.interrupted = False

    def run(self, task: Task[R], given: Model | Source) -> R:
        """The task's result, or as much of it as the limits allow."""

        def work() -> None:
            if isinstance(given, Source):
                model = self.load(given, task.own_constants(self.budget))
            else:
                model = given
            self.budget.keep_free(_bytes_of_one_pass(model))
            task.run(model, self.budget)

        self.reason = self.wait(work)
        return task.result(self.reason)

    def load(self, source: Source, left_out: Collection[str] = ()) -> Model:
        """Without the constants that are `left_out`. Within `wait`, the limits hold for it."""
        from satura.tasks.load import load_model

        self.source = source
        self.budget.status = f"reading {source.path.name}"
        self.model = load_model(
            source.path,
            constants={n: value for n, value in source.constants.items() if n not in left_out},
            budget=self.budget,
            format=source.format,
            ignore_timing=source.ignore_timing,
            net=source.net,
            may_stay_folded=source.may_stay_folded,
        )
        return self.model

    def wait(self, work: Callable[[], object], budget: Budget | None = None) -> str | None:
        """Do any work under the limits, and say why it stopped if that was early."""
        ending = supervise(work, budget or self.budget, self.tick)
        self.interrupted |= ending.interrupted
        return ending.reason

    def tick(self) -> None:
        """Called often while it waits."""


def _bytes_of_one_pass(model: Model) -> int:
    """What an engine may allocate between two polls, as it builds a table of the whole Model."""
    nodes = len(model.variables) + len(model.events)
    arcs = sum(len(event.given_factors or ()) for event in model.events)
    return _PASS_BYTES_PER_NODE * nodes + _PASS_BYTES_PER_ARC * arcs
