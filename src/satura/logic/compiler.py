"""Parsed conditions, compiled to functions from the loop variables to a Formula."""

from collections.abc import Callable, Iterator

from satura.logic import linear, syntax
from satura.logic.arithmetic import Arithmetic, Context
from satura.logic.build import RELATIONS, comparison, conjunction, disjunction, negation, terms_of
from satura.logic.names import Names
from satura.logic.scope import Bindings, Expansion
from satura.logic.source import Node, Source, children, tokens
from satura.logic.syntax import Formula, Maximum, PathFormula, Relation, Truth

Condition = Callable[[Bindings], Formula]

_ATOMS: dict[str, Formula] = {
    "true": Truth(True),
    "false": Truth(False),
    "deadlock": syntax.Deadlock(),
    "initial": syntax.Initial(),
}
_RELATIONS: dict[str, Relation] = {"=": "==", **{relation: relation for relation in RELATIONS}}
_TEMPORAL: dict[str, Callable[[Formula], PathFormula]] = {
    "X": syntax.Next,
    "F": syntax.Finally,
    "<>": syntax.Finally,
    "G": syntax.Globally,
    "[]": syntax.Globally,
}


class Compiler:
    def __init__(self, source: Source, names: Names, expansion: Expansion) -> None:
        self.arithmetic = Arithmetic(source, names, expansion, self.test)
        self._source = source
        self._names = names
        self._expansion = expansion

    def query(self, node: Node, context: Context) -> Callable[[Bindings], Formula | Maximum]:
        if node.data != "call" or tokens(node)[0] != "max" or len(children(node)) != 1:
            return self.condition(node, context)
        quantity = self.arithmetic.quantity(children(node)[0], context)

        def maximum(bindings: Bindings) -> Maximum:
            coefficients, offset = linear.split(quantity(bindings))
            return Maximum(terms_of(coefficients), offset)

        return maximum

    def test(self, node: Node, context: Context) -> Callable[[Bindings], bool]:
        """A condition on constants, which the constructors in `build` fold to a Truth."""
        condition = self.condition(node, context.constant())
        return lambda bindings: condition(bindings) == _ATOMS["true"]

    def condition(self, node: Node, context: Context) -> Condition:
        outer, context = context, self.arithmetic.deeper(node, context)
        match node.data:
            case "comparison":
                return self._comparison(node, context)
            case "negation":
                operand = self.condition(children(node)[0], context)
                return lambda bindings: negation(operand(bindings))
            case "conjunction" | "disjunction":
                combine = conjunction if node.data == "conjunction" else disjunction
                operands = [self.condition(part, context) for part in children(node)]
                return lambda bindings: combine(operand(bindings) for operand in operands)
            case "implication":
                return self._implication(node, context)
            case "equivalence":
                left, right = (self.condition(part, context) for part in children(node))
                return lambda bindings: _equivalence(left(bindings), right(bindings))
            case "quantified":
                return self._quantified(node, context)
            case "ctl" | "path":
                return self._path(node, context)
            case "temporal" | "until":
                operator = tokens(node)[0]
                example = "A[p U q] or E[p U q]"
                if operator != "U":
                    letter = {"[]": "G", "<>": "F"}.get(operator, operator)
                    example = f"A{letter} or E{letter}"
                raise self._source.error(
                    f"{operator} has no path quantifier of its own: LTL and CTL* are not "
                    f"supported; in CTL, write {example}",
                    operator,
                )
            case "call" if tokens(node)[0] == "fireable":
                return self._fireable(node, context)
            case "reference":
                return self._reference(node, outer)
        self.arithmetic.quantity(node, outer)  # it may have something more precise to say
        message = "expected a condition here, but this is a number; compare it, as in p + q > 0"
        raise self._source.error(message, node)

    def _require_behaviour(self, node: Node, context: Context) -> None:
        if not context.behaviour:
            raise self._source.error(f"{tokens(node)[0]} can be used only in a property", node)

    def _reference(self, node: Node, context: Context) -> Condition:
        """A word such as `deadlock`; or a place or a parameter, which holds unless it is zero."""
        word = tokens(node)[0]
        if word in _ATOMS and not children(node) and word not in context.scope:
            atom = _ATOMS[word]
            if not isinstance(atom, Truth):
                self._require_behaviour(node, context)
            return lambda _: atom
        quantity = self.arithmetic.quantity(node, context)

        def is_set(bindings: Bindings) -> Formula:
            value = quantity(bindings)
            return Truth(value != 0) if isinstance(value, int) else comparison(value, ">", 0)

        return is_set

    def _comparison(self, node: Node, context: Context) -> Condition:
        first, *rest = (self.arithmetic.quantity(side, context) for side in children(node))
        steps = list(zip([_RELATIONS[token] for token in tokens(node)], rest, strict=True))
        position = self._source.position(node)

        def links(bindings: Bindings) -> Iterator[Formula]:
            left = first(bindings)
            for relation, side in steps:
                right = side(bindings)
                if isinstance(left, int) and isinstance(right, int):
                    yield Truth(RELATIONS[relation](left, right))
                else:
                    coefficients, offset = linear.split(linear.add(left, right, -1, position))
                    yield comparison(coefficients, relation, -offset)
                left = right

        return lambda bindings: conjunction(links(bindings))

    def _implication(self, node: Node, context: Context) -> Condition:
        """`a -> b -> c` is `!a | !b | c`."""
        *before, last = children(node)
        negated = context._replace(depth=context.depth + 1)
        premises = [self.condition(part, negated) for part in before]
        conclusion = self.condition(last, context)

        def operands(bindings: Bindings) -> Iterator[Formula]:
            for premise in premises:
                yield negation(premise(bindings))
            yield conclusion(bindings)

        return lambda bindings: disjunction(operands(bindings))

    def _quantified(self, node: Node, context: Context) -> Condition:
        binder, body = children(node)
        combine = conjunction if tokens(node)[0] == "forall" else disjunction
        loop = self.arithmetic.loop(binder, context)
        with self._expansion.weighing([loop]):
            operand = self.condition(body, context._replace(scope=loop.scope))
        return lambda bindings: combine(map(operand, self._expansion.turns(loop, bindings)))

    def _path(self, node: Node, context: Context) -> Condition:
        self._require_behaviour(node, context)
        word, (body,) = tokens(node)[0], children(node)
        quantifier = syntax.Forall if word[0] == "A" else syntax.Exists
        if node.data == "path" and body.data == "until":
            hold, goal = (self.condition(part, context) for part in children(body))
            return lambda bindings: quantifier(syntax.Until(hold(bindings), goal(bindings)))
        if node.data == "ctl":
            temporal = _TEMPORAL[word[1]]
        elif body.data == "temporal":
            temporal, (body,) = _TEMPORAL[tokens(body)[0]], children(body)
        else:
            raise self._source.error(
                f"{word} must apply to one X, F, G or U, as CTL* is not supported; "
                f'a place called {word} is written "{word}"',
                node,
            )
        operand = self.condition(body, context)
        return lambda bindings: quantifier(temporal(operand(bindings)))

    def _fireable(self, node: Node, context: Context) -> Condition:
        self._require_behaviour(node, context)
        selections = [
            self.arithmetic.selection(part, context, lambda: self._names.transitions)
            for part in children(node)
        ]

        def fireable(bindings: Bindings) -> Formula:
            events = {event for selection in selections for event in selection(bindings)}
            return syntax.Fireable(tuple(sorted(events))) if events else Truth(False)

        return fireable


def _equivalence(left: Formula, right: Formula) -> Formula:
    if isinstance(left, Truth) and isinstance(right, Truth):
        return Truth(left == right)
    return syntax.Equivalent(left, right)
