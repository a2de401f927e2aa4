import contextlib
import random

import programs
import pytest
from programs import op

from satura.model.expressions import Assign, Element, Read, Say, Store
from satura.model.factors import split_guard
from satura.model.inspection import effect_reads, effect_writes, is_real, reads
from satura.model.rewriting import fold, substitute, substitute_effect

RANGES = {0: (0, 2), 1: (0, 2), 2: (-2, 1)}


def some_values(rng, count):
    return tuple(rng.choices(range(-2, 4), k=count))


@pytest.mark.parametrize("seed", range(4))
def test_substitution_keeps_the_value(seed):
    rng = random.Random(seed)
    for _ in range(400):
        expression = programs.random_expression(rng, range(4), 3, real=rng.random() < 0.3)
        replacements = {
            v: programs.random_expression(rng, range(4), rng.randrange(2))
            for v in rng.sample(range(4), rng.randrange(4))
        }
        result, values = substitute(expression, replacements), some_values(rng, 4)
        assert is_real(result) == is_real(expression)
        with contextlib.suppress(OverflowError):
            seen = [programs.evaluate(replacements.get(v, Read(v)), values) for v in range(4)]
            expected = programs.evaluate(expression, seen)
            assert programs.evaluate(result, values) == pytest.approx(expected, nan_ok=True)
            if not is_real(expression):
                assert substitute(expression, dict(enumerate(seen))) == expected


def test_folding_simplifies():
    x, test = Read(0), op("<", Read(0), 3)
    assert fold("and", 1, test) == fold("or", test, 0) == test
    assert fold("and", test, 0) == fold("*", x, 0) == 0
    assert fold("and", x) == op("!=", x, 0)
    assert fold("+", 0, x) == fold("-", x, 0) == fold("if", 2, x, 7) == x
    assert fold("not", test) == op(">=", x, 3)


@pytest.mark.parametrize("seed", range(2))
def test_a_renamed_effect_has_the_same_runs(seed):
    rng = random.Random(seed)
    for _ in range(300):
        effect, state = programs.random_effect(rng, RANGES, 2, 1), some_values(rng, 3)
        mirrored = substitute_effect(effect, {v: Read(2 - v) for v in range(3)})
        with contextlib.suppress(OverflowError):
            expected = [run._replace(state=run.state[::-1]) for run in programs.runs(effect, state)]
            assert list(programs.runs(mirrored, state[::-1])) == expected


def test_a_store_at_a_known_index_becomes_an_assignment():
    effect = (Store(Element((0, 1), Read(2)), 5),)
    assert substitute_effect(effect, {2: 1}) == (Assign(1, 5),)
    assert not effect_writes(substitute_effect(effect, {2: 2}))
    with pytest.raises(ValueError, match="renamed"):
        substitute_effect(effect, {0: 1})


@pytest.mark.parametrize("seed", range(30))
def test_an_event_ignores_the_variables_that_it_does_not_declare(seed):
    rng = random.Random(seed)
    model, graph = programs.random_case(seed)
    for state in rng.sample(sorted(graph.states), 8):
        for index, event in enumerate(model.events):
            read = reads(*event.guard) | effect_reads(event.effect)
            other = tuple(x if v in read else 9 + v for v, x in enumerate(state))
            if index not in graph.steps[state]:
                continue
            assert all(programs.evaluate(condition, other) for condition in event.guard)
            silent = [s if not isinstance(s, Say) else Assign(-9, 0) for s in event.effect]
            twins = zip(graph.steps[state][index], programs.runs(silent, other), strict=True)
            for run, twin in twins:
                assert (run.weight, run.signals) == (twin.weight, twin.signals)
                for v, value in enumerate(twin.state):
                    is_kept = (run.state[v], value) == (state[v], other[v])
                    assert is_kept or (v in effect_writes(event.effect) and value == run.state[v])


def test_a_split_guard_holds_when_the_whole_does():
    rng = random.Random(0)
    for _ in range(1000):
        guard = [programs.random_test(rng, RANGES), programs.random_expression(rng, range(3), 1)]
        (tests, others), values = split_guard(guard), some_values(rng, 3)
        with contextlib.suppress(OverflowError):
            expected = all(programs.evaluate(condition, values) for condition in guard)
            passes = all(test.low <= values[test.variable] <= test.high for test in tests)
            assert (passes and all(programs.evaluate(c, values) for c in others)) == expected
