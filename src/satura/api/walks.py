"""The functions on random walks and random states that `satura` exports."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

from satura.api.functions import _require_model, _run, _to_the_end
from satura.model.system import Model
from satura.model.walks import Walks

Method = str | Callable[..., Any]


class _ShownWalks(Walks):
    """Walks that know their model, so that a notebook can show them in its names."""

    _model: Model

    @classmethod
    def of(cls, walks: Walks, model: Model) -> Walks:
        shown = cls(**{part.name: getattr(walks, part.name) for part in fields(walks)})
        object.__setattr__(shown, "_model", model)
        return shown

    def __str__(self) -> str:
        from satura.report.text import table_lines
        from satura.report.walks import coverage_rows, fault_lines, heading_lines

        model = getattr(self, "_model", None)
        table = table_lines(coverage_rows(self, model)) if model and self.methods else []
        ending = [] if self.reason is None else [f"unfinished: {self.reason}"]
        return "\n".join([*heading_lines(self), *table, *fault_lines(self), *ending])

    def _repr_html_(self) -> str:
        from satura.report.notebook import fragment
        from satura.report.walks import walks_sections

        sections = walks_sections(self, getattr(self, "_model", None))[:2]
        return fragment(block for section in sections for block in section.blocks)


def walk(
    model: Model,
    method: Method | Iterable[Method] | Mapping[str, Method] = "auto",
    *,
    steps: int | str | None = None,
    memory: int | str | None = None,
    runs: int = 5,
    seed: int = 0,
    weights: Mapping[str, float] | None = None,
    samples: int | None = None,
    keep: int | None = None,
    shape: bool = False,
    engine: str = "auto",
    count_timeout: float | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> Walks:
    """Run random walks, and measure them against the exact state space.

    A method may be a function `(state, enabled, rng)` that returns an id, or None to restart.
    `steps` may be a multiple of the state count, as in "10x", and `memory` a share, as in "6%".
    """
    from satura.runtime.pools import Workers
    from satura.tasks.walk.task import Request, WalkTask

    if isinstance(method, str) or callable(method):
        method = [method]
    request = Request(
        methods=method if isinstance(method, Mapping) else tuple(method),
        steps=steps,
        memory=memory,
        runs=runs,
        seed=seed,
        weights=weights or {},
        samples=samples,
        keep=keep,
        shape=shape,
        engine=engine,
        count_timeout=count_timeout,
    )
    walks = _run(WalkTask(request, Workers(jobs, cluster)), model, timeout, max_memory)
    return _ShownWalks.of(walks, model)


def sample(
    model: Model,
    size: int,
    *,
    seed: int = 0,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> list[dict[str, int]]:
    """Draw reachable states, independently and uniformly: each variable's value by its id.

    The list is shorter than `size` only if a limit was reached.
    """
    from satura.tasks.sample import SampleTask

    return _run(SampleTask(size, seed), model, timeout, max_memory)


def state_graph(model: Model) -> Any:
    """The states and steps of a small model, as a `networkx.MultiDiGraph`."""
    from satura.tasks.walk import graph

    _require_model(model)
    return _to_the_end(lambda budget: graph.state_graph(model, budget))
