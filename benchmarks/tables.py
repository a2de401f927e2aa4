"""Markdown tables."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned to the left and the others to the right."""
    rule = ["---", *["--:"] * (len(header) - 1)]
    lines = [map(_cell, header), rule, *(map(_cell, row) for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def shortened(count: str) -> str:
    return f"{int(count):,}" if len(count) <= 9 else f"{Decimal(count):.2e}".replace("+", "")


def _cell(value: object) -> str:
    return re.sub(r"[\\|<*_\[`]", r"\\\g<0>", " ".join(str(value).split()))
