from collections import Counter

import networkx as nx
import pytest
from coloured_nets import Net
from nets_by_arcs import net
from oracle import random_case
from reading import load_text

import satura


@pytest.mark.parametrize("seed", range(25))
def test_random_nets_against_their_state_graphs(seed):
    model, oracle = random_case(seed)
    info = satura.info(model)
    graph = nx.DiGraph({state: list(steps.values()) for state, steps in oracle.steps.items()})
    events = set(range(len(model.events)))

    def fired_in(states):
        return {event for state in states for event in oracle.steps[state]}

    assert (info.states, info.deadlock) == (len(oracle.states), bool(oracle.dead))
    assert list(info.bounds.values()) == list(map(max, zip(*oracle.states, strict=True)))
    assert set(info.dead_transitions) == {model.events[e].id for e in events - fired_in(graph)}
    assert info.live == all(fired_in(end) == events for end in nx.attracting_components(graph))
    assert info.reversible == nx.is_strongly_connected(graph)
    for weights, total in info.place_invariants:
        factors = [weights.get(place.id, 0) for place in model.variables]
        assert {sum(map(int.__mul__, factors, state)) for state in oracle.states} == {total}
    for firings in info.transition_invariants:
        change = Counter()
        for event, factors in zip(model.events, model.factors, strict=True):
            change.update({f.variable: f.amount * firings.get(event.id, 0) for f in factors})
        assert not any(change.values())


@pytest.mark.parametrize(
    ("transitions", "has", "lacks"),
    [
        ({"t": "a -> b", "u": "a -> c", "v": "b -> a"}, "state machine", "marked graph"),
        ({"t": "a -> b c", "u": "b c -> a"}, "marked graph", "state machine"),
        ({"t": "a -> b", "u": "a -> c", "v": "b c -> "}, "free choice", "conservative"),
        ({"t": "a b -> c", "u": "a b -> d"}, "extended free choice", "free choice"),
        ({"t": "a b -> c", "u": "a -> d"}, "asymmetric choice", "extended free choice"),
        ({"t": "a b -> ", "u": "a -> ", "v": "b -> "}, "ordinary", "asymmetric choice"),
        ({"t": "2*a -> 2*b"}, "conservative", "ordinary"),
        ({"t": "a ?b -> c"}, "connected", "pure"),
        ({"t": "a -> b"}, "workflow net", "strongly connected"),
        ({"t": "a -> b", "u": "c -> d"}, "pure", "connected"),
    ],
)
def test_classes(transitions, has, lacks):
    classes = satura.info(net({"a": 1}, transitions)).classes
    assert has in classes
    assert lacks not in classes


def test_an_unbounded_net_has_what_can_be_known(cli, spn):
    outcome = cli("info", spn("place a = 1, b\ntransition t: a -> a + b"), "--json")
    found = [outcome.json[key] for key in ("states", "bounded", "dead_transitions", "live")]
    assert (outcome.status, found) == (3, ["infinite", False, [], None])


def test_a_coloured_net_is_described_by_its_coloured_nodes(models):
    info = satura.info(satura.load(models / "election.pnml"))
    assert (info.kind, len(info.bounds), max(info.bounds.values())) == ("coloured net", 4, 4)


def test_a_net_of_dots_is_coloured_and_its_dead_nodes_are_drawn(tmp_path):
    arcs = [("i", "t", ("dotconstant",)), ("t", "o", ("dotconstant",))]
    places = dict.fromkeys("io", ("Dot", None))
    model = Net({"Dot": "dot"}, {}, places, {"t": None}, arcs).load(tmp_path)
    info = satura.info(model)
    assert (info.kind, info.dead_transitions) == ("coloured net", ("t",))
    assert "2 places and 1 transition" in satura.show(model, info).html


def test_partial_priorities_add_no_arcs(tmp_path):
    text = "pl i (1)\ntr a i -> p\ntr b i -> p\ntr c p -> o\ntr d p -> o\npr a > b\npr c > d\n"
    info = satura.info(load_text(tmp_path / "choice.net", text))
    assert (info.arcs, info.extensions) == (8, ("priorities",))
    assert "workflow net" in info.classes


def test_a_limit_leaves_it_undecided(cli, models):
    outcome = cli("info", models / "kanban.spn", "--timeout", 0)
    assert outcome.status == 3
    assert "undecided" in outcome.out
