"""All that the commands write to the terminal, other than progress."""

import json
import sys
from collections.abc import Iterable
from contextlib import suppress

import typer

from satura.cli import Status
from satura.report.documents import Document
from satura.report.text import printable


def say(lines: Iterable[str]) -> None:
    try:
        print("".join(f"{printable(line)}\n" for line in lines), end="", flush=True)
    except BrokenPipeError:
        raise typer.Exit(Status.BROKEN_PIPE) from None
    except OSError as error:
        complain(f"error: cannot write the output: {error.strerror}")
        raise typer.Exit(Status.BAD_INPUT) from None


def say_json(document: Document) -> None:
    say([json.dumps(document)])


def complain(message: str) -> None:
    if sys.stderr is not None:
        with suppress(OSError):  # there is nowhere left to report it
            print(*map(printable, message.split("\n")), sep="\n", file=sys.stderr, flush=True)
