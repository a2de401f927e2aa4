"""The state equation never refutes what is reachable, and refutes what it should."""

import os
import random
from collections import Counter

import numpy
import pytest
from highspy import Highs, HighsModelStatus
from oracle import random_atom, random_case
from reducible_nets import reducible_case
from solving import facts_of

import satura
from satura.formats.formulas import parse_property
from satura.kernel.core.meter import Meter
from satura.model import syntax as f
from satura.runtime.budget import Budget
from satura.structure.equation import linear_program
from satura.structure.equation.linear_program import LinearProgram, SolverError, UpperBound
from satura.structure.equation.solver import StateEquation

SEEDS = range(int(os.environ.get("SATURA_SEEDS", 30)))


def equation_of(model):
    return StateEquation(facts_of(model), Meter(Budget()))


def test_only_unreachable_conditions_are_refuted():
    seen = Counter()
    for seed in SEEDS:
        model, oracle = (random_case if seed % 2 else reducible_case)(seed)
        equation, rng = equation_of(model), random.Random(seed)
        for _ in range(8):
            a, b, c = (random_atom(rng, model) for _ in range(3))
            target = f.And((a, f.Or((b, f.Not(c)))))
            is_refuted = equation.solve(target) is None
            assert not (is_refuted and oracle.satisfying(target)), (seed, target)
            seen[is_refuted, bool(oracle.satisfying(target))] += 1
    assert seen[True, False] > 2 * seen[False, False] > 0


def test_mutual_exclusion_by_flags_needs_a_trap(spn):
    model = satura.load(
        spn("""
        place idle[0..1] = 1, asking[0..1], critical[0..1], lowered[0..1] = 1
        for i in 0..1 {
          transition ask[i]: idle[i] + lowered[i] -> asking[i]
          transition enter[i]: asking[i] + lowered[1-i] -> critical[i] + lowered[1-i]
          transition leave[i]: critical[i] -> idle[i] + lowered[i]
        }""")
    )
    both = parse_property("critical[0] > 0 & critical[1] > 0", model).query
    assert equation_of(model).solve(both, refine=False) is not None
    assert equation_of(model).solve(both) is None


def test_whole_numbers_refute_what_fractions_allow(spn):
    model = satura.load(spn("place on = 1, p\ntransition add: on -> on + 2*p"))
    assert equation_of(model).solve(parse_property("p == 7", model).query) is None
    assert equation_of(model).solve(parse_property("p == 8", model).query).firings == {0: 4}


def test_a_certificate_is_checked_in_whole_numbers():
    program = LinearProgram([0, 0], Meter(Budget()))
    program.limit(((0, 1), (1, 1)), UpperBound(3, reasons=1))
    program.limit(((0, -1), (1, -2)), UpperBound(-7, reasons=2))
    assert program.solve() == 3
    first, second = (program.rows.index(((0, 1), (1, weight))) for weight in (1, 2))
    assert program.refutes({first: 2, second: -1}) == 3
    assert program.refutes({first: 3, second: -1}) is None
    assert program.refutes({first: 1, second: -1}) is None


def test_a_false_certificate_is_no_proof(monkeypatch):
    monkeypatch.setattr(linear_program, "_MOST_ENTRIES", 0)
    program = LinearProgram([0, 0], Meter(Budget()))
    program.limit(((0, 1), (1, 1)), UpperBound(3))
    monkeypatch.setattr(Highs, "getModelStatus", lambda _: HighsModelStatus.kInfeasible)
    monkeypatch.setattr(Highs, "getDualRay", lambda _: (None, True, numpy.array([-1.0])))
    with pytest.raises(SolverError):
        program.solve()
