"""The arguments and flags that several commands share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from satura.model.errors import InputError

ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="The model's file.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Timeout = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="Stop then, and print what is decided."),
]
MaxMemory = Annotated[
    str | None,
    typer.Option(metavar="SIZE", help="Such as 500M or 4G. Default: 3/4 of what is available."),
]
Jobs = Annotated[
    int | None, typer.Option(metavar="N", help="Processors to use. Default: all available.")
]
Constants = Annotated[
    list[str] | None,
    typer.Option("--const", metavar="N=8,K=2", help="Values for the model's parameters."),
]
Format = Annotated[
    str | None, typer.Option(metavar="NAME", help="The model's format. Default: by its extension.")
]
IgnoreTiming = Annotated[
    bool, typer.Option("--ignore-timing", help="Read a timed net as if it had no timing.")
]
Engine = Annotated[str, typer.Option(metavar="NAME", help="auto, mdd, bdd or explicit.")]
Strategy = Annotated[str, typer.Option(metavar="NAME", help="saturation, chaining or bfs.")]
Order = Annotated[str, typer.Option(metavar="NAME|FILE", help="The order of the diagram's levels.")]
Grouping = Annotated[str, typer.Option(metavar="NAME", help="Which places share a level.")]
NoReduce = Annotated[bool, typer.Option("--no-reduce", help="Do not shrink the net first.")]
CrossCheck = Annotated[
    bool, typer.Option("--cross-check", help="Have a second engine confirm each answer.")
]
Until = Annotated[
    str, typer.Option(metavar="NAME", help="How EU is computed: constrained or classified.")
]


def parse_size(text: str) -> int:
    """Bytes. K, M, G and T are powers of 1,024."""
    found = re.fullmatch(r"\s*([0-9]{1,20}(?:\.[0-9]+)?)\s*(?:([kmgt])i?)?b?\s*", text.lower())
    if found is None:
        raise InputError(f"--max-memory takes a size such as 500M or 4G, not {text!r}")
    return int(float(found[1]) * (1 << 10 * " kmgt".index(found[2] or " ")))


def parse_constants(flags: list[str] | None) -> dict[str, int]:
    constants: dict[str, int] = {}
    for item in (item for flag in flags or [] for item in flag.split(",")):
        found = re.fullmatch(r"\s*([^\s=]+)\s*=\s*([-+]?[0-9]{1,100})\s*", item)
        if found is None:
            raise InputError(f"--const takes NAME=INTEGER, such as N=8, not {item!r}")
        if constants.setdefault(found[1], int(found[2])) != int(found[2]):
            raise InputError(f"--const gives two values for {found[1]!r}")
    return constants
