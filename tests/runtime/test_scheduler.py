import itertools
import threading
from collections import Counter

import pytest
from solving import tune

from satura.kernel.core.meter import Meter
from satura.runtime import jobs
from satura.runtime.budget import Budget
from satura.runtime.jobs import MeteredJob, StepJob, ThreadJob
from satura.runtime.memory import resident_memory
from satura.runtime.scheduler import RoundRobin, Scheduler
from satura.runtime.time_sharing import TimeSharing


def stepping(name, cost, meter, log):
    def steps():
        while True:
            meter.spend(cost)
            log.append(name)
            yield

    return StepJob(steps(), meter)


def test_nested_schedulers_share_work_by_their_weights():
    meter, log, outer = Meter(Budget()), [], Scheduler()
    outer.add(stepping("heavy", 10, meter, log), 3)
    inner = outer.add(Scheduler())
    inner.add(stepping("quick", 1, meter, log))
    inner.add(stepping("slow", 10, meter, log))
    while meter.work < 8000:
        outer.step()
    turns = Counter(log)
    assert abs(turns["heavy"] - 600) <= 2
    assert abs(turns["slow"] - 100) <= 2
    assert abs(turns["quick"] - 1000) <= 20


def test_a_round_robin_ignores_costs_and_a_delay_holds_a_job_back():
    meter, log, outer = Meter(Budget()), [], Scheduler()
    outer.add(stepping("a", 5, meter, log))
    ring = outer.add(RoundRobin(), delay=10)
    ring.add(stepping("b", 1, meter, log))
    ring.add(stepping("c", 3, meter, log))
    for _ in range(8):
        outer.step()
    assert "".join(log) == "aaabcbac"


def test_a_job_that_fails_is_dropped_and_its_error_raised():
    scheduler, meter = Scheduler(), Meter(Budget())
    scheduler.add(StepJob((1 // n for n in (1, 0)), meter))
    other = scheduler.add(StepJob(iter([1, 2]), meter))
    with pytest.raises(ZeroDivisionError):
        scheduler.run()
    scheduler.run()
    assert (other.turns, scheduler.jobs) == (3, {})


def test_recursive_work_is_parked_by_its_meter_and_loses_nothing():
    log, scheduler = [], Scheduler()

    def descend(name, meter, depth):
        log.append(name)
        meter.spend(10)
        return depth and descend(name, meter, depth - 1)

    for name in "ab":
        meter = Meter(Budget())
        job = MeteredJob(lambda n=name, m=meter: descend(n, m, 5), meter, Budget())
        scheduler.add(job).turn_work = 20
    scheduler.run()
    assert "".join(log) == "aabb" * 3


class Clock:
    """Each poll of a job takes a millisecond."""

    now = 1.0

    def monotonic(self):
        return self.now


def share_time(monkeypatch, weights, members, cores, polls):
    """The polls that each job got, and the most jobs that ever ran at once."""
    clock, lock, ended = Clock(), threading.Lock(), []
    monkeypatch.setattr(jobs, "time", clock)
    scheduler = TimeSharing(Budget(), cores, ended.append)
    groups, counts, most = [scheduler.group(weight) for weight in weights], Counter(), [0]

    def work(job):
        while counts.total() < polls:
            job.check()
            with lock:
                most[0] = max(most[0], sum(other.is_running for other in started))
                counts[job] += 1
                clock.now += 0.001

    started = [groups[group].add(ThreadJob(work, Budget())) for group in members]
    scheduler.run()
    assert set(ended) == set(started)
    return [counts[job] for job in started], most[0]


def test_groups_get_time_by_their_weights_and_share_it_equally(monkeypatch):
    (heavy, first, second), most = share_time(monkeypatch, [6, 2], [0, 1, 1], 1, 16_000)
    assert most == 1
    assert abs(heavy - 12_000) < 400
    assert abs(first - second) < 400


def test_no_more_jobs_run_than_there_are_processors(monkeypatch):
    assert share_time(monkeypatch, [1] * 5, range(5), 2, 2000)[1] == 2


def test_a_sleeping_job_ends_when_it_is_cancelled():
    scheduler, unwound = TimeSharing(Budget(), 1, lambda job: None), threading.Event()

    def work(job):
        try:
            job.sleep()
        finally:
            unwound.set()

    scheduler.group(1).add(ThreadJob(work, Budget()))
    scheduler.run()
    assert scheduler.is_idle and not unwound.is_set()
    scheduler.cancel()
    assert unwound.wait(60)


@pytest.mark.parametrize("is_alone", [True, False])
def test_a_side_job_has_less_memory_and_starts_over_without_it(monkeypatch, is_alone):
    tune(monkeypatch, retry_pause=0)
    budget, limits, tries = Budget(max_memory=100 * resident_memory()), [], itertools.count()
    scheduler = TimeSharing(budget, 1, lambda job: None)
    group = scheduler.group(1)
    if not is_alone:
        group.add(ThreadJob(lambda job: job.sleep(), budget))

    def work(job):
        limits.append(round(job.max_memory / budget.max_memory, 2))
        if next(tries) < 2:
            raise MemoryError

    group.add(ThreadJob(work, budget)).gives_up_memory = True
    scheduler.run()
    scheduler.cancel()
    assert limits == [0.9 if is_alone else 0.6] * 3
