"""The C preprocessor, which keeps track of where each line came from."""

import io
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pcpp

from satura.formats.constants import check_constants
from satura.formats.promela.words import MAX_WORDS, Text, read_source
from satura.model.budget import Budget
from satura.model.errors import InputError, Position

MAX_INCLUDE_DEPTH = 40
_LONGEST_DEFINITION = 5_000  # tokens made while expanding a macro that formulas may use
_TRIGRAPH = re.compile(r"\?\?(?=[=/'()!<>-])")  # C would read the random receive `q??<x>` as `q{x>`


class Preprocessor(pcpp.Preprocessor):  # type: ignore[misc]
    """`constants` are defined from the start, and the model's own `#define` yields to them."""

    def __init__(self, path: Path, constants: Mapping[str, int], budget: Budget) -> None:
        self._path = path
        self._constants: Mapping[str, int] = {}
        self._budget = budget
        self._names: set[str] = set()  # every identifier in the files
        self._allowance = 4 * MAX_WORDS
        self._sizes: dict[str, int] = {}
        super().__init__()
        self.rewrite_paths: list[str] = []
        for name, value in constants.items():
            if name.isidentifier():
                self.define(f"{name} {value}")
        self._constants = constants

    def run(self, text: str) -> Text:
        self.parse(self._prepared(text), str(self._path))
        try:
            result = self._text(iter(self.token, None))
        except (IndexError, AttributeError, AssertionError):  # how pcpp meets a missing operand
            self._fail(f"this #{self.lastdirective.value} is incomplete")
        used = [name for name in self._constants if name in self._names]
        check_constants(self._constants, dict.fromkeys([*self._plain_macros(), *used]), self._path)
        return result

    def definitions(self) -> dict[str, Text]:
        """What each macro without parameters stands for, at the end of the file."""
        found = {}
        for name in self._plain_macros():
            tokens = self.tokenize(name)
            tokens[0].source = str(self._path)
            self._allowance = _LONGEST_DEFINITION
            try:
                found[name] = self._text(self.expand_macros(tokens))
            except InputError:
                continue  # the model does not use it, or it would have been refused
        return found

    def _plain_macros(self) -> list[str]:
        plain = (name for name, macro in self.macros.items() if macro.arglist is None)
        return [name for name in plain if name in self._names]

    def _size(self, word: str) -> int:
        """About how many tokens it expands to, arguments aside."""
        if word not in self.macros:
            return 1
        if word not in self._sizes:
            self._sizes[word] = 1  # a macro is not expanded within itself
            self._sizes[word] = sum(self._size(token.value) for token in self.macros[word].value)
        return self._sizes[word]

    def _prepared(self, text: str) -> str:
        self._names.update(re.findall(r"\w+", text))
        return _TRIGRAPH.sub("?? ", text.replace("\f", " "))

    def _text(self, tokens: Iterable[Any]) -> Text:
        pieces: list[str] = []
        origins: list[Position] = []
        place, macros = None, None
        for token in tokens:
            if token.type in self.t_WS:
                pieces.append(" ")
                continue
            if (token.source, token.lineno) != place:
                place = token.source, token.lineno
                origins.append(self._position(*place))
                pieces.append("\n")
            elif token.expanded_from != macros and pieces[-1][-1:] == token.value[:1]:
                pieces.append(" ")  # or `-N` could become `--1`
            macros = getattr(token, "expanded_from", None)
            pieces.append(token.value)
        return Text("".join(pieces), [Position(str(self._path)), *origins])

    def _position(self, source: str | None, line: int) -> Position:
        """Files are named from where the user named the model."""
        relative = os.path.relpath(source or self._path, self._path.absolute().parent)
        return Position(os.path.normpath(self._path.parent / relative), line)

    def _fail(self, message: str, token: Any = None) -> NoReturn:
        token = token or self.lastdirective
        raise InputError(message, self._position(token.source, token.lineno)) from None

    # The rest are pcpp's hooks.

    def define(self, tokens: Any) -> None:
        if isinstance(tokens, str) or tokens[0].value not in self._constants:
            self._sizes.clear()
            super().define(tokens)

    def group_lines(self, text: str, source: str) -> Iterable[Any]:
        for line in super().group_lines(text, source):
            self._budget.check()
            yield line

    def expand_macros(self, tokens: list[Any], expanding_from: Sequence[str] = ()) -> Any:
        self._budget.check()
        self._allowance -= len(tokens)
        message = f"the macros expand past the limit of {MAX_WORDS:,} words"
        if self._allowance < 0:
            raise InputError(message, self._position(self.source, self.linemacro))
        for token in () if expanding_from else tokens:
            if self._size(token.value) > self._allowance:
                self._fail(message, token)
        return super().expand_macros(tokens, list(expanding_from))

    def on_file_open(self, is_system_include: bool, path: str) -> io.StringIO:
        if not Path(path).is_file():
            raise FileNotFoundError(path)
        if self.include_depth > MAX_INCLUDE_DEPTH:
            self._fail(f"{Path(path).name} includes itself, directly or through other files")
        return io.StringIO(self._prepared(read_source(Path(path))))

    def on_include_not_found(self, malformed: bool, system: bool, folder: str, name: str) -> None:
        self._fail('write #include "FILE"' if malformed else f"cannot find the file {name!r}")

    def on_error(self, file: str, line: int, message: str) -> None:
        if message.startswith("Could not evaluate"):  # it goes on to name a Python exception
            is_division = "ZeroDivisionError" in message
            message = f"this condition {'divides by zero' if is_division else 'cannot be read'}"
        raise InputError(message[0].lower() + message[1:].strip(), self._position(file, line))

    def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: object) -> bool:
        if directive.value == "error":
            self._fail("#error " + "".join(token.value for token in tokens), directive)
        if directive.value not in ("warning", "pragma", "line", "ident") and not str.isdigit(
            directive.value
        ):
            self._fail(f"#{directive.value} is not a directive", directive)
        return True
