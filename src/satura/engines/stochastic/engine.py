"""The engine for probabilities and rewards, which solves a sparse matrix of all the states."""

import importlib.util
import sys

from satura.engines.protocol import SPARSE, Assignment, Engine, Goal, Problem
from satura.model.syntax import Probabilistic


class SparseEngine(Engine):
    name = SPARSE

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return isinstance(goal.query, Probabilistic)

    def run(self, assignment: Assignment) -> None:
        _defer_numpy_extras()
        from satura.engines.stochastic.checking import check_properties

        check_properties(assignment)


def _defer_numpy_extras() -> None:
    """scipy's `from numpy import *` would load these, which takes longer than most checks do."""
    import numpy as np

    for part in ("f2py", "polynomial", "testing"):
        name = f"numpy.{part}"
        if name not in sys.modules and (spec := importlib.util.find_spec(name)) and spec.loader:
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, part, module)
