import pytest

from satura.model.system import Event, Model, Variable
from satura.report.text import Names, number_text, printable, step_lines


@pytest.mark.parametrize(
    ("number", "text"),
    [(0, "0"), (2546432, "2,546,432"), (10**18, "1.00e18"), (9996 * 10**20, "1.00e24")],
)
def test_numbers(number, text):
    assert number_text(number) == text


def test_a_number_too_long_for_str():
    assert number_text(1234 * 10**4714) == "1.23e4717"


def test_only_what_a_terminal_would_act_on_is_escaped():
    assert printable("caf\u00e9 [b]\\") == "caf\u00e9 [b]\\"
    assert printable("a\x1b[2J\n\u202e\udc80") == r"a\x1b[2J\n\u202e\udc80"


def test_a_shared_name_comes_with_its_id():
    places = (Variable("p1", "p"), Variable("p2", "p"), Variable("p3", "q"))
    names = Names(Model("m", places, ()))
    assert list(names.places.values()) == ["p (id p1)", "p (id p2)", "q"]


def test_a_long_trace_is_abridged_in_the_middle():
    place, event = Variable("p", "p"), Event("t", "tick", (), ())
    names = Names(Model("m", (place,), (event,)))
    steps = [(event, [(place, n, n + 1)]) for n in range(100)]
    lines = [line.strip() for line in step_lines(steps, names, abridged=True)]
    assert lines[24:27] == [
        "25  tick  p: 24 -> 25",
        "... 50 more steps ...",
        "76  tick  p: 75 -> 76",
    ]
    assert len(lines) == 51
    assert len(step_lines(steps, names, abridged=False)) == 100
