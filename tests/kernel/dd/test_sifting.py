import random

import pytest
from diagrams import diagram_of, exploration_of, least_widths, random_order, random_rows, rows_of
from oracle import random_case

from satura.kernel.core.meter import Meter
from satura.kernel.dd.forest import Forest
from satura.kernel.dd.layers import Layers
from satura.kernel.dd.sifting import Sifter
from satura.runtime.budget import Budget
from satura.runtime.errors import OutOfWorkError
from satura.statespace.mdd.reordering import Reordering


def sifter_of(rows, meter=None):
    forest = Forest(Meter(Budget()), [1] * len(next(iter(rows))))
    return Sifter(Layers(diagram_of(forest, rows)), meter or Meter(Budget()))


def assert_holds(sifter, rows):
    """The same rows, in the smallest diagram that its order allows."""
    moved = {tuple(row[origin - 1] for origin in sifter.origins()) for row in rows}
    widths = [1] * len(sifter.origins())
    exported = sifter.export(Forest(Meter(Budget()), widths))
    layers = Layers(exported)
    assert rows_of(exported) == moved
    assert layers.widths() == least_widths(moved, widths)
    sizes = [sum(1 + len(node) for node in layers.nodes(k + 1)) for k in range(len(widths))]
    assert [sifter.size_at(k + 1) for k in range(len(widths))] == sizes
    assert sifter.size == sum(sizes)


@pytest.mark.parametrize("seed", range(15))
def test_moving_and_sifting_keep_the_set(seed):
    rng = random.Random(seed)
    rows = random_rows(rng, 5) | {(0,) * 5}
    sifter, origins = sifter_of(rows), [1, 2, 3, 4, 5]
    for turn in range(10):
        level, target, before = rng.randint(1, 5), rng.randint(1, 5), sifter.size
        if turn % 2:
            sifter.move(level, target)
        else:
            reach = rng.randint(0, 5)
            target = sifter.sift(level, reach)
            assert sifter.size <= before
            assert abs(target - level) <= reach
        origins.insert(target - 1, origins.pop(level - 1))
        assert sifter.origins() == origins
        assert_holds(sifter, rows)


def test_a_move_stops_before_the_diagram_grows_too_large():
    rows = {(a, a, b, b) for a in range(4) for b in range(3)}
    sifter = sifter_of(rows)
    assert sifter.move(1, 4, sifter.size) == 2
    assert_holds(sifter, rows)
    assert sifter.move(2, 4) == 4


def test_a_move_that_is_stopped_leaves_the_same_set():
    rows = random_rows(random.Random(0), 5)
    meter = Meter(Budget())
    sifter = sifter_of(rows, meter)
    for work in range(0, 300, 23):
        meter.allow(work)
        with pytest.raises(OutOfWorkError):
            sifter.move(1, 5)
        assert_holds(sifter, rows)


def test_sifting_brings_equal_variables_together():
    halves = [tuple(number >> bit & 1 for bit in range(6)) for number in range(64)]
    forest = Forest(Meter(Budget()), [1] * 12)
    layers = Layers(diagram_of(forest, [half + half for half in halves]))
    reordering = Reordering(layers, tuple((v,) for v in range(12)), forest.meter)
    reordering.sift(10**9)
    variables = [variable % 6 for (variable,) in reordering.levels]
    assert variables[::2] == variables[1::2]


@pytest.mark.parametrize("seed", range(25))
def test_a_reordered_state_space_holds_the_same_states(seed):
    model, oracle = random_case(seed)
    order = random_order(model, seed)
    space = exploration_of(model, order).run()
    reordering = Reordering(space.layers, order.levels, space.meter)

    def states():
        bottom_up = reordering.levels[::-1]
        exported = reordering.sifter.export(Forest(space.meter, list(map(len, bottom_up))))
        variables = [variable for level in bottom_up for variable in level]
        columns = sorted(range(len(variables)), key=variables.__getitem__)
        return {tuple(row[column] for column in columns) for row in rows_of(exported)}

    reordering.sift(10**6)
    assert states() == oracle.states


def test_bad_arguments_are_refused():
    sifter = sifter_of({(0, 1), (1, 0)})
    with pytest.raises(IndexError):
        sifter.move(1, 3)
    with pytest.raises(ValueError, match="other levels"):
        sifter.export(Forest(Meter(Budget()), [2]))
    used = Forest(Meter(Budget()), [1, 1])
    used.singleton([5, 5])
    with pytest.raises(ValueError, match="local states"):
        sifter.export(used)
