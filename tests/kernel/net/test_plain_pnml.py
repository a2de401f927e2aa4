"""The short way through plain PNML gives what the general reader does, refusals included."""

import random
from collections import Counter

import pytest

import satura
from satura.formats.pnml.nodes import Nodes

NUMBERS = ["1", "2", "007", "0", " 3", "-1", "", "x", "9" * 18, "9" * 19, "Default,2", "٣"]
NAMES = ["a", " a\tb ", "", " ", "é", "a&amp;b", "p0", "<![CDATA[c]]>", "a<b/>"]
OTHERS = [
    "<graphics/>",
    '<graphics><position x="1" y="2.5"/></graphics>',
    '<graphics><position x="nan" y="2"/></graphics>',
    '<graphics><dimension x="9" y="9"/><position x="3" y="4"/></graphics>',
    "<capacity><text>5</text></capacity>",
    '<type value="inhibitor"/>',
    "<initialMarking><text>4</text></initialMarking>",
    '<inscription value="6"><text>4</text></inscription>',
    "<unknown/>",
    "stray",
]


def random_document(rng):
    def rarely(usual, *odd):
        return rng.choice(odd) if rng.random() < 0.03 else usual

    def label(tag, text):
        extra = rarely("", "<graphics/>", "<text>8</text>", "9")
        return f"<{tag}><text>{text}</text>{extra}</{tag}>" * rng.choice([0, 1, 1, rarely(1, 2)])

    def node(tag, id, attributes, labels):
        id = rarely(id, "", "p0", "t0", "a0", f"{id} &amp;  é")
        attributes += rarely("", ' weight="2"', ' capacity="7"', ' odd="1"')
        rest = rarely(rng.choice([OTHERS[1], "", "\n  "]), *OTHERS)
        return f'<{tag} id="{id}"{attributes}>{labels}{rest}</{tag}>'

    def name():
        return label("name", rng.choice(NAMES[:-1] * 5 + NAMES))

    def number(tag):
        return label(tag, rng.choice(NUMBERS[:3] * 20 + NUMBERS))

    nodes = [node("place", f"p{i}", "", name() + number("initialMarking")) for i in range(2)]
    nodes += [node("transition", f"t{i}", "", name()) for i in range(2)]
    for i in range(3):
        ends = [f"p{rng.randrange(2)}", rarely(f"t{rng.randrange(2)}", "p1", "nowhere")]
        rng.shuffle(ends)
        arc = node("arc", f"a{i}", ' source="{}" target="{}"'.format(*ends), number("inscription"))
        nodes += [arc] * rarely(1, 2)
    if rng.random() < 0.3:
        rng.shuffle(nodes)
    return '<pnml><net id="n"><page id="g">\n{}\n</page></net></pnml>'.format("\n".join(nodes))


def outcome(path):
    try:
        model = satura.load(path)
    except satura.InputError as error:
        return str(error)
    return model.variables, model.events


@pytest.mark.filterwarnings("ignore:no place holds")
def test_it_agrees_with_the_general_reader(tmp_path, monkeypatch):
    path, seen = tmp_path / "net.pnml", Counter()
    for seed in range(400):
        path.write_text(random_document(random.Random(seed)), "utf-8")
        short = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(Nodes, "read_all", lambda self, nodes: list(map(self.read, nodes)))
            patch.setattr(Nodes, "read_plain", lambda *_, **__: 0)
            assert outcome(path) == short, seed
        seen[type(short)] += 1
    assert min(seen[str], seen[tuple]) > 50
