"""A batch in progress."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from satura.batch.jobs import Job, Task, plan_jobs
from satura.batch.journal import Journal, Record, open_journal
from satura.batch.working import Parcel, blank_record, pack, run_job
from satura.model.budget import Budget
from satura.model.errors import InputError
from satura.model.results import reason_for
from satura.portfolio.executors import Workers

_OUT_OF_MEMORY = reason_for(MemoryError())


@dataclass(frozen=True, kw_only=True)
class Request:
    models: Sequence[Path]
    sweeps: Mapping[str, Sequence[float]]
    tasks: Sequence[Task]
    results: Path
    timeout_each: float | None = None
    retry: bool = False  # whether jobs that ended with a `reason` run again

    def __post_init__(self) -> None:
        if self.timeout_each is not None and not self.timeout_each > 0:
            raise InputError(f"--timeout-each takes seconds above 0, not {self.timeout_each}")


class Batch:
    """One thread calls `run`, and any other may ask for the `records` so far."""

    def __init__(self, request: Request, workers: Workers) -> None:
        self._request = request
        self._workers = workers
        self._records: dict[str, Record] = {}
        self.jobs: list[Job] = []
        self.resumed = 0  # jobs whose records were there already

    @property
    def finished(self) -> int:
        return len(self._records)

    def records(self) -> list[Record]:
        """In the order of the jobs."""
        return [self._records[job.key] for job in self.jobs if job.key in self._records]

    def run(self, budget: Budget) -> None:
        request, workers = self._request, self._workers
        budget.status = "finding the jobs"
        home = request.results.parent
        self.jobs = plan_jobs(request.models, request.sweeps, request.tasks, home, budget)
        with open_journal(request.results) as journal:
            for job in self.jobs:
                record = journal.records.get(job.key)
                if record is not None and not (request.retry and record.get("reason")):
                    self._records[job.key] = record
            self.resumed = self.finished
            waiting = [job for job in self.jobs if job.key not in self._records]
            budget.status = "running"
            if workers.cluster is None:
                workers = replace(workers, jobs=max(min(workers.threads, len(waiting)), 1))
            cramped = self._work_off(waiting, workers, journal, budget)
            self._work_off(cramped, replace(workers, jobs=1), journal, budget)

    def _work_off(
        self, jobs: list[Job], workers: Workers, journal: Journal, budget: Budget
    ) -> list[Job]:
        """Returns the jobs that had only a share of the memory, and ran out of it."""
        if not jobs:
            return []
        cramped, shares_memory = [], workers.cluster is None and workers.threads > 1
        work = partial(run_job, self._request.timeout_each)
        with closing(workers.run(work, self._parcels(jobs, journal, budget), budget)) as finished:
            for done in finished:
                record = done.value or blank_record(done.task.job) | {"reason": done.reason}
                if shares_memory and record["reason"] == _OUT_OF_MEMORY:
                    cramped.append(done.task.job)
                else:
                    self._keep(record, journal)
        return cramped

    def _parcels(self, jobs: list[Job], journal: Journal, budget: Budget) -> Iterator[Parcel]:
        for job in jobs:
            if self._workers.cluster is None:
                yield Parcel(job)
            elif isinstance(packed := pack(self._request.timeout_each, job, budget), Parcel):
                yield packed
            else:
                budget.check()  # the end of the whole batch is no result of this job
                self._keep(packed, journal)

    def _keep(self, record: Record, journal: Journal) -> None:
        journal.append(record)
        self._records[record["job"]] = record
