"""Queueing networks with blocking, against the plain listing of every marking."""

import math
import random

import pytest
from nets_by_arcs import net
from oracle import Oracle
from random_targets import SEEDS

from satura.engines.counting.figures import reduced_figures
from satura.engines.options import Options
from satura.kernel.core.meter import Meter
from satura.runtime.budget import Budget
from satura.runtime.errors import OutOfWorkError
from satura.structure.analysis import Analysis
from satura.structure.counting.blocking import as_network, greatest_sum
from satura.structure.counting.convolution import Convolution
from satura.structure.counting.knots import all_markings, knotted_markings


def random_network(rng):
    """Some are too full, have a knot at first, or have an arc that makes them no network."""
    capacities = [rng.choice([1, 1, 2, 2, 2, 3, None]) for _ in range(rng.randint(2, 6))]
    home = {
        f"p{n}_{k}": n
        for n, c in enumerate(capacities)
        for k in range(rng.randint(1, 1 + (c != 1)))
    }
    ring = rng.sample(list(home), len(home))
    moves = list(zip(ring, [*ring[1:], ring[0]], strict=True))
    moves += [rng.sample(ring, 2) for _ in range(rng.randint(0, 4))]
    slots = {p: f"s{n}" if capacities[n] else "" for p, n in home.items()}
    steps = {
        f"t{n}": f"{a} {slots[b]} -> {b} {slots[a]}"
        for n, (a, b) in enumerate(moves)
        if home[a] != home[b] or rng.random() < 0.1
    }
    tokens = dict.fromkeys(home, 0) | {f"s{n}": c for n, c in enumerate(capacities) if c}
    for place in rng.choices(ring, k=rng.randint(2, 8)):
        if tokens.get(slots[place], 1):
            tokens[place] += 1
            if slots[place]:
                tokens[slots[place]] -= 1
    if steps and rng.random() < 0.2:
        name, other = rng.choice(list(steps)), rng.choice(list(tokens))
        steps[name] = rng.choice(["", "?", "!", "~"]) + f"{other} {steps[name]}"
    return net(tokens, steps)


def weight(marking, shares, needs):
    beyond = [tokens - needs.get(place, 0) for place, tokens in enumerate(marking)]
    return math.prod(
        n >= 0 and math.comb(n + k - 1, n) for n, k in zip(beyond, shares, strict=True)
    )


def test_a_network_reaches_the_markings_without_a_knot():
    accepted = with_knots = maxima = 0
    for seed in range(50 * len(SEEDS)):
        rng, meter = random.Random(seed), Meter(Budget())
        model = random_network(rng)
        if (network := as_network(model, meter)) is None:
            continue
        markings, places = Oracle(model).states, range(len(model.variables))
        automata = all_markings(network), knotted_markings(network, meter)
        for shares in ([1] * len(places), [rng.choice([1, 1, 3]) for _ in places]):
            every, knotted = (Convolution(a, network.tokens, shares, meter) for a in automata)
            for size in range(4):
                needs = {place: rng.choice([1, 1, 2]) for place in rng.choices(places, k=size)}
                expected = sum(weight(marking, shares, needs) for marking in markings)
                assert every.count(needs) - knotted.count(needs) == expected, seed
        gains = {place: rng.randint(1, 3) for place in rng.choices(places, k=3)}
        if (greatest := greatest_sum(network, gains, meter)) is not None:
            assert greatest == max(sum(m[p] * g for p, g in gains.items()) for m in markings), seed
            maxima += 1
        accepted += 1
        with_knots += knotted.count({}) > 0
    assert min(maxima, accepted) > 50 and with_knots > 5


def ring_of_switches(size, capacity, packets):
    """Each switch queues its packets by direction, and sends them over links that hold one."""
    tokens, steps = {}, {}
    for n in range(size):
        tokens |= {f"left{n}": packets, f"room{n}": capacity - packets}
        for way, other in (("left", (n - 1) % size), ("right", (n + 1) % size)):
            tokens[f"idle_{way}{n}"] = 1
            steps[f"send_{way}{n}"] = f"{way}{n} idle_{way}{n} -> link_{way}{n} room{n}"
            for queue in ("left", "right"):
                steps[f"{way}_{queue}{n}"] = (
                    f"link_{way}{n} room{other} -> {queue}{other} idle_{way}{n}"
                )
    return net(tokens, steps)


def test_all_figures_of_a_network_need_no_exploration():
    model = ring_of_switches(3, 2, 1)
    oracle = Oracle(model, 10_000)
    figures = reduced_figures(Analysis(model), Budget(), Options(jobs=1))
    assert figures.value("states") == len(oracle.states)
    assert figures.value("edges") == sum(len(oracle.edges_from(m)) for m in oracle.states)
    assert figures.value("max_tokens_in_place") == max(map(max, oracle.states))
    assert figures.value("max_tokens_per_marking") == max(map(sum, oracle.states))


def test_a_convolution_refuses_too_many_tokens():
    meter = Meter(Budget())
    network = as_network(ring_of_switches(3, 10**9, 10**8), meter)
    with pytest.raises(OutOfWorkError):
        Convolution(all_markings(network), network.tokens, [1] * 21, meter)


def test_a_station_with_many_queues_is_given_up_at_once():
    size, tokens, steps = 24, {"room": 6}, {}
    for i in range(size):
        tokens |= {f"u{i}": 2, f"s{i}": 4}
        steps[f"in{i}"] = f"u{i} room -> q{i} s{i}"
        steps[f"out{i}"] = f"q{i} s{(i + 1) % size} -> u{(i + 1) % size} room"
    meter = Meter(Budget())
    with pytest.raises(OutOfWorkError, match="too many sets"):
        knotted_markings(as_network(net(tokens, steps), meter), meter)


@pytest.mark.parametrize(("size", "is_taken"), [(4096, True), (4097, False)])
def test_the_stations_are_limited(size, is_taken):
    tokens = {"q0": 1} | {f"s{i}": 2 for i in range(size)}
    steps = {f"t{i}": f"q{i} s{(i + 1) % size} -> q{(i + 1) % size} s{i}" for i in range(size)}
    assert bool(as_network(net(tokens, steps), Meter(Budget()))) == is_taken
