"""The functions that `satura` exports. They import the engines only when called."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

from satura.api.showing import Results, View
from satura.engines.options import GivenOrder, Options
from satura.model.evidence import Why
from satura.model.explanation import Explanation
from satura.model.info import Info
from satura.model.results import Count, Result, TraceCheck
from satura.model.searches import SearchResult
from satura.model.system import Model
from satura.model.trace import Trace
from satura.runtime.budget import Budget
from satura.runtime.supervisor import make_budget
from satura.runtime.user_code import UserCodeError
from satura.tasks.driver import Driver, Source
from satura.tasks.task import Task

T = TypeVar("T")
FilePath = str | PathLike[str]

_OVERTIME_SECONDS = 0.3  # to sum up what was found when the time ran out


def load(
    path: FilePath,
    constants: Mapping[str, float] | None = None,
    *,
    format: str | None = None,
    ignore_timing: bool = False,
    net: str | None = None,
) -> Model:
    """Read a model's file. `constants` sets its parameters, and `net` picks one of its nets."""
    source = Source(Path(path), constants or {}, format, ignore_timing, net)
    return _warned(_to_the_end(lambda budget: Driver(budget).load(source)))


def count(
    model: Model,
    *,
    full: bool = False,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    engine: str = "auto",
    strategy: str = "saturation",
    order: GivenOrder = "auto",
    grouping: str = "auto",
    reduce: bool = True,
    cross_check: bool = False,
) -> Count:
    """Count the reachable states; with `full`, also edges, deadlock and token bounds.

    What a limit (seconds, bytes) leaves undecided is None in the result.
    """
    from satura.tasks.count import CountTask

    options = Options(
        engine=engine,
        strategy=strategy,
        order=order,
        grouping=grouping,
        jobs=jobs,
        reduce=reduce,
        cross_check=cross_check,
    )
    return _run(CountTask(options, full=full), model, timeout, max_memory)


def check(
    model: Model,
    formulas: str | Iterable[str] = (),
    *,
    properties: FilePath | None = None,
    constants: Mapping[str, float] | None = None,
    fairness: str | Iterable[str] = (),
    soundness: bool = False,
    traces: bool = True,
    why: bool = False,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    engine: str = "auto",
    strategy: str = "saturation",
    order: GivenOrder = "auto",
    grouping: str = "auto",
    until: str = "constrained",
    reduce: bool = True,
    cross_check: bool = False,
) -> list[Result]:
    """Decide the formulas, then those in the file `properties`: one result each, in that order.

    With neither, decide `deadlock-free` and the properties that the model declares.
    `fairness` holds assumptions as `--fair` takes them. `soundness` asks for that alone.
    `constants` gives values to those that a PRISM file of properties declares.
    With `why`, each verdict comes with a tree of evidence.
    """
    from satura.tasks.check import check_task
    from satura.tasks.questions import Questions

    options = Options(
        engine=engine,
        strategy=strategy,
        order=order,
        grouping=grouping,
        until=until,
        jobs=jobs,
        reduce=reduce,
        cross_check=cross_check,
    )
    files = () if properties is None else (properties,)
    questions = Questions(_texts(formulas), files, fairness=_texts(fairness), constants=constants)
    task = check_task(questions, options, traces=traces, soundness=soundness, why=why)
    return Results(_run(task, model, timeout, max_memory), model, task.properties)


def dependency_graph(model: Model) -> Any:
    """Which events read and change which variables, as a `networkx.DiGraph`."""
    from satura.structure import dependencies

    _require_model(model)
    return dependencies.dependency_graph(model)


def explain(
    model: Model,
    formula: str,
    *,
    method: str = "xbf",
    heuristic: bool = False,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Explanation:
    """Find the runs that break a bound on a probability, such as `P<=0.01 [ F "down" ]`."""
    from satura.tasks.explain import ExplainTask

    _require_model(model)
    task = ExplainTask(formula, method, heuristic=heuristic)
    driver = _Driver(budget := make_budget(timeout, max_memory))
    driver.run(task, model)
    overtime = budget if driver.reason is None else make_budget(_OVERTIME_SECONDS, max_memory)
    driver.wait(lambda: task.digest(overtime), overtime)
    return task.result(driver.reason)[0]


def search(
    model: Model,
    formula: str | None = None,
    *,
    method: str = "auto",
    seed: int = 0,
    fairness: str | Iterable[str] = (),
    heuristic: str | None = None,
    guideposts: str | Iterable[str] = (),
    bayes: float | None = None,
    stubborn: bool | None = None,
    bitstate: int | None = None,
    learned: FilePath | None = None,
    parameters: Mapping[str, float] | None = None,
    max_expanded: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> SearchResult:
    """Search for a deadlock, a witness of `EF p`, or a violation of `AG p`, `assertions` or LTL."""
    from satura.engines.search.methods.settings import Settings
    from satura.runtime.pools import Workers
    from satura.tasks.search.task import SearchTask

    settings = Settings(
        method=method,
        seed=seed,
        heuristic=heuristic,
        guideposts=_texts(guideposts) or None,
        bayes=bayes,
        stubborn=stubborn,
        bitstate=bitstate,
        learned=learned,
        parameters=dict(parameters or {}),
        max_expanded=max_expanded,
    )
    return _run(
        SearchTask(formula, _texts(fairness), settings, Workers(jobs, cluster)),
        model,
        timeout,
        max_memory,
    )


def replay(model: Model, trace: Trace | Why | FilePath) -> TraceCheck:
    """Check that a trace can fire and closes its loop, or that evidence shows its verdict."""
    from satura.formats.traces import is_evidence, read_document, saved_trace
    from satura.statespace.replay import replay as fire
    from satura.statespace.validity import require_valid_steps
    from satura.tasks.why.replaying import check_evidence, check_saved

    _require_model(model)
    if isinstance(trace, Why):
        return _to_the_end(partial(check_evidence, trace, model))
    if isinstance(trace, Trace):
        steps = trace
    elif is_evidence(document := read_document(trace)):
        return _to_the_end(partial(check_saved, document, model, str(trace)))[1]
    else:
        steps = saved_trace(document, str(trace)).trace
    replayed = _to_the_end(lambda budget: fire(model, steps, budget))
    require_valid_steps(model, steps, replayed.steps)
    return TraceCheck(valid=replayed.valid, fired=len(replayed.steps), reason=replayed.reason)


def from_pm4py(
    net: Any,
    initial_marking: Mapping[Any, int],
    final_marking: Mapping[Any, int] | None = None,
    *,
    ignore_timing: bool = False,
) -> Model:
    """Take the three values that pm4py's readers and discovery algorithms return."""
    from satura.formats import warn_if_empty
    from satura.formats.pm4py import read_pm4py

    model = read_pm4py(net, initial_marking, final_marking or {}, ignore_timing=ignore_timing)
    return _warned(warn_if_empty(model))


def save(
    model: Model, path: FilePath, *, format: str | None = None, drop: str | Iterable[str] = ()
) -> None:
    """Write a net as PNML, `.spn`, Tina or DOT, unless that would change its behaviour."""
    from satura.formats.writers import check_drop, output_format, write_net
    from satura.report.files import require_writable, write_whole

    _require_model(model)
    chosen = output_format(Path(path), format)
    dropped = [drop] if isinstance(drop, str) else list(drop)
    check_drop(dropped)
    require_writable(Path(path), model.sources)
    written = _to_the_end(lambda budget: write_net(model, chosen, budget, dropped))
    for warning in written.warnings:
        warnings.warn(warning, stacklevel=2)
    write_whole(Path(path), written.text)


def info(
    model: Model,
    *,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
) -> Info:
    """Size, class, invariants, bounds, dead transitions, liveness and reversibility."""
    from satura.tasks.info import InfoTask

    return _run(InfoTask(Options(jobs=jobs)), model, timeout, max_memory)


def show(model: Model, *shown: Iterable[Result] | Result | Trace | Info) -> View:
    """The page of `--report`: the model alone, or with these answers about it."""
    from satura.api.showing import section_for
    from satura.report.page import Page

    _require_model(model)
    page = Page(model.name, model, [section_for(model, each) for each in shown])
    driver = _Driver(Budget())
    return View(page.html(driver.wait(partial(page.prepare, driver.budget))), model.sources)


def _texts(given: str | Iterable[str]) -> tuple[str, ...]:
    texts = []
    for text in [given] if isinstance(given, str) else given:
        if not isinstance(text, str):
            raise TypeError(f"expected formulas as strings, not {type(text).__name__}")
        texts.append(text)
    return tuple(texts)


def _warned(model: Model) -> Model:
    for warning in model.warnings:
        warnings.warn(warning, stacklevel=3)
    return model


def _require_model(model: object) -> None:
    if not isinstance(model, Model):
        raise TypeError(f"expected a Model from satura.load(), not {type(model).__name__}")


class _Driver(Driver):
    def wait(self, work: Callable[[], object], budget: Budget | None = None) -> str | None:
        own_error = None
        try:
            reason = super().wait(work, budget)
        except UserCodeError as error:
            own_error = error.__cause__ or error
        if own_error is not None:  # as it was raised, with nothing of ours chained to it
            raise own_error
        if self.interrupted:
            raise KeyboardInterrupt
        return reason


def _run(task: Task[T], model: Model, timeout: float | None, max_memory: int | None) -> T:
    _require_model(model)
    return _Driver(make_budget(timeout, max_memory)).run(task, model)


def _to_the_end(work: Callable[[Budget], T]) -> T:
    """For work with no partial result and no time limit."""
    budget = Budget()
    finished: list[T] = []
    reason = _Driver(budget).wait(lambda: finished.append(work(budget)))
    if not finished:
        raise MemoryError(reason)
    return finished[0]
