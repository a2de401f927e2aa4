import pytest

from satura.model.printing import message_text


@pytest.mark.parametrize(
    ("template", "values", "text"),
    [
        ("%d and %i, 100%%", (-3, 4), "-3 and 4, 100%"),
        ("%u %x %o %c", (-1, 255, 8, 256 + 65), "4294967295 ff 10 A"),
        ("[%3d|%-3d|%03d]", (1, 2, 3), "[  1|2  |003]"),
        ("%e %e %e", (1, 0, 7), "red 0 7"),
        ("%s %d %d %", (1,), "%s 1 %d %"),
    ],
)
def test_messages(template, values, text):
    assert message_text(template, values, ("", "red")) == text
