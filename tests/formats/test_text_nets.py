"""Tina's and LoLA's formats."""

import random

import networkx as nx
import pytest
from oracle import Oracle, is_enabled
from reading import load_text, shape

import satura
from satura.model.arcs import arcs_of

TINA = "net n\npl café (2)\ntr {a b} : go [0,w[ café*2 q?1 r?-3 -> q\npl q (1K)\n"
LOLA = """\
PLACE SAFE 1: café, 7; q; { a comment }
MARKING café: 2, q, q;
TRANSITION t CONSUME café, café; PRODUCE 7: 3; /* another */
"""


@pytest.fixture
def tina(tmp_path):
    return lambda text: load_text(tmp_path / "n.net", text)


def test_tina(tina):
    model = tina(TINA)
    assert [(v.id, v.initial) for v in model.variables] == [("café", 2), ("q", 1000), ("r", 0)]
    assert [(e.id, e.label) for e in model.events] == [("a b", "go")]
    assert arcs_of(model, 0) == [
        (0, 2, 0, None, False),
        (1, 1, 2, None, False),
        (2, 0, 0, 3, False),
    ]


def test_tinas_arcs_on_a_places_line_add_to_those_on_a_transitions(tina):
    assert arcs_of(tina("tr t p -> \npl p (1) t*4 -> t*2"), 0) == [(0, 3, 4, None, False)]


def test_lola(tmp_path):
    model = load_text(tmp_path / "n.lola", LOLA)
    assert [(v.id, v.initial) for v in model.variables] == [("café", 2), ("7", 0), ("q", 2)]
    assert Oracle(model).states == {(2, 0, 2), (0, 3, 2)}


@pytest.mark.parametrize(("extension", "text"), [("net", TINA), ("lola", LOLA)])
@pytest.mark.parametrize(("start", "ending"), [("\ufeff", "\r\n"), ("\n\n", "\r"), ("", " \t\n")])
def test_an_ordinary_variant_reads_like_the_clean_file(tmp_path, extension, text, start, ending):
    variant = load_text(tmp_path / f"v.{extension.upper()}", start + text.replace("\n", ending))
    assert shape(variant) == shape(load_text(tmp_path / f"clean.{extension}", text))


@pytest.mark.parametrize(("name", "text"), [("n.net", TINA), ("n.lola", LOLA)])
def test_an_accent_is_one_letter_however_it_is_composed(tmp_path, name, text):
    mixed = load_text(tmp_path / name, text.replace("é", "e\u0301", 1))
    assert shape(mixed) == shape(load_text(tmp_path / name, text))


def test_partial_priorities_against_their_definition(tina):
    for seed in range(40):
        rng = random.Random(seed)
        text = "pl p0 (2)\npl p1 (1)\npl p2 (1)\n"
        for t in range(5):
            source, target = rng.sample(range(3), 2)
            text += f"tr t{t} p{source} {rng.choice(['', '', 'p0?2', 'p1?-2'])} -> p{target}\n"
        order = nx.DiGraph([sorted(rng.sample(range(5), 2)) for _ in range(3)])
        order.add_nodes_from(range(5))
        plain, model = tina(text), tina(text + "".join(f"pr t{a} > t{b}\n" for a, b in order.edges))
        for state, steps in Oracle(model).steps.items():
            ready = {t for t, event in enumerate(plain.events) if is_enabled(event, state)}
            allowed = [f"t{t}" for t in sorted(ready) if not ready & nx.ancestors(order, t)]
            assert [model.events[event].label for event in steps] == allowed


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("n.net", "pl p\ntr t [1,2] p ->", r":2.*interval \[1,2\].*--ignore-timing"),
        ("n.net", "tr t p!1 ->", "stopwatch arc"),
        ("n.net", "tr t p*-1 ->", "between 'p' and 't' is negative"),
        ("n.net", "tr t -> p?1", "must lead from the place"),
        ("n.net", "tr t\ntr u\npr t > u\npr u > t", "form a cycle"),
        ("n.net", "tr t\npr t > u", "no transition 'u'"),
        ("n.net", "", "declares no place"),
        ("n.net", LOLA, "--format lola"),
        ("n.lola", "PLACE p; MARKING q;", "no place 'q'"),
        ("n.lola", "PLACE p, p; MARKING ;", "'p'"),
        ("n.lola", "PLACE p; MARKING p: -1;", "negative"),
        ("n.lola", "SORT s = [1,2];\nPLACE p: s;", "high-level"),
    ],
)
def test_refusals(tmp_path, name, text, message):
    with pytest.raises(satura.InputError, match=message):
        load_text(tmp_path / name, text)


def test_flags_name_the_format_and_ignore_timing(cli, tmp_path):
    (path := tmp_path / "n.txt").write_text("pl p (1)\ntr t [1,2] p -> q")
    outcome = cli("count", path, "--format", "tina", "--ignore-timing")
    assert outcome.out == "states: 2\n"
    assert "timing is ignored" in outcome.err


def test_a_net_with_no_tokens_gets_its_answer_and_a_warning(cli, tmp_path):
    (path := tmp_path / "n.net").write_text("tr t p -> q")
    outcome = cli("count", path)
    assert (outcome.status, outcome.out) == (0, "states: 1\n")
    assert "no place holds a token" in outcome.err
