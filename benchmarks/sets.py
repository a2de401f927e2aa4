"""What a kept state space, its sets and a user's own walk cost, in processor time."""

import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

import satura
from satura.runtime.memory import resident_memory

MODELS = Path(__file__).parents[1] / "models"
QUESTIONS = [
    "EF deadlock",
    "AG !(eating[0] & eating[1])",
    "EF (eating[0] & eating[2])",
    "AG EF initial",
    "AG (waiting[0] -> EF eating[0])",
    "AG (waiting[0] -> AF eating[0])",
    "E[thinking[0] U eating[1]]",
    "EG !eating[0]",
    "AG (eating[500] -> EX thinking[500])",
    "AG fork[7] + waiting[7] + eating[7] <= 1",
]


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def questions(net: satura.Model) -> None:
    def checks(*, traces: bool) -> None:
        space = satura.explore(net, jobs=1)
        assert all(space.check(formula, traces=traces)[0].decided for formula in QUESTIONS)

    def sets() -> None:
        space = satura.explore(net, jobs=1)
        for formula in QUESTIONS:
            space.where(formula).count()

    def whole(*, traces: bool) -> None:
        assert all(result.decided for result in satura.check(net, QUESTIONS, traces=traces, jobs=1))

    whole(traces=False)  # so that no figure includes the imports
    print(f"explore, and ten sets counted: {seconds(sets):.2f} s")
    for traces in (False, True):
        one, ten = (seconds(partial(work, traces=traces)) for work in (whole, checks))
        print(f"traces={traces}: one check {one:.2f} s, explore and ten checks {ten:.2f} s")


def first_state(net: satura.Model) -> None:
    states = satura.explore(net, jobs=1).where("!deadlock")
    spent = seconds(lambda: next(iter(states)))
    print(f"the first state of {states!r}: {1000 * spent:.0f} ms")


def dropped_sets(net: satura.Model) -> None:
    """Each set is new, since it lacks another state."""
    space, rng = satura.explore(net, jobs=1), Random(0)
    every, start = space.states, time.process_time()
    for done in range(1000, 100_001, 1000):
        for state in every.sample(1000, seed=rng.getrandbits(32)):
            assert every - space.of([state])
        if done in (1000, 10_000, 50_000, 100_000):
            spent = time.process_time() - start
            print(f"after {done:,} sets: {resident_memory() / 1e6:.0f} MB, {spent:.1f} s")


def own_walk(net: satura.Model) -> None:
    """Two lengths are subtracted, to leave out what is not a step."""

    def uniform(state: Mapping[str, int], enabled: Sequence[str], rng: Random) -> str:
        return rng.choice(enabled)

    def step(method: str | Callable[..., str], steps: int) -> float:
        walk = partial(satura.walk, net, method, runs=1, count_timeout=0, jobs=1)
        long, short = (seconds(partial(walk, steps=n)) for n in (2 * steps, steps))
        return (long - short) / steps

    own = median(step(uniform, 200_000) for _ in range(3))
    compiled = median(step("pure", 2_000_000) for _ in range(3))
    print(
        f"a step: {1e9 * own:.0f} ns own, {1e9 * compiled:.0f} ns compiled, {own / compiled:.0f}x"
    )


def main() -> None:
    table = satura.load(MODELS / "philosophers.spn", {"N": 30})
    dropped_sets(table)
    own_walk(satura.load(MODELS / "kanban.spn", {"N": 5}))
    table = satura.load(MODELS / "philosophers.spn", {"N": 1000})
    first_state(table)
    questions(table)


if __name__ == "__main__":
    main()
