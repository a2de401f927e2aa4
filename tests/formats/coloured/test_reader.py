"""PNML's coloured labels, as the standard and the tools write them."""

import pytest
from coloured_nets import SYMMETRIC, Net, label, user_sort
from reading import ROOT, load, load_text, shape

import satura
from satura.formats.coloured import terms

SORTS = {"Dot": "dot", "C": ["a", "b", "c"], "N": range(1, 4), "CN": ("C", "N")}
PARTITIONS = {"Half": ("C", {"first": ["a", "b"], "last": ["c"]})}
ONE_DOT = ("numberof", 1, ("dotconstant",))


def net_with(**parts):
    return Net(dict(SORTS), {"x": "C", "y": "C", "n": "N"}, **{"partitions": PARTITIONS, **parts})


def marking(folder, sort, term, **parts):
    model = net_with(places={"P": (sort, term)}, **parts).load(folder)
    return {variable.id: variable.initial for variable in model.variables}


def bindings(folder, guard, **parts):
    return [event.id for event in net_with(transitions={"t": guard}, **parts).load(folder).events]


def edited(folder, net, old, new):
    assert old in net.pnml()
    return load_text(folder / "net.pnml", net.pnml().replace(old, new))


def mover(term="x", *kind):
    return net_with(
        places={"P": ("C", ("all", "C"))}, transitions={"t": None}, arcs=[("P", "t", term, *kind)]
    )


def operator(id, body, **parameters):
    declared = "".join(
        f'<variabledecl id="{name}" name="{name}">{sort}</variabledecl>'
        for name, sort in parameters.items()
    )
    inside = f"<parameter>{declared}</parameter><def>{net_with().xml(body)}</def>"
    return f'<namedoperator id="{id}" name="{id}">{inside}</namedoperator>'


ARGUMENT = '<variable refvariable="it"/>'


@pytest.mark.parametrize(
    ("sort", "term", "expected"),
    [
        ("C", "b", {"P[b]": 1}),
        ("C", ("tuple", "b"), {"P[b]": 1}),
        ("C", ("numberof", "b"), {"P[b]": 1}),
        ("C", ("numberof", 2, "a", "c", "a"), {"P[a]": 4, "P[c]": 2}),
        ("C", ("numberof", 2, ("all", "C")), {"P[a]": 2, "P[b]": 2, "P[c]": 2}),
        ("C", ("numberof", 2**63 - 1, "a"), {"P[a]": 2**63 - 1}),
        ("C", ("subtract", "a", ("numberof", 2, "a"), "b"), {}),
        ("C", ("add", "first", "a"), {"P[a]": 2, "P[b]": 1}),
        ("Half", ("numberof", 3, "first"), {"P[first]": 3}),
        ("CN", ("tuple", "first", 2), {"P[a][2]": 1, "P[b][2]": 1}),
        ("CN", ("tuple", ("subtract", ("all", "C"), "a", "b"), 3), {"P[c][3]": 1}),
        ("N", ("successor", "N", ("in", "N", 3)), {"P[1]": 1}),
        ("Dot", ("numberof", 4, "dot"), {"P": 4}),
    ],
)
def test_multisets_as_tools_spell_them(tmp_path, sort, term, expected):
    assert marking(tmp_path, sort, term) == expected


def test_a_long_sum_of_nested_pairs(tmp_path):
    term = "a"
    for _ in range(115):
        term = ("add", term, "b")
    assert marking(tmp_path, "C", term) == {"P[a]": 1, "P[b]": 115}


def test_named_operators(tmp_path):
    twice = ("successor", "C", ("successor", "C", ARGUMENT))
    bags = f"<multisetsort>{user_sort('C')}</multisetsort>"
    declarations = "".join(
        [
            operator("rest", ("subtract", ("all", "C"), ARGUMENT), it=bags),
            operator("skip", twice, it=user_sort("C")),
            operator("odd", ("equality", ("mod", ARGUMENT, 2), 1), it="<natural/>"),
            operator("favourite", ("call", "skip", "a")),
        ]
    )
    term = ("call", "rest", ("add", ("call", "favourite"), "a"))
    assert marking(tmp_path, "C", term, declarations=declarations) == {"P[b]": 1}
    guard = ("and", ("call", "odd", "n"), ("equality", ("call", "skip", "x"), "a"))
    assert bindings(tmp_path, guard, declarations=declarations) == ["t[x=b,n=1]", "t[x=b,n=3]"]


def test_a_partition_of_a_product(tmp_path):
    corner = ("tuple", "c", 2)
    parts = {"Side": ("CN", {"in": [corner], "out": [("subtract", ("all", "CN"), corner)]})}
    guard = ("ltp", ("partitionelementof", "Side", ("tuple", "x", "n")), "out")
    assert bindings(tmp_path, guard, partitions=parts) == ["t[x=c,n=2]"]


def test_unused_declarations_may_be_of_any_sort(tmp_path):
    unused = '<namedsort id="Z"><integer/></namedsort><variabledecl id="z"><string/></variabledecl>'
    assert marking(tmp_path, "C", "a", declarations=unused) == {"P[a]": 1}


def test_pages_references_names_and_points(tmp_path):
    net = net_with()
    text = f"""<pnml xmlns="http://www.pnml.org/version-2009/grammar/pnml">
    <net id="n" type="{SYMMETRIC}"><name><text>Café</text></name><page id="outer">
      <arc id="a1" source="ref" target="t1">{label("hlinscription", net.xml("x"))}</arc>
      <referencePlace id="ref" ref="p1"/>
      <transition id="t1"><name><text>serve</text></name></transition>
      <page id="inner"><declaration><structure><declarations>
          <variabledecl id="x" name="drink">{user_sort("C")}</variabledecl>
          <namedsort id="C" name="Drink"><finiteenumeration>
            <feconstant id="a" name="thé"/><feconstant id="b" name="flat white"/>
          </finiteenumeration></namedsort></declarations></structure></declaration>
        <place id="p1"><name><text>Menu</text></name><graphics><position x="3" y="4"/></graphics>
          {label("type", user_sort("C"))}{label("hlinitialMarking", net.xml(("all", "C")))}</place>
    </page></page></net></pnml>"""
    model = load_text(tmp_path / "net.pnml", text)
    assert model.name == "Café"
    assert [(v.id, v.name) for v in model.variables] == [
        ("p1[thé]", "Menu[thé]"),
        ("p1[flat white]", "Menu[flat white]"),
    ]
    assert (model.events[0].id, model.events[0].label) == ("t1[drink=thé]", "serve[drink=thé]")
    assert model.folding.places[0].point == (3, 4)


@pytest.mark.parametrize("name", ["b", "", "_", "p,q", "[0]"])
def test_colours_whose_names_would_be_misread_are_shown_by_id(tmp_path, name):
    model = edited(tmp_path, mover(), 'id="a" name="a"', f'id="a" name="{name}"')
    assert [variable.id for variable in model.variables] == ["P[a]", "P[b]", "P[c]"]


def test_plain_labels_serve_where_there_is_one_colour(tmp_path):
    text = f"""<pnml><net id="n" type="{SYMMETRIC}">
      <place id="p"><initialMarking><text>5</text></initialMarking></place>
      <place id="q"><type><text>DOT</text><dot/></type></place><transition id="t"/>
      <arc source="p" target="t"><inscription><text>2</text></inscription></arc>
      <arc source="t" target="q"/></net></pnml>"""
    count = satura.count(load_text(tmp_path / "net.pnml", text), full=True)
    assert (count.states, count.max_tokens_in_place) == (3, 5)


def test_a_coloured_net_that_calls_itself_plain(tmp_path):
    text = mover().pnml().replace(SYMMETRIC, "P/T net")
    text = text.replace('<place id="P"', '<place id="P" initialMarking="3"')
    text = text.replace(
        "<hlinscription>", "<inscription><value>1</value></inscription>\n<hlinscription>"
    )
    assert shape(load_text(tmp_path / "tapaal.xml", text)) == shape(mover().load(tmp_path))


def highs(model):
    return [{model.variables[f.variable].id: f.high for f in event} for event in model.factors]


def test_inhibitor_arcs_go_by_colour_unless_tapaal_wrote_them(tmp_path):
    by_colour = mover(("numberof", 2, "x"), "inhibitor")
    assert highs(by_colour.load(tmp_path)) == [{"P[a]": 1}, {"P[b]": 1}, {"P[c]": 1}]
    spelling = ('<arc id="arc0"', '<arc id="arc0" type="inhibitor"')
    for term in (None, ("all", "C")):
        model = edited(tmp_path, mover(term), *spelling)
        assert highs(model) == [{"P[a]": 0, "P[b]": 0, "P[c]": 0}]
    with pytest.raises(satura.InputError, match="weight 2 on the total"):
        edited(tmp_path, mover(("numberof", 2, ("all", "C"))), *spelling)
    with pytest.raises(satura.InputError, match="names only some"):
        edited(tmp_path, mover("x"), *spelling)


def test_bindings_keep_their_transitions_priority(tmp_path):
    net = mover()
    net.transitions["u"] = None
    net.arcs.append(("P", "u", "a"))
    text = net.pnml().replace('id="u">', 'id="u"><priority><value>2</value></priority>')
    text = text.replace('id="t">', 'id="t"><priority><value>1</value></priority>')
    events = load_text(tmp_path / "net.pnml", text).events
    assert [event.priority for event in events] == [0, 0, 0, 1]


def doubling(levels):
    body = ("add", ("call", "f{}"), ("call", "f{}"))
    chain = (operator(f"f{at + 1}", body).format(at, at) for at in range(levels))
    return operator("f0", "x") + "".join(chain)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        ("n", "<variable> in arc 'arc0' has a colour of N where one of C is needed"),
        (("tuple", "x", "n"), "has a colour of C x N where one of C is needed"),
        (("add", "x", ONE_DOT), "<add> in arc 'arc0' has a colour of C where one of dot is"),
        ("mauve", "refers to 'mauve', but no colour or operator has that id"),
        ('<variable refvariable="q"/>', "refers to 'q', but no variable has that id"),
        ("<variable/>", "has no attribute 'refvariable'"),
        (("all", "Nowhere"), "refers to 'Nowhere', but no sort has that id"),
        ("<all><integer/></all>", "<integer> is not a finite sort"),
        (("stringconcatenation", "x"), "<stringconcatenation> in arc 'arc0' is not supported"),
        (("numberof", -1, "x"), "may be negative"),
        (("numberof", "x", "x"), "where a number is needed"),
        (("numberof", ("div", 6, ("subtraction", "n", 1)), "x"), "may divide by zero"),
        (("numberof", ("mult", 2**62, "n"), "x"), "above the limit of 2^63 - 1"),
        (("numberof", 2**62, "x", "y"), "more tokens than the limit of 2^63 - 1"),
        (("numberof", ("successor", "N", 1), "x"), "has a plain number"),
        (("numberof", ("in", "N", 4), "x"), "has the value 4, which is not in"),
        (("scalarproduct", 2), "needs 2 subterms, and has 1"),
        ("<add><dotconstant/></add>", "holds <dotconstant> where a <subterm> is needed"),
        ("<add><subterm/></add>", "<subterm> holds 0 elements, and needs one"),
        (("call", "a", "x"), "needs 0 subterms, and has 1"),
        (("partitionelementof", "C", "x"), "is not a partition"),
        (None, "needs an <hlinscription> to say which colours of C it means"),
    ],
)
def test_a_bad_inscription_is_refused_with_its_line(tmp_path, term, message):
    with pytest.raises(satura.InputError) as error:
        mover(term).load(tmp_path)
    assert message in str(error.value)
    assert error.value.position.line == 4


@pytest.mark.parametrize(
    ("guard", "parts", "message"),
    [
        ("x", {}, "where a condition is needed"),
        (("equality", "x", "n"), {}, "compares a colour of C with a colour of N"),
        (("lessthan", ("tuple", "x", "n"), ("tuple", "y", "n")), {}, "a single colour"),
        ('<booleanconstant value="yes"/>', {}, "neither true nor false"),
        (("call", "f"), {"declarations": operator("f", ("call", "f"))}, "in terms of itself"),
        (("call", "f"), {"declarations": '<arbitraryoperator id="f"/>'}, "has no definition"),
        (True, {"declarations": '<namedsort id="C"><dot/></namedsort>'}, "repeats the id"),
        (True, {"declarations": "<unparsed/>"}, "<unparsed> is not a declaration"),
        (
            ("contains", ("all", "S"), "x"),
            {"declarations": f'<namedsort id="S">{user_sort("S")}</namedsort>'},
            "in terms of itself",
        ),
        (
            ("equality", ("partitionelementof", "Half", "x"), "first"),
            {"partitions": {"Half": ("C", {"first": ["a", "b"], "last": ["b"]})}},
            "each colour of C in exactly one element",
        ),
    ],
)
def test_bad_guards_and_declarations(tmp_path, guard, parts, message):
    with pytest.raises(satura.InputError, match=message):
        bindings(tmp_path, guard, **parts)


def test_operators_that_double_a_term_are_stopped(tmp_path, monkeypatch):
    monkeypatch.setattr(terms, "_MAX_NODES", 1000)
    with pytest.raises(satura.InputError, match="more parts than the limit"):
        bindings(tmp_path, ("call", "f40"), declarations=doubling(40))


def test_a_deep_term_is_refused(tmp_path):
    guard = True
    for _ in range(110):
        guard = ("not", guard)
    with pytest.raises(satura.InputError, match="deeper than the limit of 100"):
        bindings(tmp_path, guard)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('<structure><variable refvariable="x"/></structure>', "", "has only the text 'ignored'"),
        ('<variable refvariable="x"/>', "<dotconstant/>" * 2, "2 elements in its <structure>"),
        (f"<all>{user_sort('C')}</all>", '<variable refvariable="x"/>', "variable in its initial"),
        ('<place id="P">', '<place id="P"><capacity><text>4</text></capacity>', "has a capacity"),
        ('<place id="P">', '<place id="P"><type/>', "more than one <type>"),
        ("</arc>", '<type value="reset"/></arc>', "is a reset arc"),
        ("</arc>", '<type value="biflow"/></arc>', "not supported in a coloured net"),
        ("</transition>", "<type>XOR</type></transition>", "not supported in a coloured net"),
        ('target="t"', 'target="gone"', "dangling"),
        ("<feconstant id", "<constant id", "cannot stand in an enumeration"),
        ("</page>", '<place id="P[a]" initialMarking="1"/></page>', r"unfold to the id 'P\[a\]'"),
    ],
)
def test_bad_nodes(tmp_path, old, new, message):
    with pytest.raises(satura.InputError, match=message):
        edited(tmp_path, mover(), old, new)


@pytest.mark.parametrize(
    ("sort", "message"),
    [(range(3, 1), "is empty"), ([], "has no colours"), (range(10**13), "the limit is")],
)
def test_bad_sorts(tmp_path, sort, message):
    with pytest.raises(satura.InputError, match=message):
        Net({"S": sort}, places={"P": ("S", None)}).load(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_ordinary_variant_reads_like_the_clean_file(tmp_path, encoding):
    path = ROOT / "models" / "election.pnml"
    text = path.read_text("utf-8").replace(' encoding="UTF-8"', "").replace("\n", "\r\n")
    assert shape(load_text(tmp_path / "NET.PNML", text.encode(encoding))) == shape(load(path))


def test_the_bundled_election():
    model = load(ROOT / "models" / "election.pnml")
    # The names travel independently: each is unsent, at one of the nodes it reaches, or spent.
    assert satura.count(model).states == 3 * 3 * 3 * 6
    formulas = ["AG Leader <= 1", "AF Leader[dee]", "EF Leader[ada]"]
    assert [result.verdict for result in satura.check(model, formulas)] == [True, True, False]
