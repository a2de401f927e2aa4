"""A check in progress."""

from os import PathLike
from typing import Any, NamedTuple

from satura.ctl.checker import Checker
from satura.ctl.space import StateSpace
from satura.logic.standard import default_properties, global_property
from satura.logic.syntax import Property
from satura.model.budget import Budget
from satura.model.errors import LimitError
from satura.model.results import Result
from satura.model.system import Model
from satura.model.trace import Pump, UnboundedError
from satura.portfolio.given import with_order_read
from satura.portfolio.options import Options

_MOST_PLACES_NAMED = 5


class Questions(NamedTuple):
    """What the user asked. Asking nothing means the default properties."""

    formulas: tuple[str, ...] = ()
    files: tuple[str | PathLike[str], ...] = ()
    examination: str | None = None  # one of the contest's global properties

    @property
    def names(self) -> tuple[str, ...]:
        """For results before anything is read, when a file stands for all that is in it."""
        examinations = [] if self.examination is None else [self.examination]
        return (*map(str.strip, self.formulas), *map(str, self.files), *examinations) or (
            "deadlock-free",
        )

    def read(self, model: Model, budget: Budget) -> list[Property]:
        if self == Questions():
            return default_properties(model)
        properties = []
        for text in self.formulas:
            from satura.logic.parser import parse_property

            properties.append(parse_property(text, model, budget=budget))
        for file in self.files:
            from satura.formats.properties import load_properties

            properties += load_properties(file, model, budget)
        if self.examination is not None:
            properties.append(global_property(self.examination, model))
        return properties


class Checking:
    """One thread calls `run`, and any other may ask for the results so far."""

    def __init__(self, questions: Questions, options: Options, *, traces: bool) -> None:
        self._questions = questions
        self._options = options
        self._traces = traces
        self._checker: Checker | None = None

    def run(self, model: Model, budget: Budget) -> None:
        self._options = with_order_read(self._options, model)
        budget.status = "reading the properties"
        properties = self._questions.read(model, budget)
        self._checker = Checker(model, properties, budget, traces=self._traces)
        self._checker.run(lambda: self._explore(model, budget))

    @property
    def decided(self) -> list[Result]:
        """In the order of their verdicts, and as they were then."""
        return self._checker.decided[:] if self._checker else []

    def results(self, reason: str | None) -> list[Result]:
        """`reason` says why the work stopped, if it did so early."""
        if self._checker is not None:
            return self._checker.results(reason)
        return [Result(name=name, reason=reason) for name in self._questions.names]

    def _explore(self, model: Model, budget: Budget) -> StateSpace[Any]:
        from satura.portfolio.explore import explore

        budget.status = "exploring"
        try:
            # Kept, so that the answers do not wait for a large space to be freed.
            self._space = explore(model, budget, self._options)
        except UnboundedError as error:
            raise LimitError(f"{error}, in {_growing(model, error.pump)}") from None
        return self._space


def _growing(model: Model, pump: Pump) -> str:
    growing = set(pump.growing)
    names = [variable.name for variable in model.variables if variable.id in growing]
    hidden = len(names) - _MOST_PLACES_NAMED
    return ", ".join(names[:_MOST_PLACES_NAMED]) + (f" and {hidden} more" if hidden > 0 else "")
