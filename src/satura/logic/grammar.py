"""Lark parsers for the grammars in `satura.grammars`."""

import contextlib
import os
import sys
import threading
import zlib
from functools import cache
from importlib.resources import files
from importlib.util import cache_from_source
from pathlib import Path

import lark


@cache
def load_parser(names: tuple[str, ...], start: str) -> lark.Lark:
    """The LALR parser of these grammar files taken together.

    Building the tables takes longer than checking a small net, so they are kept with this
    module's bytecode. Whoever can write there can already change Satura's code.
    """
    grammar = "\n".join((files("satura.grammars") / name).read_text("utf-8") for name in names)
    key = zlib.crc32(f"{grammar}{lark.__version__}{sys.version}".encode())
    tables = Path(cache_from_source(__file__)).with_name(f"{start}.{key:08x}.tables")
    with contextlib.suppress(Exception), tables.open("rb") as file:  # absent or damaged
        return lark.Lark.load(file)

    parser = lark.Lark(grammar, parser="lalr", lexer="basic", start=start)
    draft = tables.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
    with contextlib.suppress(OSError):  # the installation may be read-only
        tables.parent.mkdir(exist_ok=True)
        with draft.open("wb") as output:
            parser.save(output)
        draft.replace(tables)
    return parser
