"""CTL in existential normal form (not, and, EX, EU, EG), as a hash-consed DAG.

Paths are maximal, so they may end in a dead state. The usual dualities hold for them.
Under fairness EG speaks of fair paths, and EX and EU have to reach a state from which one starts.
"""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple, assert_never

from satura.logic.conditions import condition
from satura.model import syntax
from satura.model.expressions import Expression
from satura.model.syntax import Terms, opposite
from satura.model.system import Model
from satura.runtime.budget import Budget


class Kind(Enum):
    TRUE = auto()
    AT_MOST = auto()  # terms <= bound
    HOLDS = auto()  # an expression that is not linear
    FIREABLE = auto()
    RAISES = auto()
    DEADLOCK = auto()
    INITIAL = auto()
    NOT = auto()
    AND = auto()
    NEXT = auto()  # EX
    UNTIL = auto()  # EU; the operands are hold and goal
    GLOBALLY = auto()  # EG


TEMPORAL = (Kind.NEXT, Kind.UNTIL, Kind.GLOBALLY)

# A guess at the work for an operator's set, as against a comparison's. Cheap operands go first.
_COSTS = {
    Kind.NOT: 0,
    Kind.DEADLOCK: 20,
    Kind.HOLDS: 30,
    Kind.RAISES: 40,
    Kind.NEXT: 50,
    Kind.UNTIL: 200,
    Kind.GLOBALLY: 2000,
}


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """Two nodes of one FormulaDag are the same formula exactly when they are the same object."""

    kind: Kind
    operands: tuple[Node, ...]
    terms: Terms
    bound: int
    events: tuple[int, ...]
    signals: tuple[int, ...]
    expression: Expression
    temporal: bool  # whether EX, EU or EG occurs in it
    has_globally: bool  # whether EG does
    cost: int
    serial: int  # breaks ties of cost in the order in which the formulas were written


class Constraint(NamedTuple):
    """A `syntax.Fairness` in nodes."""

    trigger: Node
    response: Node
    events: tuple[int, ...] = ()


class FormulaDag:
    """Makes nodes, and simplifies as it does so."""

    def __init__(
        self, model: Model, budget: Budget, fairness: Sequence[syntax.Fairness] = ()
    ) -> None:
        self.model = model
        self.budget = budget
        self._nodes: dict[Hashable, Node] = {}
        # By identity, since hashing a formula walks all of it. The entry keeps the id in use.
        self._added: dict[int, tuple[syntax.Formula, Node]] = {}
        self._written: dict[int, tuple[syntax.Formula, Node]] = {}  # likewise, for `as_written`
        self._keeps_paths = False
        self.true = self._node(Kind.TRUE)
        self.false = self.negation(self.true)
        self.fairness = tuple(
            Constraint(self.add(rule.trigger), self.add(rule.response), rule.events)
            for rule in fairness
        )
        realisable = all(rule.realisable for rule in fairness)
        # The states from which a fair path starts.
        self.fair = self.true if realisable else self._node(Kind.GLOBALLY, self.true)

    def add(self, formula: syntax.Formula) -> Node:
        if id(formula) not in self._added:
            self.budget.check()
            self._added[id(formula)] = formula, self._translate(formula)
        return self._added[id(formula)][1]

    def as_written(self, formula: syntax.Formula) -> Node:
        """Like `add`, but keeps each EG that no verdict needs, since a trace shows its path."""
        view = copy.copy(self)
        view._added, view._keeps_paths = self._written, True
        return view.add(formula)

    def operator(self, kind: Kind, *operands: Node) -> Node:
        """An EX, EU or EG with no simplification."""
        return self._node(kind, *operands)

    def negation(self, node: Node) -> Node:
        return node.operands[0] if node.kind is Kind.NOT else self._node(Kind.NOT, node)

    def conjunction(self, nodes: Iterable[Node]) -> Node:
        parts = {
            part for node in nodes for part in (node.operands if node.kind is Kind.AND else [node])
        } - {self.true}
        if self.false in parts or any(p.kind is Kind.NOT and p.operands[0] in parts for p in parts):
            return self.false
        if len(parts) <= 1:
            return parts.pop() if parts else self.true
        return self._node(Kind.AND, *sorted(parts, key=lambda part: (part.cost, part.serial)))

    def disjunction(self, nodes: Iterable[Node]) -> Node:
        return self.negation(self.conjunction(map(self.negation, nodes)))

    def disjuncts(self, node: Node) -> list[Node]:
        """The operands of a disjunction, cheapest first. Any other node is its only disjunct."""
        if node.kind is Kind.NOT and node.operands[0].kind is Kind.AND:
            return [self.negation(operand) for operand in node.operands[0].operands]
        return [node]

    def is_eventually(self, node: Node) -> bool:
        return node.kind is Kind.UNTIL and node.operands[0] is self.true

    def target(self, node: Node) -> Node | None:
        """The `p` of `EF p` or its negation, if `p` speaks of one state."""
        node = node.operands[0] if node.kind is Kind.NOT else node
        is_plain = self.is_eventually(node) and not node.operands[1].temporal
        return node.operands[1] if is_plain else None

    def distributed(self, node: Node) -> Node:
        """`EF (p | q)` as `EF p | EF q`. Any other node comes back as it is."""
        if not self.is_eventually(node):
            return node
        return self.disjunction(map(self.eventually, self.disjuncts(node.operands[1])))

    def eventually(self, goal: Node) -> Node:
        """EF, on any path, fair or not."""
        return self.until(self.true, goal)

    def irreversible(self) -> Node:
        """`EF !EF initial`: some reachable state has no way back."""
        return self.eventually(self.negation(self.eventually(self._node(Kind.INITIAL))))

    def _fairly(self, node: Node) -> Node:
        return self.conjunction([node, self.fair])

    def next(self, node: Node) -> Node:
        return node if node is self.false else self._node(Kind.NEXT, node)

    def until(self, hold: Node, goal: Node) -> Node:
        if goal in (self.true, self.false) or hold in (self.false, goal):
            return goal
        if self.is_eventually(goal):
            return goal
        if hold is self.negation(goal):
            hold = self.true
        if hold is self.true and goal.kind is Kind.UNTIL:
            return self.eventually(goal.operands[1])
        return self._node(Kind.UNTIL, hold, goal)

    def globally(self, hold: Node) -> Node:
        if hold is self.false or hold.kind is Kind.GLOBALLY:
            return hold
        # AG p stays true along every path.
        if not self._keeps_paths and (hold is self.true or self.is_eventually(self.negation(hold))):
            return self._fairly(hold)
        return self._node(Kind.GLOBALLY, hold)

    def _at_most(self, terms: Terms, bound: int) -> Node:
        least = self._least(terms)
        if least is not None and least > bound:
            return self.false
        least_of_negated = self._least(opposite(terms))
        if least_of_negated is not None and -least_of_negated <= bound:
            return self.true
        if terms[0][1] < 0:
            return self.negation(self._node(Kind.AT_MOST, terms=opposite(terms), bound=-bound - 1))
        return self._node(Kind.AT_MOST, terms=terms, bound=bound)

    def _least(self, terms: Terms) -> int | None:
        """The least value that the variables' declared ranges allow the sum, if there is one."""
        least = 0
        for index, coefficient in terms:
            variable = self.model.variables[index]
            extreme = variable.low if coefficient > 0 else variable.high
            if extreme is None:
                return None
            least += coefficient * extreme
        return least

    def _comparison(self, terms: Terms, relation: syntax.Relation, bound: int) -> Node:
        if relation in ("<=", ">"):
            node = self._at_most(terms, bound)
        elif relation in ("<", ">="):
            node = self._at_most(terms, bound - 1)
        else:
            at_least = self.negation(self._at_most(terms, bound - 1))
            node = self.conjunction([self._at_most(terms, bound), at_least])
        return self.negation(node) if relation in (">", ">=", "!=") else node

    def _translate(self, formula: syntax.Formula) -> Node:
        match formula:
            case syntax.Truth(value):
                return self.true if value else self.false
            case syntax.Comparison(terms, relation, bound):
                return self._comparison(terms, relation, bound)
            case syntax.Fireable(events):
                events = tuple(sorted(set(events)))
                return self._node(Kind.FIREABLE, events=events) if events else self.false
            case syntax.Holds(expression):
                if isinstance(simpler := condition(expression), syntax.Holds):
                    return self._node(Kind.HOLDS, expression=simpler.expression)
                return self.add(simpler)
            case syntax.Raises(signals):
                signals = tuple(sorted(set(signals)))
                return self._node(Kind.RAISES, signals=signals) if signals else self.false
            case syntax.Deadlock():
                return self._node(Kind.DEADLOCK)
            case syntax.Initial():
                return self._node(Kind.INITIAL)
            case syntax.Not(operand):
                return self.negation(self.add(operand))
            case syntax.And(operands):
                return self.conjunction([self.add(operand) for operand in operands])
            case syntax.Or(operands):
                return self.disjunction([self.add(operand) for operand in operands])
            case syntax.Equivalent(left, right):
                sides = [self.add(left), self.add(right)]
                neither = self.conjunction(map(self.negation, sides))
                return self.disjunction([self.conjunction(sides), neither])
            case syntax.Exists(path):
                return self._some_path(path)
            case syntax.Forall(path):
                return self.negation(self._some_path_against(path))
            case syntax.Invariant(always):
                return self.negation(self.eventually(self.negation(self.add(always))))
        raise TypeError(f"{type(formula).__name__} has no path quantifier")

    def _some_path(self, path: syntax.PathFormula) -> Node:
        match path:
            case syntax.Next(operand):
                return self.next(self._fairly(self.add(operand)))
            case syntax.Finally(operand):
                return self.eventually(self._fairly(self.add(operand)))
            case syntax.Globally(operand):
                return self.globally(self.add(operand))
            case syntax.Until(hold, goal):
                return self.until(self.add(hold), self._fairly(self.add(goal)))
            case syntax.WeakUntil(hold, goal):
                reaching = self._some_path(syntax.Until(hold, goal))
                return self.disjunction([reaching, self.globally(self.add(hold))])
            case syntax.Release(trigger, hold):
                return self._some_path(syntax.WeakUntil(hold, syntax.And((trigger, hold))))
        assert_never(path)

    def _some_path_against(self, path: syntax.PathFormula) -> Node:
        match path:
            case syntax.Next(operand):
                return self._some_path(syntax.Next(syntax.Not(operand)))
            case syntax.Finally(operand):
                return self._some_path(syntax.Globally(syntax.Not(operand)))
            case syntax.Globally(operand):
                return self._some_path(syntax.Finally(syntax.Not(operand)))
            case syntax.Until(hold, goal):
                return self._some_path(syntax.Release(syntax.Not(hold), syntax.Not(goal)))
            case syntax.WeakUntil(hold, goal):
                neither = syntax.Not(syntax.Or((hold, goal)))
                return self._some_path(syntax.Until(syntax.Not(goal), neither))
            case syntax.Release(trigger, hold):
                return self._some_path(syntax.Until(syntax.Not(trigger), syntax.Not(hold)))
        assert_never(path)

    def _node(
        self,
        kind: Kind,
        *operands: Node,
        terms: Terms = (),
        bound: int = 0,
        events: tuple[int, ...] = (),
        signals: tuple[int, ...] = (),
        expression: Expression = 0,
    ) -> Node:
        key = kind, operands, terms, bound, events, signals, expression
        if key not in self._nodes:
            cost = _COSTS.get(kind, 1) + sum(operand.cost for operand in operands)
            temporal = kind in TEMPORAL or any(operand.temporal for operand in operands)
            has_globally = kind is Kind.GLOBALLY or any(part.has_globally for part in operands)
            self._nodes[key] = Node(*key, temporal, has_globally, cost, serial=len(self._nodes))
        return self._nodes[key]
