"""One module or folder for each language: a file in, a Model out."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from satura.formats.constants import check_constants
from satura.model.budget import Budget
from satura.model.errors import InputError, Position
from satura.model.system import Model


class Format(NamedTuple):
    """A language with parameters has a reader of `(path, constants, budget)`, which checks the
    constants itself. The others have one of `(path, budget, ignore_timing)`."""

    extensions: tuple[str, ...]
    reader: str  # by name, since each brings a parsing library that only its own files should load
    has_parameters: bool = False


FORMATS = {
    "spn": Format((".spn",), "spn:read_spn", has_parameters=True),
    "pnml": Format((".pnml", ".xml"), "pnml:read_pnml"),
    "promela": Format((".pml", ".prom", ".promela"), "promela:read_promela", has_parameters=True),
}


def load_model(
    path: str | PathLike[str],
    *,
    constants: Mapping[str, int],
    budget: Budget,
    format: str | None = None,
    ignore_timing: bool = False,
) -> Model:
    """Read a model in the given format, or else in the one that its extension names."""
    path = Path(path)
    chosen = FORMATS[choose_format(path, format, FORMATS, "--format")]
    read = resolve_name(f"{__name__}.{chosen.reader}")
    model: Model
    if chosen.has_parameters:
        model = read(path, constants, budget)
    else:
        check_constants(constants, (), path)
        model = read(path, budget, ignore_timing)
    return model


def choose_format(path: Path, name: str | None, formats: Mapping[str, Format], flag: str) -> str:
    if name is not None:
        if name.lower() not in formats:
            raise InputError(f"{flag} takes one of {', '.join(formats)}, not {name!r}")
        return name.lower()
    extension = path.suffix.lower()
    for name, format in formats.items():
        if extension in format.extensions:
            return name
    problem = f"cannot read {extension!r} files" if extension else "the name has no extension"
    known = ", ".join(extension for format in formats.values() for extension in format.extensions)
    advice = f"use one of {known}, or name the format with {flag}"
    raise InputError(f"{problem}; {advice}", Position(str(path)))
