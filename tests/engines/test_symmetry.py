"""Counting by symmetry, against the plain checker and against counts that are known."""

import itertools
import os
import random
from contextlib import suppress
from dataclasses import replace
from math import comb, factorial

import pytest
import solving
from coloured_nets import Net
from nets_by_arcs import net as plain_net
from oracle import Oracle
from programs import TooManyStatesError
from symmetric_nets import calls, graphs, injections, random_case

import satura
from satura.engines.counting.symmetry import SymmetryEngine
from satura.engines.fixpoint.engine import StateSpaceEngine
from satura.kernel.core.meter import Meter
from satura.kernel.explicit.orbits import OrbitSearch
from satura.model.syntax import Figure
from satura.portfolio import registry
from satura.runtime.budget import Budget
from satura.statespace.simulator import make_stepper
from satura.structure.symmetric_start import symmetric_start
from satura.structure.symmetry import find_symmetries

SEEDS = range(int(os.environ.get("SATURA_SEEDS", 12)))


@pytest.fixture
def alone(monkeypatch):
    monkeypatch.setattr(registry, "ENGINES", [e for e in registry.ENGINES if is_symmetry(e)])


def is_symmetry(entry):
    return isinstance(entry.engine, SymmetryEngine)


def beside_the_state_space(monkeypatch):
    solving.start_at_once(monkeypatch)
    kept = [e for e in registry.ENGINES if is_symmetry(e) or e.share is registry.STATE_SPACE]
    monkeypatch.setattr(registry, "ENGINES", kept)


def classes(model):
    group = find_symmetries(model, Budget())
    return sorted(group.classes) if group else []


def orbits(model):
    search = OrbitSearch(make_stepper(model, Meter(Budget())), *find_symmetries(model, Budget()))
    assert search.advance(10**12)
    return search.expanded


def matchings(size):
    return sum(comb(size, 2 * k) * factorial(2 * k) // factorial(k) for k in range(size // 2 + 1))


def beads(size, marking=("all", "C")):
    """Each bead may turn while the next has not."""
    net = Net({"C": [f"c{n}" for n in range(size)]}, {"x": "C"}, transitions={"turn": None})
    net.places = {"white": ("C", marking), "black": ("C", None)}
    net.arcs = [("white", "turn", "x"), ("turn", "black", "x")]
    net.arcs.append(("white", "turn", ("successor", "C", "x"), "read"))
    return net


def paints(size, colours):
    """A ring with a paint, or none, on each bead: both rotations and permutations apply."""
    net = beads(size)
    net.sorts |= {"P": range(colours), "CP": ("C", "P")}
    net.variables["p"] = "P"
    net.places |= {"black": ("CP", None), "ring": ("C", ("all", "C"))}
    net.arcs = [("white", "turn", "x"), ("turn", "black", ("tuple", "x", "p"))]
    net.arcs.append(("ring", "turn", ("add", "x", ("successor", "C", "x")), "read"))
    return net


@pytest.mark.parametrize("seed", SEEDS)
def test_every_figure_agrees_with_the_plain_checker(seed, alone, tmp_path):
    model, oracle = random_case(seed, tmp_path)
    count = satura.count(model, full=True, jobs=1)
    if not classes(model):
        assert count.states is None
        return
    assert count.engine == "symmetry"
    assert (count.states, count.edges) == (len(oracle.states), oracle.edges)
    assert count.deadlock is bool(oracle.dead)
    assert count.max_tokens_in_place == oracle.largest_value
    assert count.max_tokens_per_marking == oracle.largest_total


@pytest.mark.parametrize(
    ("net", "states", "representatives"),
    [
        (calls(24), matchings(24), 13),
        (graphs(6), 2**15, 156),  # OEIS A000088
        (injections(8), sum(comb(8, k) ** 2 * factorial(k) for k in range(9)), 185),  # A000712
        (beads(12), 2**12 - 1, 351),  # A000031, less the black necklace
        (paints(6, 3), 4**6, 131),  # by listing each orbit
    ],
    ids=["matchings", "graphs", "partial permutations", "necklaces", "paints"],
)
def test_one_marking_of_each_orbit_gives_the_count(net, states, representatives, alone, tmp_path):
    model = net.load(tmp_path)
    assert satura.count(model, jobs=1).states == states
    assert orbits(model) == representatives


def test_the_initial_marking_splits_a_colour_set(tmp_path):
    net = calls(6)
    net.places["idle"] = "C", ("add", ("all", "C"), "c1", "c4")
    assert classes(net.load(tmp_path)) == [(2, False), (4, False)]
    assert classes(beads(5).load(tmp_path)) == [(5, True)]
    assert classes(beads(5, ("add", ("all", "C"), "c0")).load(tmp_path)) == []


def test_symmetries_are_those_of_the_events_and_not_of_the_colours(tmp_path):
    model = calls(5).load(tmp_path)
    first, *rest = model.events
    assert classes(model) == [(5, False)]
    for events in (
        rest,
        [first, replace(first, id="b"), *rest],
        [replace(first, priority=1), *rest],
    ):
        assert classes(replace(model, events=tuple(events))) == [(3, False)]


def test_it_counts_a_net_that_is_too_large_for_diagrams(monkeypatch, tmp_path):
    beside_the_state_space(monkeypatch)
    count = satura.count(calls(22).load(tmp_path), jobs=1)
    assert (count.states, count.engine) == (matchings(22), "symmetry")


@pytest.mark.parametrize("most_listed", [0, 10**9], ids=["beside BDDs", "beside listing"])
def test_it_confirms_the_count_of_a_diagram(most_listed, monkeypatch, tmp_path):
    beside_the_state_space(monkeypatch)
    monkeypatch.setattr("satura.portfolio.cross_check._MOST_LISTED", most_listed)
    run = StateSpaceEngine.run
    monkeypatch.setattr(
        StateSpaceEngine, "run", lambda e, a: a.problem.options.engine == "mdd" and run(e, a)
    )
    answers = solving.answers_for([Figure("states")])
    (result,) = solving.run(calls(5).load(tmp_path), answers, engine="mdd", cross_check=True)
    assert (result.value, result.engine, result.confirmed_by) == (matchings(5), "mdd", "symmetry")


def test_it_stops_once_the_net_is_known_to_be_unbounded(monkeypatch, tmp_path):
    beside_the_state_space(monkeypatch)
    net = calls(3)
    net.places["bill"] = "C", None
    net.arcs.append(("end", "bill", "x"))
    assert satura.count(net.load(tmp_path), full=True, jobs=1).infinite


@pytest.mark.parametrize(("own_part", "states"), [(0, None), (0.5, 2**10)])
def test_it_gives_way_when_memory_is_short(own_part, states, alone, monkeypatch, tmp_path):
    solving.tune(monkeypatch, side_memory=0, symmetry_memory=own_part, search_turn=100)
    assert satura.count(graphs(5).load(tmp_path), jobs=1).states == states


def test_tokens_that_could_overflow_a_sum_are_refused(alone, tmp_path):
    net = calls(4)
    model = net.load(tmp_path)
    crowded = tuple(replace(v, initial=v.initial << 61) for v in model.variables)
    count = satura.count(replace(model, variables=crowded), jobs=1)
    assert count.states is None
    assert "too many tokens" in count.reason


def indexed_net(rng):
    """A plain net over two kinds of numbers. One transition or one token may spoil a symmetry."""
    families = {"a{x}": 1, "b{x}c{u}": 0, "d{u}": 1, "e{x}_{y}": 0, "f{x}": 0, "g{x}": 0, "h": 1}
    size, tokens, steps = 3, {}, {}
    templates = ["a{x} -> f{x}", "f{x} d{u} -> b{x}c{u}", "b{x}c{u} -> g{x} d{u}"]
    for _ in range(rng.randint(1, 2)):
        taken = rng.sample(["a{x}", "g{x}", "h", "e{y}_{x}"], rng.randint(1, 2))
        templates.append(f"{' '.join(taken)} -> {rng.choice(list(families))}")
    for x, y, u in itertools.product(range(size), range(size), range(rng.choice([2, size]))):
        tokens |= {name.format(x=x, y=y, u=u): count for name, count in families.items()}
        steps |= dict.fromkeys(template.format(x=x, y=y, u=u) for template in templates)
    lines = list(steps)
    if rng.random() < 0.3:
        lines.remove(rng.choice(lines))
    tokens[rng.choice(list(tokens))] += rng.random() < 0.2
    return plain_net(tokens, {f"t{number}": line for number, line in enumerate(lines)})


def indexed_case(seed):
    rng = random.Random(seed)
    while True:
        with suppress(TooManyStatesError):
            if classes(model := indexed_net(rng)):
                return model, Oracle(model, 600)


@pytest.mark.parametrize("seed", SEEDS)
def test_numbers_in_the_ids_of_a_plain_net_are_its_colours(seed, alone):
    model, oracle = indexed_case(seed)
    count = satura.count(model, full=True, jobs=1)
    assert (count.states, count.edges) == (len(oracle.states), oracle.edges)
    assert count.max_tokens_per_marking == oracle.largest_total


def latin_squares(size):
    """Its markings are the partial Latin squares."""
    cells = list(itertools.product(range(size), repeat=3))
    steps = {
        f"t{r}{c}{s}": f"cell{r}_{c} row{r}_{s} column{c}_{s} -> at{r}_{c}_{s}" for r, c, s in cells
    }
    names = (f"{kind}{a}_{b}" for kind in ("cell", "row", "column") for a, b, _ in cells)
    return plain_net(dict.fromkeys(names, 1), steps)


def test_positions_that_no_transition_relates_are_renamed_apart(alone):
    assert classes(latin_squares(3)) == [(3, False)] * 3
    assert satura.count(latin_squares(3), jobs=1).states == 11_776


def test_the_orbits_of_the_reduced_net_give_the_states(alone, monkeypatch):
    solving.tune(
        monkeypatch, symmetry_trial=0, symmetry_patience=1, least_orbit_size=0, search_turn=1
    )
    searches = []
    monkeypatch.setattr(
        "satura.engines.counting.orbits.OrbitSearch",
        lambda *arguments: searches.append(arguments[-1]) or OrbitSearch(*arguments),
    )
    for seed in range(3 * len(SEEDS)):
        model, oracle = indexed_case(seed)
        assert satura.count(model, jobs=1).states == len(oracle.states), seed
    assert sum(map(bool, searches)) > len(SEEDS) // 3


def test_a_symmetry_keeps_the_labels():
    model = plain_net({"a1": 1, "a2": 1}, {"s": "a1 -> b1", "t": "a2 -> b2"})
    assert find_symmetries(model, Budget(), {0: 2, 1: 2}).order == 2
    assert find_symmetries(model, Budget(), {0: 2}) is None


def ticket_net(rng):
    """Clients draw tickets from a ring. Its pointer may use something up as it moves."""
    templates = ["idle{x} at{u} -> holds{x}_{u} " + rng.choice(["at{u}", "at{v}"])]
    templates.append("holds{x}_{u} " + rng.choice(["", "?at{u}", "?at{v}"]) + " -> idle{x}")
    templates += rng.sample(["at{u} -> at{v}", "at{u} fuel -> at{v}", "at{u} idle{x} -> at{v}"], 1)
    steps = dict.fromkeys(
        template.format(x=x, u=u, v=(u + 1) % 4)
        for template, x, u in itertools.product(templates, range(3), range(4))
    )
    tokens = {"idle0": 1, "idle1": 1, "idle2": 1, "at0": 1, "fuel": rng.randint(0, 2)}
    return plain_net(tokens, {f"t{number}": line for number, line in enumerate(steps)})


def test_a_symmetry_may_move_the_initial_marking_to_a_reachable_one(alone, monkeypatch):
    solving.tune(monkeypatch, symmetry_trial=0, least_orbit_size=0, search_turn=1)
    solving.tune(monkeypatch, symmetry_patience=2000)
    results = []
    monkeypatch.setattr(
        "satura.engines.counting.orbits.symmetric_start",
        lambda *arguments: results.append(symmetric_start(*arguments)) or results[-1],
    )
    for seed in range(2 * len(SEEDS)):
        model = ticket_net(random.Random(seed))
        count, oracle = satura.count(model, full=True, jobs=1), Oracle(model, 5000)
        assert (count.states, count.edges) == (len(oracle.states), oracle.edges), seed
        assert count.deadlock is bool(oracle.dead)
        assert count.max_tokens_in_place == oracle.largest_value
        assert count.max_tokens_per_marking == oracle.largest_total
    assert {result and result.group.order for result in results} == {None, 6 * 4}


@pytest.mark.parametrize(("size", "states"), [(100, 101), (101, None)])
def test_a_long_ring_is_left_to_the_other_engines(alone, size, states):
    steps = {f"t{i}": f"key a{i} ?a{(i + 1) % size} -> b{i}" for i in range(size)}
    model = plain_net({"key": 1} | {f"a{i}": 1 for i in range(size)}, steps)
    assert satura.count(model, jobs=1).states == states
