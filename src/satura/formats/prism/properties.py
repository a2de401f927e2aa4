"""Probabilistic properties, one by one or in PRISM's files, for any stochastic Model."""

import re
from collections.abc import Mapping
from pathlib import Path

from lark import Token

from satura.formats.files import read_text
from satura.formats.prism.declarations import Declarations, declared_name
from satura.formats.prism.expressions import Type, Typed, UnanswerableError, variable_read
from satura.formats.prism.statements import parse_recovering, parse_statements
from satura.formats.prism.terms import Terms
from satura.logic.names import Namespaces, suggest, unquote
from satura.logic.source import QUOTED, ParseTree, Source, children, tokens
from satura.model.expressions import Expression, Operation, Read
from satura.model.inspection import is_real
from satura.model.probabilistic import BuiltInLabel
from satura.model.rewriting import fold, is_boolean
from satura.model.syntax import Probabilistic, Property, Uncheckable
from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.caching import cached_property
from satura.runtime.errors import InputError, Position

_UNSUPPORTED = {
    r"\bmulti\s*\(": "multi-objective properties",
    r"<<.*>>|\[\[.*\]\]": "strategy quantifiers",
    r"\}\s*/\s*\{": "ratios of rewards",
    r"\b[FGU]\s*\^?\{": "paths with a bound on a reward",
    r"\[.*\b[XFGUW]\b[^\[]*[&|!>]\s*[XFG]\b": "LTL formulas",
}
# Words of Satura's formulas, for which PRISM has labels.
_STATE_WORDS = {"deadlock": BuiltInLabel("deadlock"), "initial": BuiltInLabel("init")}


def parse_probabilistic(source: Source, model: Model, budget: Budget) -> Probabilistic:
    reader = _Reader(source, parse_statements(source, budget), model, {}, budget)
    if not reader.properties:
        raise InputError("expected a property", Position(source.name))
    if reader.properties[1:]:
        raise source.error("expected an operator, or the end of the formula", reader.properties[1])
    return reader.query(reader.properties[0])


def read_properties(
    path: Path, model: Model, constants: Mapping[str, float], budget: Budget
) -> list[Property]:
    """One that cannot be read is Uncheckable. A file with nothing but mistakes is refused."""
    source = Source(read_text(path), str(path))
    tree, unparsed = parse_recovering(source, budget)
    reader = _Reader(source, tree, model, constants, budget)
    found: list[tuple[Position, str, Probabilistic | InputError]] = [
        (position, _name_of(text), _explained(error, text)) for text, position, error in unparsed
    ]
    for node in reader.properties:
        try:
            found.append((source.position(node), reader.name(node), reader.query(node)))
        except InputError as error:
            found.append((source.position(node), reader.name(node), error))
    found.sort(key=lambda entry: (entry[0].line, entry[0].column))
    mistakes = [
        q for *_, q in found if isinstance(q, InputError) and not isinstance(q, UnanswerableError)
    ]
    if len(mistakes) == len(found):
        raise (
            mistakes[0] if found else InputError("the file holds no property", Position(str(path)))
        )
    return [
        Property(name, Uncheckable(str(query)) if isinstance(query, InputError) else query)
        for _, name, query in found
    ]


def declared_constants(path: Path, budget: Budget) -> list[str]:
    nodes = children(parse_recovering(Source(read_text(path), str(path)), budget)[0])
    return [declared_name(node).value for node in nodes if node.data == "constant"]


def _name_of(text: str) -> str:
    """Its label, or else its text on one line."""
    if label := re.match(rf"({QUOTED})\s*:", text):
        return unquote(label[1])
    return " ".join(line.partition("//")[0].strip() for line in text.split("\n")).rstrip("; ")


def _explained(error: InputError, text: str) -> InputError:
    """A better message, if the syntax error comes from a part of PRISM that we leave out."""
    for pattern, what in _UNSUPPORTED.items():
        if re.search(pattern, re.sub(QUOTED, '""', text)):
            return UnanswerableError(f"{what} are not supported", error.position)
    return error


class _Reader:
    """A declaration is evaluated when a property needs it, so an unused one costs nothing."""

    def __init__(
        self,
        source: Source,
        tree: ParseTree,
        model: Model,
        constants: Mapping[str, float],
        budget: Budget,
    ) -> None:
        if model.markov is None:
            message = "the model has no rates or probabilities, so it has no such properties"
            raise InputError(message, Position(source.name))
        self.properties = [node for node in children(tree) if node.data == "property"]
        self._source = source
        self._model = model
        self._terms = Terms(source, budget, model)
        self._declarations = Declarations(self._terms, children(tree), constants, self._outer)
        for name, node in self._declarations.nodes.items():
            if name in self._model_names:
                raise source.error(f"the model already has a {name}", declared_name(node))
            if name in constants:
                self._declarations.resolve(declared_name(node))
        labels: set[str] = set()
        for label in (token for node in self.properties for token in tokens(node)):
            if label in labels:
                raise source.error(f"there is already a property {unquote(label)!r}", label)
            labels.add(label)

    def query(self, node: ParseTree) -> Probabilistic:
        value = self._terms.compile(children(node)[0], self._declarations.resolve)
        for label in tokens(node):
            self._declarations.known.setdefault(label.value, value)
        return Probabilistic(value.value, "int" if value.type == "either" else value.type)

    def name(self, node: ParseTree) -> str:
        leaves = list(node.scan_values(lambda _: True))
        return _name_of(self._source.text[leaves[0].start_pos : leaves[-1].end_pos])

    def _outer(self, token: Token) -> Typed:
        """What the model has of this name. A net's place may be quoted."""
        name, model = token.value, self._model
        if name in self._model_names:
            return self._model_names[name]
        if name in _STATE_WORDS and not any(name in (v.id, v.name) for v in model.variables):
            return Typed(_STATE_WORDS[name], "bool")
        if model.kind == "net":
            places = self._names.places.select(unquote(name), self._source.position(token))
            return Typed(fold("+", *map(Read, places)), "either")
        noun = "label" if name.startswith('"') else "variable, constant or formula"
        hint = suggest(name, [*self._model_names, *self._declarations.nodes])
        raise self._source.error(f"there is no {noun} {name}{hint}", token)

    @cached_property
    def _names(self) -> Namespaces:
        return Namespaces.of(self._model)

    @cached_property
    def _model_names(self) -> dict[str, Typed]:
        model = self._model
        words = {name: Typed(value, "int") for name, value in model.constants.items()}
        for name, value in model.definitions.items():
            words.setdefault(name, Typed(value, _type_of(value, name)))
        for name, remainder in model.rounded_constants.items():
            words[name] = words[name]._replace(remainder=remainder)
        for index, variable in enumerate(model.variables if model.kind != "net" else ()):
            words[variable.name] = variable_read(index, "bool" if variable.value_names else "int")
        built_in = {f'"{name}"': Typed(BuiltInLabel(name), "bool") for name in ("init", "deadlock")}
        return words | built_in


def _type_of(value: Expression, name: str) -> Type:
    """The Model keeps no types, so an integer may be a number or a truth."""
    if name.startswith('"') or (isinstance(value, Operation) and is_boolean(value)):
        return "bool"
    return "double" if is_real(value) else "either"
