"""The default way to check: the exploration of the whole model, and every other engine beside it.

The exploration goes alone at first, so a small model loads nothing else. From then on this thread
coordinates: it takes the jobs' reports, simplifies the properties, and starts and ends jobs.
"""

import math
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from satura.ctl.answers import Answers
from satura.ctl.checker import INITIAL_STATE, ON_THE_FLY, Checker
from satura.logic.syntax import Fairness, Property
from satura.model.budget import Budget
from satura.model.errors import InputError, LimitError
from satura.model.results import Result, reason_for
from satura.model.system import Model
from satura.portfolio.options import Options
from satura.portfolio.scheduler import Job, Scheduler, Team
from satura.portfolio.whole import explorer

if TYPE_CHECKING:
    from satura.portfolio.board import Board
    from satura.portfolio.crew import Crew

HEAD_START_SECONDS = 0.25  # of processor time
PATIENCE_SECONDS = 3.0  # the least that the others get, with no time limit, once it has failed

_TICK_SECONDS = 0.02
_UPDATE_SHARE = 10  # the coordinator takes at most about one part in this many of the time
_MAIN_WEIGHTS = {"net": 6, "program": 15}  # less can be proved of a program without its states
_SIDE_MEMORY = 0.6  # of the limit: above it, the others give up their memory to the exploration
_RETRIES, _RETRY_SECONDS = 4, 0.5  # of a job that met the memory limit; its pauses grow
# A kernel takes the interpreter's lock every few milliseconds, and must not wait as long for it.
_SWITCH_SECONDS = 0.0002


class WorkerWarning(RuntimeWarning):
    """A job ended in an error, which is a fault in Satura. The others went on."""


class Portfolio:
    """One thread calls `run`, and any other may read `answers` meanwhile."""

    def __init__(
        self,
        model: Model,
        properties: Sequence[Property],
        answers: Answers,
        options: Options,
        *,
        traces: bool,
        fairness: Sequence[Fairness] = (),
        without: str | None = None,
    ) -> None:
        """Going `without` an engine, to check its answers, also goes without simplifications."""
        self._model, self._properties, self._answers = model, properties, answers
        self._options = options
        self._traces, self._fairness, self._without = traces, fairness, without
        self._reports: SimpleQueue[tuple[Any, Result] | Exception | None] = SimpleQueue()
        self._team: tuple[Board, Crew] | None = None
        self._reason = "no engine could decide it"

    def run(self, budget: Budget) -> None:
        options, without = self._options, self._without
        if without in ("mdd", "explicit"):
            self._options = replace(options, engine="explicit" if without == "mdd" else "mdd")
        if self._fairness or not options.is_automatic or without == INITIAL_STATE:
            self._explore(self._checker(self._answers, budget, options), budget, self._options)
            return
        self._scheduler = Scheduler(budget, self._cores, lambda: self._reports.put(None))
        self._view = self._answers.view()
        self._main = Job(
            self._scheduler, Team(_MAIN_WEIGHTS[self._model.kind]), cores=(self._cores + 1) // 2
        )
        checker = self._checker(self._view, self._main, options)
        interval = sys.getswitchinterval()
        try:
            self._scheduler.start(self._main, lambda: self._run_main(checker))
            self._coordinate(checker, budget)
            for index in self._answers.open:
                self._answers.give_up(index, self._view.reasons.get(index, self._reason))
        finally:
            self._scheduler.cancel_all()
            sys.setswitchinterval(interval)
            for index, reason in list(self._view.reasons.items()):
                self._answers.give_up(index, reason)

    @property
    def _cores(self) -> int:
        return self._options.processors

    def _checker(self, answers: Answers, budget: Budget, options: Options) -> Checker:
        return Checker(
            self._model,
            self._properties,
            budget,
            traces=self._traces,
            fairness=self._fairness,
            on_the_fly=options.engine in ("auto", "explicit") and self._without != ON_THE_FLY,
            answers=answers,
            glances=self._without != INITIAL_STATE,
        )

    def _explore(self, checker: Checker, budget: Budget, options: Options) -> None:
        self._kept = checker  # with its state space
        checker.run(explorer(self._model, budget, options))

    def _run_main(self, checker: Checker) -> None:
        job = self._main
        try:
            job.check()
            self._explore(checker, job, replace(self._options, jobs=job.cores))
        except (LimitError, MemoryError) as error:
            self._reason = reason_for(error)
        except Exception as error:
            self._reason = f"the exploration failed: {error!r}"
            self._reports.put(error)

    def _start_side(self, work: Callable[[Job], None], team: Team) -> Job:
        job = Job(self._scheduler, team)

        def run() -> None:
            try:
                for retry in count():
                    if retry > _RETRIES and self._main.is_over:
                        return
                    share = 1 if self._main.is_over else _SIDE_MEMORY
                    job.given_memory = int(share * self._scheduler.budget.max_memory)
                    with suppress(MemoryError):
                        job.sleep(min(retry, _RETRIES) * _RETRY_SECONDS)
                        return work(job)
            except LimitError:
                pass
            except Exception as error:
                self._reports.put(error)

        self._scheduler.start(job, run)
        return job

    def _coordinate(self, checker: Checker, budget: Budget) -> None:
        started, opens_at = time.monotonic(), time.process_time() + HEAD_START_SECONDS
        next_update, gives_up_at, known = 0.0, math.inf, -1
        has_news = False
        while True:
            was_idle = self._scheduler.is_idle
            has_news |= self._take_reports()
            with suppress(MemoryError):  # that is for the jobs to settle
                budget.check()
            budget.status = self._main.status
            if not self._answers.open:
                if self._team is not None:
                    self._team[1].assign({})
                if self._main.is_over or not checker.is_tracing:
                    return
            elif self._team is None:
                if self._main.is_over or time.process_time() >= opens_at:
                    self._open(checker, budget)
            elif has_news or known != len(self._answers.decided):
                if time.monotonic() >= next_update:
                    before, has_news, known = time.thread_time(), False, len(self._answers.decided)
                    self._update(checker, *self._team)
                    next_update = time.monotonic() + _UPDATE_SHARE * (time.thread_time() - before)
            else:
                self._team[1].review()
                if was_idle and self._scheduler.is_idle and self._reports.empty():
                    return
            if self._main.is_over and budget.deadline == math.inf:
                now = time.monotonic()
                gives_up_at = min(gives_up_at, now + max(PATIENCE_SECONDS, now - started))
                if now > gives_up_at:
                    return
            self._scheduler.dispatch()

    def _take_reports(self) -> bool:
        """Waits a moment for the first. Says whether the board has learned anything."""
        has_news = False
        with suppress(Empty):
            report = self._reports.get(timeout=_TICK_SECONDS)
            while True:
                if isinstance(report, InputError):
                    raise report
                if isinstance(report, Exception):
                    message = f"a worker failed, and the others go on: {report!r}"
                    warnings.warn(message, WorkerWarning, stacklevel=1)
                elif report is not None and self._team is not None:
                    self._team[0].learn(*report)
                    has_news = True
                report = self._reports.get_nowait()
        return has_news

    def _open(self, checker: Checker, budget: Budget) -> None:
        from satura.portfolio.board import Board
        from satura.portfolio.crew import Crew
        from satura.portfolio.setting import Setting

        sys.setswitchinterval(_SWITCH_SECONDS)
        setting = Setting(self._model, self._options, traces=self._traces, without=self._without)
        simplifies = self._without is None
        timed = Budget(timeout=budget.deadline - time.monotonic(), max_memory=sys.maxsize)
        self._team = (
            Board(self._model, self._properties, self._answers, timed, simplifies=simplifies),
            Crew(setting, self._start_side, lambda *report: self._reports.put(report)),
        )
        checker.share(lambda *report: self._reports.put(report))

    def _update(self, checker: Checker, board: "Board", crew: "Crew") -> None:
        for index, result in board.update():
            checker.accept(index, result if self._traces else replace(result, trace=None))
        for index, query in board.restated.items():
            checker.restate(index, query)
        crew.assign(board.goals)
        crew.review()
