"""Random incremental linear programs, on the tableau, on HiGHS and on one after the other."""

import os
import random
from collections import Counter

import pytest
from scipy.optimize import linprog

from satura.kernel.core.meter import Meter
from satura.runtime.budget import Budget
from satura.structure.equation import linear_program, simplex
from satura.structure.equation.linear_program import LinearProgram, UpperBound

SEEDS = range(int(os.environ.get("SATURA_SEEDS", 30)))
INFEASIBLE = 2


def random_terms(rng, columns):
    chosen = sorted(rng.sample(range(columns), rng.randint(1, min(4, columns))))
    return tuple((column, rng.choice((-30, -2, -1, -1, 1, 1, 3))) for column in chosen)


def plain_solution(costs, bounds):
    rows = [[dict(terms).get(column, 0) for column in range(len(costs))] for terms, _ in bounds]
    return linprog(costs, rows, [value for _, value in bounds], options={"presolve": False})


@pytest.mark.parametrize("most_entries", [0, 40, 10_000])
def test_the_optimum_is_that_of_a_fresh_program(most_entries, monkeypatch):
    monkeypatch.setattr(linear_program, "_MOST_ENTRIES", most_entries)
    if most_entries == 10_000:
        monkeypatch.delattr(simplex, "Simplex")  # the tableau has to do it all
    seen = Counter()
    for seed in SEEDS:
        rng = random.Random(seed)
        columns = rng.randint(3, 12)
        costs = [rng.randint(-2, 3) for _ in range(columns)]
        program = LinearProgram(costs, Meter(Budget()))
        program.define([(((0, 1), (1, -1), (2, 2)), 3)])
        total = tuple((column, 1) for column in range(columns))
        program.limit(total, UpperBound(50))
        fixed = [(((0, 1), (1, -1), (2, 2)), 3), (((0, -1), (1, 1), (2, -2)), -3), (total, 50)]
        bounds, marks = [], []
        for _ in range(14):
            marks.append(program.mark())
            terms, value = random_terms(rng, columns), rng.randint(-6, 9)
            program.limit(terms, UpperBound(value, 1 << len(bounds)))
            bounds.append((terms, value))
            found, expected = program.solve(), plain_solution(costs, fixed + bounds)
            seen[expected.status] += 1
            if expected.status == INFEASIBLE:
                reasons = [bound for at, bound in enumerate(bounds) if found >> at & 1]
                assert plain_solution(costs, fixed + reasons).status == INFEASIBLE, seed
                kept = rng.randrange(len(bounds))
                program.undo(marks[kept])
                del bounds[kept:], marks[kept:]
                continue
            cost = sum(c * x for c, x in zip(costs, found, strict=True))
            assert cost == pytest.approx(expected.fun, abs=1e-6), seed
            for row, most in fixed + bounds:
                assert sum(weight * found[column] for column, weight in row) <= most + 1e-6
            asked = dict(random_terms(rng, columns))
            best = plain_solution([-asked.get(c, 0) for c in range(columns)], fixed + bounds)
            assert program.estimate(tuple(asked.items())) == pytest.approx(-best.fun, abs=1e-6)
    assert seen[0] > seen[INFEASIBLE] > 0


def test_a_sum_with_no_greatest_value():
    program = LinearProgram([1, 1], Meter(Budget()))
    program.limit(((0, 1), (1, -1)), UpperBound(3))
    assert program.estimate(((0, 1), (1, -1))) == 3
    assert program.estimate(((0, 1),)) is None
    assert program.solve() == [0, 0]
