"""Formulas as users type them."""

from satura.logic.arithmetic import Context
from satura.logic.compiler import Compiler
from satura.logic.grammar import load_parser
from satura.logic.names import Names
from satura.logic.scope import NO_BINDINGS, Expansion, Scope
from satura.logic.source import Source
from satura.logic.standard import deadlock_free
from satura.logic.syntax import Formula, Maximum, Property
from satura.model.budget import Budget
from satura.model.system import Model

_SHOWN_CHARACTERS = 40  # of a formula, where an error message would name a file


class FormulaParser:
    """Parses any number of formulas about one model."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self._model = model
        self._names = Names.of(model)
        self._expansion = Expansion(budget)

    def parse(self, source: Source) -> Formula | Maximum:
        if source.text.partition("#")[0].strip() == "deadlock-free":
            return deadlock_free(self._model).query
        tree = source.parse(load_parser(("formula.lark",), "formula"), self._expansion.budget)
        compiler = Compiler(source, self._names, self._expansion)
        return compiler.query(tree, Context(Scope(self._model.constants)))(NO_BINDINGS)


def parse_property(
    text: str, model: Model, *, name: str | None = None, budget: Budget | None = None
) -> Property:
    """A property is named by its text, unless it is given a name."""
    name = name or text.strip()
    shown = name if len(name) <= _SHOWN_CHARACTERS else name[:_SHOWN_CHARACTERS] + "..."
    source = Source(text, f"formula {shown!r}")
    return Property(name, FormulaParser(model, budget or Budget()).parse(source))
