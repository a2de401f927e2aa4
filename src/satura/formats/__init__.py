"""One module or folder for each language: a file in, a Model out."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from satura.formats.constants import check_constants
from satura.model.budget import Budget
from satura.model.errors import InputError, Position
from satura.model.system import Model


def load_model(
    path: str | PathLike[str],
    *,
    constants: Mapping[str, int],
    budget: Budget,
    format: str | None = None,
    ignore_timing: bool = False,
) -> Model:
    """Read a model in the format that its extension names."""
    path = Path(path)
    extension = path.suffix.lower() if format is None else f".{format}"
    # Each reader brings its own parsing library, so only the one that is needed is imported.
    if extension == ".spn":
        from satura.formats.spn import read_spn

        return read_spn(path, constants, budget)
    if extension in (".pnml", ".xml"):
        from satura.formats.pnml import read_pnml

        check_constants(constants, (), path)
        return read_pnml(path, budget)
    problem = f"cannot read {extension!r} files" if extension else "the name has no extension"
    raise InputError(f"{problem}; a model is a .spn, .pnml or .xml file", Position(str(path)))
