import random

import oracle
import pytest
from nets_by_arcs import net, philosophers

from satura.explicit.stepping import Simulator, make_stepper
from satura.kernel.meter import Meter
from satura.kernel.stepper import Stepper
from satura.model.budget import Budget
from satura.model.errors import TokenOverflowError
from satura.model.expressions import MAX_VALUE, MIN_VALUE
from satura.model.factors import Factor


def enabled_in(model, state):
    return [i for i, event in enumerate(model.events) if oracle.is_enabled(event, state)]


@pytest.mark.parametrize("seed", range(10))
def test_the_enabled_set_follows_steps_and_jumps(seed):
    rng = random.Random(seed)
    for _ in range(20):
        model = oracle.any_net(rng)
        stepper, state = make_stepper(model, Meter(Budget())), model.initial_state
        for _ in range(40):
            assert stepper.state() == state
            enabled = enabled_in(model, state)
            assert stepper.enabled_events() == enabled
            if enabled and rng.random() < 0.8:
                event = rng.choice(enabled)
                before, state = state, oracle.fire(model.events[event], state)
                changes = zip(range(len(state)), before, state, strict=True)
                assert stepper.fire(event) == [c for c in changes if c[1] != c[2]]
            else:
                state = tuple(rng.choice([-1, 0, 0, 1, 2, 3, 2**40]) for _ in state)
                stepper.load(state)


@pytest.mark.parametrize("seed", range(40))
def test_an_event_ignores_the_variables_outside_its_factors(seed):
    rng = random.Random(seed)
    model, graph = oracle.random_case(seed)
    simulator = Simulator(model)
    for state in rng.sample(sorted(graph.states), 8):
        for event, factors in enumerate(model.factors):
            used = {factor.variable for factor in factors}
            other = tuple(x if v in used else rng.randrange(9) for v, x in enumerate(state))
            target = graph.steps[state].get(event)
            assert (event in simulator.enabled(other)) == (target is not None)
            assert oracle.is_enabled(model.events[event], other) == (target is not None)
            if target is not None:
                expected = tuple(target[v] if v in used else x for v, x in enumerate(other))
                assert simulator.fire(other, event) == expected


def test_a_guard_that_cannot_hold_never_does():
    stepper = Stepper(
        [0], [[Factor(0, low=2, high=1)], [Factor(0, low=5, high=0)]], Meter(Budget())
    )
    for value in (0, 1, 2, 3, 5, 6, MAX_VALUE, MIN_VALUE):
        stepper.load([value])
        assert stepper.enabled_events() == []


@pytest.mark.parametrize("sign", [1, -1])
def test_an_overflow_raises_and_changes_nothing(sign):
    factors = [[Factor(0, amount=1), Factor(1, amount=sign)]]
    stepper = Stepper([0, sign * (MAX_VALUE - 1)], factors, Meter(Budget()))
    stepper.fire(0)
    with pytest.raises(TokenOverflowError):
        stepper.fire(0)
    assert stepper.state() == (1, sign * MAX_VALUE)


def test_a_reset_of_a_full_place_does_not_overflow():
    simulator = Simulator(net({"a": MAX_VALUE}, {"t": "~a -> 5*a"}))
    assert simulator.fire((MAX_VALUE,), 0) == (5,)


def test_wrong_arguments_are_refused():
    stepper = make_stepper(net(*philosophers(2)), Meter(Budget()))
    with pytest.raises(ValueError, match="not enabled"):
        stepper.fire(1)
    with pytest.raises(IndexError):
        stepper.fire(6)
    with pytest.raises(IndexError):
        stepper.value(8)
    with pytest.raises(ValueError, match="8 values"):
        stepper.load((0,))
    with pytest.raises(IndexError):
        Stepper([0], [[Factor(1, amount=1)]], Meter(Budget()))
