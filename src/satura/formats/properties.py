"""Files of properties: the contest's XML, or named formulas as text."""

from os import PathLike
from pathlib import Path

from satura.logic.syntax import Property
from satura.model.budget import Budget
from satura.model.system import Model


def load_properties(path: str | PathLike[str], model: Model, budget: Budget) -> list[Property]:
    from satura.formats.contest import read_contest_properties

    return [found for found, _ in read_contest_properties(Path(path), model, budget)]
