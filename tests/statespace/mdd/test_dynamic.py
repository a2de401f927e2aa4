"""Reordering during the exploration, against the plain checkers."""

import random

import pytest
from oracle import random_case, random_formula, random_program
from solving import answers_for, run, tune

import satura
from satura.kernel.core.meter import Meter
from satura.kernel.dd.layers import Layers
from satura.kernel.dd.sifting import Sifter
from satura.ordering.heuristics import OrderFactory
from satura.runtime.budget import Budget
from satura.statespace.mdd import dynamic
from satura.statespace.mdd.dynamic import DynamicExploration


def pause_at_random(monkeypatch, rng, *, shuffles):
    """Gives the list of the orders that were taken."""
    taken, pause = [], DynamicExploration._pause
    tune(monkeypatch, first_pause=rng.randint(0, 300), first_pause_per_level=0, reordering_gain=9)

    def pause_again_soon(self):
        try:
            if len(taken) < 6:
                pause(self)
        except dynamic._Reordered as reordered:
            taken.append(reordered.encoding.order)
            raise
        finally:
            self.encoding.firing.pause_at = self.meter.work + rng.randint(1, 400)

    def shuffle(self, work):
        before = Layers(self.found_so_far())
        copy, levels = self._copy(before), self.encoding.order.levels
        copy.arrange(tuple(rng.sample(levels, len(levels))), rng.choice([300, 10**9]))
        encoding = self._encoding_for(copy.levels)
        encoding.forest.collect_at = encoding.forest.patience = 0
        found = copy.sifter.export(encoding.forest)
        assert Layers(found).count() == before.count()
        return dynamic._Reordered(encoding, found)

    monkeypatch.setattr(DynamicExploration, "_pause", pause_again_soon)
    if shuffles:
        monkeypatch.setattr(DynamicExploration, "_reorder", shuffle)
    return taken


@pytest.mark.parametrize("case", [random_case, random_program])
@pytest.mark.parametrize("shuffles", [True, False])
def test_reordering_at_any_moment_keeps_the_states(case, shuffles):
    reorderings = 0
    for seed in range(40):
        (model, oracle), rng = case(seed), random.Random(seed)
        with pytest.MonkeyPatch.context() as monkeypatch:
            taken = pause_at_random(monkeypatch, rng, shuffles=shuffles)
            factory = OrderFactory(model, Budget())
            order = factory.order("random", rng.choice(["places", "components"]), seed).dynamic()
            strategy = rng.choice(["saturation"] * 4 + ["bfs", "chaining"])
            space = DynamicExploration(factory, order, strategy=strategy).run()
        assert space.count(space.reachable) == len(oracle.states), seed
        assert all(space.contains(space.reachable, state) for state in oracle.states), seed
        assert space.count(space.dead) == len(oracle.dead), seed
        reorderings += len(taken)
    assert reorderings > 60


@pytest.mark.parametrize("case", [random_case, random_program])
def test_reordering_at_any_moment_keeps_the_verdicts(case):
    for seed in range(15):
        (model, oracle), rng = case(seed), random.Random(seed)
        formulas = [random_formula(rng, model) for _ in range(4)]
        with pytest.MonkeyPatch.context() as monkeypatch:
            pause_at_random(monkeypatch, rng, shuffles=True)
            options = {"order": "file+dynamic", "engine": "mdd"}
            results = run(model, answers_for(formulas), traces=False, **options)
        assert [r.verdict for r in results] == list(map(oracle.holds, formulas)), seed


@pytest.mark.parametrize("seed", range(20))
def test_the_cost_follows_the_moves(seed):
    model, rng = random_case(seed)[0], random.Random(seed)
    factory = OrderFactory(model, Budget())
    space = DynamicExploration(factory, factory.order("file", "places")).run()
    levels = range(1, len(model.variables) + 1)
    events = [rng.sample(levels, rng.randint(1, len(levels))) for _ in range(6)]
    sifter = Sifter(space.layers, Meter(Budget()))
    sifter.weigh(events)
    for _ in range(10):
        sifter.move(rng.choice(levels), rng.choice(levels))
        spans = [[sifter.origins().index(level) + 1 for level in event] for event in events]
        crossing = (sum(min(span) <= k <= max(span) for span in spans) for k in levels)
        costs = (sifter.size_at(k) * (1 + n) for k, n in enumerate(crossing, 1))
        assert sifter.cost == sum(costs)


def test_it_recovers_from_a_bad_start(models):
    net = satura.load(models / "philosophers.spn", {"N": 9})
    fixed, moved = satura.compare_orders(net, ["random/places", "random/places+dynamic"])
    assert moved.states == fixed.states == satura.count(net).states
    assert moved.peak_nodes < fixed.peak_nodes
    assert moved.sum_of_spans < fixed.sum_of_spans


def test_an_order_file_can_be_the_start(models, tmp_path):
    net = satura.load(models / "philosophers.spn", {"N": 2})
    (path := tmp_path / "start").write_text(
        "\n".join(["satura-order 1", *(place.id for place in net.variables)])
    )
    assert satura.count(net, order=f"{path}+dynamic").order == "start+dynamic"


@pytest.mark.parametrize("settings", [{"order": "auto+dynamic"}, {"engine": "bdd"}])
def test_what_cannot_reorder_is_refused(models, settings):
    with pytest.raises(satura.InputError, match=r"\+dynamic"):
        satura.count(satura.load(models / "kanban.spn"), **{"order": "file+dynamic", **settings})
