"""What single editors add to PNML."""

import pytest
from oracle import Oracle
from reading import load, load_text, shape

import satura

TAPAAL = """\
<pnml xmlns="http://www.informatik.hu-berlin.de/top/pnml/ptNetb">
<shared-place name="wire" initialMarking="0" invariant="&lt; inf"/>
<constant name="BATCH" value="2"/>
<net active="true" id="Sender" type="P/T net">
  <place id="p" name="p" initialMarking="4" invariant="&lt; inf"/>
  <place id="wire" name="wire" initialMarking="0"/>
  <transition id="t" name="t" priority="0" urgent="false"/>
  <arc id="a" source="p" target="t" type="timed" inscription="[0,inf)" weight="BATCH"/>
  <arc id="b" source="t" target="wire" type="normal" inscription="1" weight="1"/>
  <arc id="c" source="wire" target="t" type="tapnInhibitor" inscription="[0,inf)" weight="1"/>
</net>
<net active="true" id="Receiver" type="P/T net">
  <place id="p" name="p" initialMarking="0"/>
  <place id="wire" name="wire" initialMarking="0"/>
  <transition id="t" name="t"/>
  <arc id="a" source="wire" target="t" type="transport" inscription="[0,inf):1" weight="1"/>
  <arc id="b" source="t" target="p" type="transport" inscription="[0,inf):1" weight="1"/>
</net>
<net active="false" id="Off" type="P/T net"><place id="p" name="p" initialMarking="9"/></net>
</pnml>
"""


@pytest.fixture
def read(tmp_path):
    return lambda body: load_text(tmp_path / "n.xml", f"<pnml><net>{body}</net></pnml>")


def arcs(*pairs):
    return "".join('<arc source="{}" target="{}"/>'.format(*pair.split()) for pair in pairs)


def places(*ids, marked):
    marking = "<initialMarking><text>1</text></initialMarking>"
    return "".join(f'<place id="{id}">{marking * (id in marked)}</place>' for id in ids)


@pytest.mark.parametrize("name", ["n.tapn", "n.XML"])
def test_tapaals_components_are_fused_on_their_shared_nodes(tmp_path, name):
    model = load_text(tmp_path / name, TAPAAL)
    assert [place.id for place in model.variables] == ["Sender.p", "wire", "Receiver.p"]
    assert Oracle(model).states == {(4, 0, 0), (2, 1, 0), (2, 0, 1), (0, 1, 1), (0, 0, 2)}
    assert len(Oracle(load(tmp_path / name, BATCH=4)).states) == 3


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"[0,inf)"', '"[1,3]"', "time interval"),
        ('"4" invariant="&lt; inf"', '"4" invariant="&lt;= 5"', "age invariant"),
    ],
)
def test_tapaals_times_are_refused_or_ignored(tmp_path, old, new, message):
    with pytest.raises(satura.InputError, match=message):
        load_text(tmp_path / "n.tapn", TAPAAL.replace(old, new))
    with pytest.warns(UserWarning, match="timing is ignored"):
        assert satura.count(satura.load(tmp_path / "n.tapn", ignore_timing=True)).states == 5


@pytest.mark.parametrize(
    ("winner", "loser"),
    [
        ("<priority><value>2</value></priority>", "<priority><value>1</value></priority>"),
        ("<timed><value>false</value></timed>", "<timed><value>true</value></timed>"),
    ],
)
def test_pipes_priorities(read, winner, loser):
    transitions = f'<transition id="t">{loser}</transition><transition id="u">{winner}</transition>'
    model = read(places(*"pqr", marked="p") + transitions + arcs("p t", "t q", "p u", "u r"))
    assert Oracle(model).states == {(1, 0, 0), (0, 0, 1)}


def test_yaspers_xor_takes_one_input_to_one_output(read):
    xor = '<transition id="x"><type><text>XOR</text></type></transition>'
    model = read(places(*"abcd", marked="a") + xor + arcs("a x", "b x", "x c", "x d"))
    assert Oracle(model).states == {(1, 0, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)}


def test_wopeds_subprocess_is_replaced_by_its_page(read):
    tool = '<toolspecific tool="WoPeD"><subprocess>true</subprocess></toolspecific>'
    outer = (
        places(*"ab", marked="a") + f'<transition id="s">{tool}</transition>' + arcs("a s", "s b")
    )
    inner = places(*"amb", marked="") + '<transition id="t"/><transition id="u"/>'
    model = read(f'{outer}<page id="s"><net>{inner}{arcs("a t", "t m", "m u", "u b")}</net></page>')
    assert [event.id for event in model.events] == ["t", "u"]
    assert len(Oracle(model).states) == 3


def test_snakes_black_tokens(read):
    def marked(value):
        item = f"<item><value>{value}</value><multiplicity>\n3\n</multiplicity></item>"
        return f'<place id="p"><initialMarking><multiset>{item}</multiset></initialMarking></place>'

    assert read(marked("<token/>")).initial_state == (3,)
    with pytest.raises(satura.InputError, match="only black tokens"):
        read(marked('<object type="int">1</object>'))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "iso-8859-1"])
def test_an_ordinary_variant_of_the_bundled_file_reads_alike(models, tmp_path, encoding):
    text = (models / "office.pnml").read_text("utf-8").replace("Ann", "Zoé")
    variant = text.replace("UTF-8", encoding.removesuffix("-sig")).replace("\n", "\r\n")
    clean = load_text(tmp_path / "a.pnml", text)
    assert shape(load_text(tmp_path / "b.PNML", variant.encode(encoding))) == shape(clean)
