"""`assert result` fails for whatever is false or undecided."""

from functools import partial

import pytest

import satura


@pytest.fixture
def net(spn):
    return satura.load(spn("place p = 1, q, r\ntransition t: p -> q"))


def test_results(net):
    assert [*map(bool, satura.check(net, ["EF q", "AG p", "max(r)"]))] == [True, False, True]
    assert not any(satura.check(net, "EF q", timeout=0))


def test_counts_and_descriptions(net, spn):
    assert satura.count(net) and not satura.count(net, timeout=0)
    assert satura.count(satura.load(spn("place p = 1\ntransition t: p -> 2*p")))
    assert not satura.Count(states=2, reason="the edges took too long")
    assert satura.info(net) and not satura.info(net, timeout=0)
    assert all(satura.compare_orders(net, ["force"]))
    assert not any(satura.compare_orders(net, ["force"], timeout=0))
    assert satura.walk(net, "pure", steps=10) and not satura.walk(net, "pure", timeout=0)


def test_searches_and_replays(net):
    assert satura.search(net, "EF q")
    assert not satura.search(net, "EF r") and not satura.search(net, "EF q", timeout=0)
    assert satura.replay(net, satura.Trace(("t",)))
    assert not satura.replay(net, satura.Trace(("t", "t")))


def test_probabilities(spn):
    coin = satura.load(spn("place p = 1, q, r\ntransition t: p -> q rate 1"))
    assert [*map(bool, satura.check(coin, ["P=? [ F r=1 ]", "P<0.5 [ F q=1 ]"]))] == [True, False]
    assert not satura.explain(coin, "P<=0.5 [ F q=1 ]")


def test_the_list_of_results_is_true_only_if_each_is(net):
    for check in (partial(satura.check, net), satura.explore(net).check):
        assert check(["EF q == 1", "AG p + q == 1"])
        assert not check(["EF q == 1", "AG p == 1"])
