"""A race of explorations of one Model, as a policy of the scheduler. The first to finish wins.

Each runs in rounds that double its work. One that has found more states than the others had, for
the same work, gets a greater weight; new entrants are let in as the rounds grow.
"""

from collections.abc import Callable, Iterator
from typing import Any

from satura.engines.exploration.entrant import Entrant, EntrantJob
from satura.engines.unboundedness.job import PumpJob
from satura.kernel.core.meter import Meter
from satura.runtime import tuning
from satura.runtime.budget import Budget
from satura.runtime.jobs import Job, StepJob
from satura.runtime.scheduler import Scheduler
from satura.statespace.mdd.exploration import MddExploration
from satura.statespace.protocol import Exploration, StateSpace

# Gives the next entrant, or None when there are no more. It is told the best paused one, if any.
Entrants = Callable[[Exploration | None], Entrant | None]
# Is told of a paused exploration that has found more than any before, and its last round's work.
OnRecord = Callable[[Exploration, int], None]


class Race(Scheduler):
    def __init__(
        self,
        entrants: Entrants,
        budget: Budget,
        *,
        first_round: int,
        cores: int,
        pump: PumpJob,
        on_record: OnRecord,
    ) -> None:
        super().__init__()
        self._budget, self._most_cores = budget, cores
        self._first_round, self._on_record = first_round, on_record
        self._finished: list[StateSpace[Any]] = []
        self._entered = 0
        self._rounds = 0
        self._most = 0.0  # the best progress so far
        self._failure: BaseException | None = None
        self._pump = self.add(pump)
        self.add(StepJob(self._admit(entrants), Meter(budget)))

    def winner(self) -> StateSpace[Any]:
        try:
            while not self._finished:
                if all(job is self._pump for job in self.jobs):
                    assert self._failure is not None
                    raise self._failure
                # Alone at first, so that an easy net never waits for the others.
                self.cores = min(self._most_cores, self._budget.cores) if self._rounds else 1
                self.step(tuning.TUNING.longest_turn)
                self._budget.status = self._status()
            return self._finished[0]
        finally:
            self.cancel()

    def priority(self, job: Job) -> float:
        """An entrant's work after one more round, counted in first rounds, over its weight."""
        tuned = tuning.TUNING
        if job is self._pump:
            return 0
        if not isinstance(job, EntrantJob):
            fee = tuned.entry_fee * (tuned.eager_entry if self._diagrams_trail() else 1)
            return float(fee * self._entered**tuned.entry_power)
        rounds, (_, weight, work_per_state) = len(job.progress), job.entrant
        if not rounds:
            return 0
        if weight is not None:
            if job.service < tuned.explicit_lead_work and job.may_end_soon and not self._ahead(job):
                weight = max(weight, tuned.explicit_lead_weight)
            # There is no use in going on before it could visit the states that others have found.
            needed = work_per_state * 2 ** min(self._most, 100) / self._first_round
            return float(max(2**rounds, needed) / weight)
        return float(2**rounds * (1 + self._ahead(job)) ** tuned.rank_power)

    def _diagrams_trail(self) -> bool:
        """Behind an explicit search that will not finish, which shows that their orders are bad."""
        searches = (job for job in self._entrants() if job.progress and not job.is_ranked)
        return any(not job.may_end_soon and not self._ahead(job) for job in searches)

    def _ahead(self, job: EntrantJob) -> int:
        rivals = (other for other in self._entrants() if other.progress and other.is_ranked)
        return sum(other.leads(job) for other in rivals)

    def review(self, job: Job) -> None:
        if self._finished:
            return
        if isinstance(job.error, MemoryError):
            self._make_room(job)
        elif job.is_over or not isinstance(job, EntrantJob):
            super().review(job)
        else:
            self._end_round(job)
            self._drop_hopeless()

    def _status(self) -> str:
        """The states as of the best round so far, and the nodes as of now."""
        explorations = (job.entrant.exploration for job in self._entrants())
        forests = [e.encoding.forest for e in explorations if isinstance(e, MddExploration)]
        parts = [f"over 1e{int(self._most * 0.30103)} states so far" if self._most else "exploring"]
        if forests:
            parts.append(f"{sum(forest.peak_node_count for forest in forests):,} nodes")
        if len(forests) > 1:
            parts.append(f"{len(forests)} orders")
        return ", ".join(parts)

    def _entrants(self) -> list[EntrantJob]:
        return [job for job in self.jobs if isinstance(job, EntrantJob)]

    def _admit(self, entrants: Entrants) -> Iterator[None]:
        while self._enter(entrants):
            yield

    def _enter(self, entrants: Entrants) -> bool:
        paused = [job for job in self._entrants() if job.is_ranked and not job.is_running]
        leader = _leader(paused)
        if (entrant := entrants(leader.entrant.exploration if leader else None)) is None:
            return False
        self.add(EntrantJob(entrant, self._finished, self._budget)).turn_work = self._first_round
        self._entered += 1
        for job in (field := self._entrants()):
            job.had_company |= len(field) > 1
        return True

    def _end_round(self, job: EntrantJob) -> None:
        exploration, work = job.entrant.exploration, job.turn_work
        job.turn_work = self._first_round << len(job.progress)
        try:
            progress = exploration.progress()
        except MemoryError:  # it copies the diagram, which may yet be finished without a copy
            self._keep_only(_leader(self._entrants()))
            progress = job.progress[-1] if job.progress else 0
        job.progress.append(progress)
        job.had_company = len(self._entrants()) > 1
        self._rounds += 1
        self._pump.grant(int(work * tuning.TUNING.pump_weight))
        if progress > self._most:
            self._most = progress
            self._on_record(exploration, work)

    def _drop_hopeless(self) -> None:
        ranked = [job for job in self._entrants() if job.progress and job.is_ranked]
        for job in ranked[:]:
            if not job.is_running and job.entrant.weight is None and job.is_hopeless(ranked):
                self.remove(job)
                ranked.remove(job)  # or two could each be dropped for the other

    def _make_room(self, starved: Job) -> None:
        """Only the leader is worth its memory, unless it is alone and still has too little."""
        self._failure = starved.error
        was_alone = isinstance(starved, EntrantJob) and not starved.had_company
        self._keep_only(leader := None if was_alone else _leader(self._entrants()))
        if leader is starved:
            leader.had_company = False
            leader.restart(0)
        else:
            self.remove(starved)

    def _keep_only(self, leader: EntrantJob | None) -> None:
        for job in self._entrants():
            if job is not leader:
                self.remove(job)


def _leader(jobs: list[EntrantJob]) -> EntrantJob | None:
    return max(jobs, key=lambda job: job.progress[-1:], default=None)
