import math

import pytest
from diagrams import exploration_of
from nets_by_arcs import net, philosophers

from satura.ordering.heuristics import OrderFactory
from satura.runtime.budget import Budget
from satura.statespace.mdd.scaled_down import scaled_down_orders

RING = {"t": "a -> b", "u": "b -> c", "v": "c -> d", "w": "d -> a"}


def rehearse(model, grouping="places", merge=False):
    factory = OrderFactory(model, Budget())
    return scaled_down_orders(factory, lambda name: factory.order(name, grouping), merge=merge)


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("grouping", ["places", "invariants"])
def test_rehearsed_orders_serve_the_real_net(grouping, merge):
    model = net({"a": 40}, RING)
    orders = rehearse(model, grouping, merge)
    assert orders
    for order in orders:
        space = exploration_of(model, order).run()
        assert space.count(space.reachable) == math.comb(43, 3)


def test_a_net_with_few_tokens_is_not_rehearsed():
    assert rehearse(net(*philosophers(3))) == []


@pytest.mark.parametrize("arcs", ["?a !40*a -> b", f"?a !40*a -> {2**62}*b"])
def test_a_fault_that_only_the_small_net_has_is_not_raised(arcs):
    """With few tokens in `a`, the inhibitor arc lets `b` fill up."""
    model = net({"a": 50, "key": 1}, {"t": arcs, "u": "a key ->"})
    assert rehearse(model, merge=True) == []
