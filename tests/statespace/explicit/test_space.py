import math
import random

import oracle
import pytest
from exploring import as_set, explored, in_slices
from nets_by_arcs import net, philosophers

from satura.model import syntax as f
from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.errors import (
    OutOfMemoryError,
    OutOfTimeError,
    OutOfWorkError,
    TokenOverflowError,
)
from satura.runtime.memory import resident_memory
from satura.statespace.explicit.space import ExplicitExploration


def pools(count, tokens):
    """Independent pairs of places, with (tokens + 1) ** count states."""
    moves = {f"take{i}": f"free{i} -> used{i}" for i in range(count)}
    moves |= {f"give{i}": f"used{i} -> free{i}" for i in range(count)}
    return net({f"free{i}": tokens for i in range(count)}, moves)


@pytest.mark.parametrize("seed", range(150))
def test_every_operation_agrees_with_the_oracle(seed):
    rng = random.Random(seed)
    model, graph = oracle.random_case(seed)
    exploration = ExplicitExploration(model, Budget())
    space = in_slices(exploration.meter, exploration.run)

    def check(expected, operation, *arguments):
        if rng.random() < 0.2:
            space.release_memory()
        found = in_slices(space.meter, operation, *arguments, growth=2)
        assert {state for state in graph.states if space.contains(found, state)} == expected
        assert space.count(found) == len(expected)
        assert not found or space.pick(found) in expected

    assert space.count_edges() == graph.edges
    assert space.largest_value() == graph.largest_value
    check(graph.states, lambda: space.reachable)
    check(graph.dead, lambda: space.dead)
    for _ in range(3):
        terms = oracle.random_terms(rng, model)
        assert space.maximum(terms) == graph.maximum(terms)
        bound = graph.maximum(terms) - rng.randrange(4)
        check(graph.satisfying(f.Comparison(terms, "<=", bound)), space.at_most, terms, bound)
        events = tuple(rng.sample(range(len(model.events)), min(2, len(model.events))))
        check(graph.satisfying(f.Fireable(events)), space.enabling, events)

        hold, goal = oracle.random_formula(rng, model, 1), oracle.random_atom(rng, model)
        left, right = graph.satisfying(hold), graph.satisfying(goal)
        sets = as_set(space, left), as_set(space, right)
        check(right & set().union(*map(graph.successors, left)), space.successors, *sets)
        check(right & graph.satisfying(f.Exists(f.Next(hold))), space.predecessors, *sets)
        check(graph.satisfying(f.Exists(f.Until(hold, goal))), space.until, *sets)
        check(graph.satisfying(f.Exists(f.Globally(hold))), space.globally, sets[0])


def test_a_state_with_more_edges_than_one_batch():
    moves = {f"out{i}": f"hub -> p{i}" for i in range(40)}
    model = net({"hub": 2}, moves | {f"in{i}": f"p{i} -> hub" for i in range(0, 40, 2)})
    graph, exploration = oracle.Oracle(model), ExplicitExploration(model, Budget())
    space = in_slices(exploration.meter, exploration.run)
    assert (space.count(space.reachable), space.count_edges()) == (len(graph.states), graph.edges)
    start = space.singleton(graph.initial)
    returning = in_slices(space.meter, space.until, space.reachable, start, growth=2)
    assert space.count(returning) == 21 * 22 // 2
    assert space.count(space.dead) == len(graph.dead)


def test_the_empty_net_has_one_dead_state():
    space = explored(Model("empty", (), ()))
    assert (space.count(space.reachable), space.count_edges(), space.largest_value()) == (1, 0, 0)
    assert space.dead == space.reachable
    assert not space.predecessors(space.reachable, space.reachable)
    assert (space.pick(space.dead), space.maximum(())) == ((), 0)


def test_an_unreachable_state_is_in_no_set():
    space = explored(pools(1, 3))
    assert not space.singleton((3, 3))
    assert not space.contains(space.reachable, (0, 2**50))


def test_fixpoints_take_linear_work_on_a_long_chain():
    space = explored(net({"a": 20_000}, {"t": "a -> b"}))
    space.meter.allow(200 * 20_000)
    assert space.until(space.reachable, space.dead) == space.reachable
    assert not space.globally(space.reachable - space.dead)


def test_a_step_costs_the_same_whatever_else_the_net_holds():
    def work(steps, idle):
        tokens = {"a": steps} | {f"p{i}": i % 2 for i in range(idle)}
        waiting = {f"t{i}": f"p{i} ?{2000 + i}*a -> b" for i in range(idle)}
        exploration = ExplicitExploration(net(tokens, {"t": "a -> b"} | waiting), Budget())
        exploration.run()
        return exploration.meter.work

    assert work(1000, 500) - work(100, 500) == work(1000, 0) - work(100, 0)


def test_an_overflow_is_reported_each_time():
    exploration = ExplicitExploration(net({"a": 3}, {"t": f"a -> {2**62}*b"}), Budget())
    for _ in range(2):
        with pytest.raises(TokenOverflowError):
            exploration.run()


class FitfulBudget(Budget):
    """Fails at every other check."""

    def __init__(self, error):
        super().__init__()
        self.error, self.failures, self.fails = error, 0, True

    def check(self):
        self.fails = not self.fails
        if self.fails:
            self.failures += 1
            raise self.error("stop")


@pytest.mark.parametrize("error", [OutOfTimeError, OutOfMemoryError])
def test_it_goes_on_after_any_limit(error):
    def persist(operation, *arguments):
        while True:
            try:
                return operation(*arguments)
            except error:
                pass

    budget = FitfulBudget(error)
    space = persist(ExplicitExploration(pools(5, 8), budget).run)
    assert (space.count(space.reachable), space.count_edges()) == (9**5, 2 * 5 * 8 * 9**4)
    start = space.singleton(space.model.initial_state)
    assert space.count(persist(space.predecessors, start, space.reachable)) == 5
    assert budget.failures > 5


def test_the_memory_limit_ends_an_endless_search():
    limit = resident_memory() + 20 * 2**20
    budget = Budget(timeout=60, max_memory=limit)
    exploration = ExplicitExploration(net(*philosophers(500)), budget)
    with pytest.raises(OutOfMemoryError):
        exploration.run()
    assert resident_memory() < limit + 20 * 2**20


def test_the_deadline_ends_an_endless_search():
    budget = Budget(timeout=0.05)
    exploration = ExplicitExploration(net({}, {"t": "-> a"}), budget)
    with pytest.raises(OutOfTimeError):
        exploration.run()
    budget.deadline = math.inf
    found = exploration.states_found
    exploration.meter.allow(10**6 + 20 * found)  # the index may be in the middle of growing
    with pytest.raises(OutOfWorkError):
        exploration.run()
    assert exploration.states_found > found
