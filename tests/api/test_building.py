from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
from nets_by_arcs import net
from reading import shape

import satura


def test_a_built_net_equals_one_that_is_read():
    built = satura.Net()
    a, b, c = built.place("a", 2), built.place("b", 1, capacity=3), built.place("c")
    built.transition("t", [a, a], {b: 2}, inhibitors=c)
    built.transition("u", b, c, reads={a: 2})
    built.transition("v", c, resets=[a, b])
    arcs = {"t": "2*a !c -> 2*b", "u": "b ?2*a -> c", "v": "c ~a ~b -> "}
    assert shape(built.build()) == shape(net({"a": 2, "b": 1, "c": 0}, arcs, {"b": 3}))


def test_a_model_does_not_change_when_the_net_grows():
    built = satura.Net()
    built.transition("t", built.place("a", 1), built.place("b"))
    first = built.build()
    built.final("b")
    assert [satura.check(model)[0].verdict for model in (first, built.build())] == [False, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda n: n.place("a"), "'a'"),
        (lambda n: n.place("b", -1), "negative"),
        (lambda n: n.place("b", 1.5), "the marking of place 'b'"),
        (lambda n: n.place("b", 2, capacity=1), "capacity"),
        (lambda n: n.place(""), "a name must be"),
        (lambda n: n.transition("t", "a", "b"), "'b', which is not a place"),
        (lambda n: n.transition("t", {"a": -1}), "negative"),
        (lambda n: n.transition("t", inhibitors={"a": 0}), "weight 0"),
        (lambda n: n.final("b"), "'b', which is not a place"),
    ],
)
def test_a_call_that_fails_adds_nothing(call, message):
    built = satura.Net()
    built.place("a", 1)
    before = shape(built.build())
    with pytest.raises(satura.InputError, match=message):
        call(built)
    assert shape(built.build()) == before


@dataclass(eq=False)
class Node:
    """Has the attributes of pm4py's places and transitions."""

    name: str
    label: str | None = None
    properties: dict = field(default_factory=dict)


def mined(*, weight=1, arc=None, transition=None):
    start, end, step = Node("p"), Node("p"), Node("t", "Pay", transition or {})
    arcs = [
        SimpleNamespace(source=start, target=step, weight=weight, properties=arc or {}),
        SimpleNamespace(source=step, target=end, weight=1, properties={}),
    ]
    found = SimpleNamespace(name="mined", places=[start, end], transitions=[step], arcs=arcs)
    return found, {start: 1}, {end: 1}


def test_a_net_of_pm4py_whose_names_repeat():
    model = satura.from_pm4py(*mined())
    assert satura.count(model).states == 2
    assert [r.verdict for r in satura.check(model, ["deadlock-free", "fireable(Pay)"])] == [
        True
    ] * 2
    assert satura.count(satura.from_pm4py(*mined(arc={"arctype": "inhibitor"}))).states == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"weight": -1}, "negative"),
        ({"arc": {"arctype": "stochastic"}}, "the type 'stochastic'"),
        ({"transition": {"guard": "x > 1"}}, "data or a guard"),
        ({"transition": {"stochastic_distribution": 1}}, "ignore_timing"),
    ],
)
def test_what_pm4py_has_beyond_a_plain_net_is_refused(changes, message):
    with pytest.raises(satura.InputError, match=message):
        satura.from_pm4py(*mined(**changes))
