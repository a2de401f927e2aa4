"""The race, with slices so short that even a tiny net goes through many entrants."""

import gc
import itertools
import threading
import time
import weakref
from types import SimpleNamespace

import pytest
from nets_by_arcs import net, philosophers
from oracle import random_case
from solving import tune

from satura.engines.exploration import race
from satura.engines.exploration.entrant import Entrant, EntrantJob
from satura.engines.exploration.explore import explore
from satura.engines.options import Options
from satura.engines.unboundedness.job import PumpJob
from satura.kernel.core.meter import Meter
from satura.model.trace import UnboundedError
from satura.runtime.budget import Budget
from satura.runtime.errors import OutOfMemoryError, OutOfTimeError, TokenOverflowError
from satura.statespace.explicit.space import ExplicitSpace
from satura.statespace.mdd.exploration import MddExploration
from satura.structure.analysis import Analysis

one_and_two_jobs = pytest.mark.parametrize("jobs", [1, 2])


@pytest.fixture(autouse=True)
def short_slices(monkeypatch):
    tune(monkeypatch, first_round=20, first_round_per_factor=0)


@pytest.fixture(autouse=True)
def no_thread_is_left():
    before = set(threading.enumerate())
    yield
    for thread in set(threading.enumerate()) - before:
        thread.join(5)
        assert not thread.is_alive()


@pytest.fixture
def entrants(monkeypatch):
    """Weak references to the explorations on diagrams that have been run."""
    started, run = [], MddExploration.run

    def noting(self):
        started.append(weakref.ref(self))
        return run(self)

    monkeypatch.setattr(MddExploration, "run", noting)
    return started


class TightBudget(Budget):
    """Meets its memory limit at some of the polls of the entrants' threads."""

    def __init__(self, failing):
        super().__init__()
        self._failing = failing
        self._polls = itertools.count()
        self._referee = threading.current_thread()

    def check(self):
        if threading.current_thread() is not self._referee and next(self._polls) in self._failing:
            raise OutOfMemoryError("the memory limit was reached")


def assert_is_the_state_space(space, oracle):
    space.meter.allow(None)
    assert space.count(space.reachable) == len(oracle.states)
    assert all(space.contains(space.reachable, state) for state in oracle.states)
    assert space.count(space.dead) == len(oracle.dead)


@one_and_two_jobs
@pytest.mark.parametrize("engine", ["auto", "mdd"])
def test_the_answer_does_not_depend_on_the_winner(engine, jobs, entrants):
    for seed in range(8):
        model, oracle = random_case(seed)
        space = explore(model, Budget(), Options(engine=engine, jobs=jobs))
        assert_is_the_state_space(space, oracle)
    assert len(entrants) > 16


@one_and_two_jobs
@pytest.mark.parametrize("strategy", ["chaining", "bfs"])
def test_other_strategies_race_too(strategy, jobs):
    model, oracle = random_case(3)
    space = explore(model, Budget(), Options(strategy=strategy, jobs=jobs))
    assert_is_the_state_space(space, oracle)


@one_and_two_jobs
def test_the_losers_are_freed_without_the_cycle_collector(jobs, entrants):
    gc.disable()
    try:
        space = explore(net(*philosophers(5)), Budget(), Options(engine="mdd", jobs=jobs))
        alive = [entrant() for entrant in entrants if entrant()]
    finally:
        gc.enable()
    assert len(entrants) > 2
    assert all(exploration.encoding is space.encoding for exploration in alive)


@one_and_two_jobs
def test_the_race_outlives_a_passing_lack_of_memory(jobs):
    for seed in range(8):
        model, oracle = random_case(seed)
        # With two jobs, chance decides whom several failures hit, and they may end the last one.
        budget = TightBudget({seed, 3 * seed + 2} if jobs == 1 else {3 * seed})
        space = explore(model, budget, Options(jobs=jobs))
        budget.check = lambda: None
        assert_is_the_state_space(space, oracle)


def test_a_leader_that_starves_beside_another_gets_a_try_alone():
    both_running = threading.Barrier(2, timeout=30)

    class Starving:
        """The first pauses once, to let the second in. Then both fail together, once."""

        def __init__(self, pauses):
            self.meter, self.pauses, self.has_failed = Meter(Budget()), pauses, False

        def run(self):
            if self.has_failed:
                return "space"
            self.meter.spend(self.pauses * 100)
            self.has_failed = True
            both_running.wait()
            time.sleep(0.05 * self.pauses)  # the leader reports last
            raise OutOfMemoryError("the memory limit was reached")

        def progress(self):
            return 1

    waiting = [None, Entrant(Starving(0)), Entrant(Starving(1))]
    contest = race.Race(
        lambda leader: waiting.pop(),
        Budget(),
        first_round=10,
        cores=2,
        on_record=lambda *_: None,
        pump=PumpJob(Analysis(net(*philosophers(2))), Budget()),
    )
    assert contest.winner() == "space"


class Scripted:
    """Finishes after a round for each of its figures of progress. For None, it lacks memory."""

    def __init__(self, *figures):
        self.meter, self._figures = Meter(Budget()), list(figures)

    def run(self):
        while self._figures:
            self.meter.spend(10)
        return self

    def progress(self):
        return lacking_if_none(self._figures.pop(0))


def lacking_if_none(value):
    if value is None:
        raise OutOfMemoryError("the memory limit was reached")
    return value


def winner_of(*explorations):
    waiting = (Entrant(lacking_if_none(each)) for each in explorations)
    return race.Race(
        lambda leader: next(waiting, None),
        Budget(),
        first_round=10,
        cores=1,
        on_record=lambda *_: None,
        pump=PumpJob(Analysis(net(*philosophers(2))), Budget()),
    ).winner()


def test_the_leader_goes_on_without_memory_for_a_new_entrant():
    leader = Scripted(*range(20, 28))
    assert winner_of(leader, None) is leader
    with pytest.raises(OutOfMemoryError):
        winner_of(None)


def test_the_leader_goes_on_without_memory_to_measure_progress():
    leader = Scripted(20, 21, 22, None, None, 25)
    assert winner_of(leader, Scripted(*[15] * 9)) is leader
    leader = Scripted(*range(20, 28))
    assert winner_of(leader, Scripted(None, 1)) is leader


def test_an_entrant_is_not_dropped_for_starting_over(monkeypatch):
    """A dynamic order that starts over has fewer states than before."""
    tune(monkeypatch, entry_fee=3)
    first = Scripted(100, 1, 1, 1, 1, 1)
    assert winner_of(first, Scripted(20, 21)) is first


@one_and_two_jobs
def test_a_lasting_lack_of_memory_ends_it(jobs):
    with pytest.raises(OutOfMemoryError):
        explore(net(*philosophers(30)), TightBudget(range(5, 10**9)), Options(jobs=jobs))


@one_and_two_jobs
def test_cancelling_ends_it(jobs):
    budget, slices = Budget(), itertools.count()
    with pytest.raises(OutOfTimeError):
        explore(
            net(*philosophers(8)),
            budget,
            Options(jobs=jobs),
            on_record=lambda *_: budget.cancel() if next(slices) == 1 else None,
        )


@one_and_two_jobs
@pytest.mark.parametrize(
    ("error", "tokens", "arcs"),
    [
        (UnboundedError, {}, "?idle0 -> heap"),
        (TokenOverflowError, {"once": 1, "heap": 2**63 - 1}, "once ?eats0 -> heap"),
    ],
)
def test_what_is_true_of_the_net_ends_it(jobs, error, tokens, arcs):
    marked, transitions = philosophers(2)
    with pytest.raises(error):
        explore(net(marked | tokens, transitions | {"t": arcs}), Budget(), Options(jobs=jobs))


def entrant_with(*progress):
    job = EntrantJob(Entrant(SimpleNamespace(meter=Meter(Budget()))), [], Budget())
    job.progress = list(progress)
    return job


@pytest.mark.parametrize(
    ("newcomer", "leads", "is_hopeless"),
    [
        ((20, 22, 24), False, True),  # a repeat
        ((20, 22, 24.5), False, False),  # not worth the work of catching up
        ((20, 22, 25.5), True, False),
        ((12, 14, 16), False, False),
        ((5,), False, True),
    ],
)
def test_how_a_newcomer_compares_with_the_leader(newcomer, leads, is_hopeless):
    old, new = entrant_with(20, 22, 24, 26, 28), entrant_with(*newcomer)
    assert old.leads(new) != leads
    assert new.is_hopeless([old, new]) == is_hopeless
    assert not old.is_hopeless([old, new])


@pytest.mark.parametrize(("shared", "is_first"), [("", False), ("key", True)])
def test_on_many_places_a_search_goes_first_unless_it_is_hopeless(monkeypatch, shared, is_first):
    tune(monkeypatch, many_places=1, explicit_most_steps=3, first_round=10**9)
    steps = {f"t{i}": f"a{i} {shared} -> b{i}" for i in range(4)}
    model = net({"key": 1} | {f"a{i}": 1 for i in range(4)}, steps)
    assert isinstance(explore(model, Budget(), Options(jobs=1)), ExplicitSpace) == is_first
