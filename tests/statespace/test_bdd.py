import random
import subprocess
import sys
from pathlib import Path

import dd
import pytest
from oracle import Oracle, random_case, random_terms, total

from satura.model import syntax as f
from satura.model.expressions import MAX_VALUE, Assign, compare, increase
from satura.model.system import Event, Model, Variable
from satura.runtime.budget import Budget
from satura.runtime.errors import (
    OutOfMemoryError,
    OutOfTimeError,
    OutOfWorkError,
    TokenOverflowError,
)
from satura.runtime.memory import resident_memory
from satura.statespace.bdd import BddExploration


@pytest.fixture(params=["dd.cudd", "dd.autoref"])
def backend(request, monkeypatch):
    monkeypatch.setattr(dd, "BDD", pytest.importorskip(request.param).BDD)


def explore(model, order=None, budget=None):
    order = range(len(model.variables)) if order is None else order
    return BddExploration(model, budget or Budget(), order).run()


def net(tokens, *moves):
    """Each move is a {place: change}, and needs the tokens that it takes."""
    events = [
        Event(
            f"t{i}",
            f"t{i}",
            tuple(compare(p, ">=", -change) for p, change in move.items() if change < 0),
            tuple(increase(p, change) for p, change in move.items()),
        )
        for i, move in enumerate(moves)
    ]
    variables = [Variable(f"p{i}", f"p{i}", count) for i, count in enumerate(tokens)]
    return Model("net", tuple(variables), tuple(events))


def switches(count):
    """Independent switches. Switch `i` is the places `i` and `count + i`."""
    moves = [{i: -1, count + i: 1} for i in range(count)]
    return net([1] * count + [0] * count, *moves)


def paired(count):
    return [place for i in range(count) for place in (i, count + i)]


def members(space, states):
    found = set()
    while states:
        state = space.pick(states)
        assert state not in found
        found.add(state)
        states -= space.singleton(state)
    return found


def set_of(space, states):
    found = space.reachable - space.reachable
    for state in states:
        found |= space.singleton(state)
    return found


def assert_agrees(space, oracle, rng):
    model, everything = oracle.model, sorted(oracle.states)
    assert members(space, space.reachable) == oracle.states
    assert space.count(space.reachable) == len(oracle.states)
    assert space.count_edges() == oracle.edges
    assert space.largest_value() == oracle.largest_value
    assert space.dead == set_of(space, oracle.dead)

    for _ in range(3):
        terms = random_terms(rng, model)
        bound = total(terms, rng.choice(everything)) + rng.choice([-1, 0, 0, 1])
        assert space.maximum(terms) == oracle.maximum(terms)
        expected = oracle.satisfying(f.Comparison(terms, "<=", bound))
        assert members(space, space.at_most(terms, bound)) == expected
    events = tuple(rng.sample(range(len(model.events)), 2))
    assert members(space, space.enabling(events)) == oracle.satisfying(f.Fireable(events))

    few, many = (frozenset(s for s in everything if rng.random() < p) for p in (0.2, 0.8))
    goal, hold = set_of(space, few), set_of(space, many)
    assert space.count(hold) == len(many)
    assert {state for state in everything if space.contains(goal, state)} == few
    after = {target for state in few for target in oracle.successors(state)}
    assert members(space, space.successors(goal, hold)) == after & many
    before = {state for state in many if oracle.successors(state) & few}
    assert members(space, space.predecessors(goal, hold)) == before
    until = {state for state in everything if oracle.distance(state, many, few) < len(everything)}
    assert members(space, space.until(hold, goal)) == until
    for _ in everything:
        many = {s for s in many if s in oracle.dead or oracle.successors(s) & many}
    assert members(space, space.globally(hold)) == many


@pytest.mark.parametrize("seed", range(8))
def test_every_method_agrees_with_the_oracle(backend, seed):
    model, oracle = random_case(seed, most=40)
    rng = random.Random(seed)
    order = rng.sample(range(len(model.variables)), len(model.variables))
    space = explore(model, order)
    assert space.engine == "bdd"
    assert_agrees(space, oracle, rng)


def test_counts_of_many_nets():
    for seed in range(50):
        model, oracle = random_case(seed)
        space = explore(model)
        assert (space.count(space.reachable), space.count_edges()) == (
            len(oracle.states),
            oracle.edges,
        ), seed


def test_tokens_pass_32_bits(backend):
    model = net([2, 0, 0], {0: -1, 1: 2**40 + 1}, {1: -(2**40), 2: 2**33})
    assert_agrees(explore(model), Oracle(model), random.Random(0))


def test_values_below_zero_and_resets_beyond_the_first_width(backend):
    variables = (Variable("x", "x", -1, low=-3), Variable("y", "y", 5, low=5))
    events = (
        Event("down", "down", (compare(0, ">=", -2),), (increase(0, -1),)),
        Event("jump", "jump", (compare(0, "==", -3),), (Assign(0, 6), Assign(1, 1000))),
    )
    model = Model("net", variables, events)
    assert_agrees(explore(model), Oracle(model), random.Random(0))


def test_the_greatest_value_fits_and_one_more_is_refused(backend):
    assert explore(net([1, 0], {0: -1, 1: MAX_VALUE})).largest_value() == MAX_VALUE
    with pytest.raises(TokenOverflowError):
        explore(net([2, 0], {0: -1, 1: 2**62}))


def test_a_state_too_wide_for_the_encoding_is_in_no_set(backend):
    space = explore(switches(1))
    assert not space.singleton((3, 0))
    assert not space.contains(space.reachable, (-1, 0))


def test_counts_are_exact_beyond_floats(backend):
    moves = [move for i in range(0, 120, 3) for move in ({i: -1, i + 1: 1}, {i: -1, i + 2: 1})]
    space = explore(net([1, 0, 0] * 40, *moves))
    assert space.count(space.reachable) == 3**40
    assert space.count_edges() == 80 * 3**39


@pytest.mark.parametrize(("model", "edges"), [(net([]), 0), (net([], {}), 1), (net([0]), 0)])
def test_nets_without_places_or_transitions(backend, model, edges):
    space = explore(model)
    assert members(space, space.reachable) == {model.initial_state}
    assert (space.count(space.reachable), space.count_edges()) == (1, edges)
    assert (space.largest_value(), space.maximum(())) == (0, 0)


def test_a_diagram_deeper_than_the_recursion_limit(backend):
    size = sys.getrecursionlimit() + 100
    space = explore(net([1] + [0] * size, {0: -1, size: 1}))
    assert space.count(space.reachable) == 2


def test_the_least_allowance_still_makes_progress(backend):
    model, oracle = random_case(3)
    exploration = BddExploration(model, Budget(), range(len(model.variables)))
    space, stops = None, 0
    while space is None:
        exploration.meter.allow(2)
        try:
            space = exploration.run()
        except OutOfWorkError:
            stops += 1
    space.meter.allow(None)
    assert stops > 3
    assert members(space, space.reachable) == oracle.states


def test_an_unbounded_net_runs_out_of_time(backend):
    with pytest.raises(OutOfTimeError):
        explore(net([0], {0: 1}), budget=Budget(timeout=0.1))


def test_a_bad_order_runs_out_of_memory_where_a_good_one_does_not():
    pytest.importorskip("dd.cudd")
    budget = Budget(max_memory=resident_memory() + (40 << 20))
    space = explore(switches(40), paired(40), budget)
    assert space.count(space.reachable) == 2**40
    with pytest.raises(OutOfMemoryError):
        explore(switches(40), budget=budget)


HELD_BY_TRACEBACKS = """
import gc, importlib, sys, dd
from oracle import random_net
from satura.runtime.budget import Budget
from satura.runtime.errors import OutOfWorkError
from satura.statespace.bdd import BddExploration

def stopped():
    model = random_net(0)
    space = BddExploration(model, Budget(), range(len(model.variables))).run()
    space.meter.allow(1000)
    try:
        space.count(space.reachable)
    except OutOfWorkError as error:
        cycle = error
        return cycle

dd.BDD = importlib.import_module(sys.argv[1]).BDD
assert stopped()
gc.collect()
until_exit = stopped()
"""


def test_diagrams_that_a_traceback_holds_are_freed_quietly(backend):
    command = [sys.executable, "-c", HELD_BY_TRACEBACKS, dd.BDD.__module__]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_an_order_has_to_be_a_permutation():
    with pytest.raises(ValueError, match="each variable once"):
        explore(switches(1), [0, 0])
