"""The syntax tree of formulas. Names are resolved: it holds indexes into one Model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, get_args

from satura.model.expressions import Expression
from satura.model.nodes import node
from satura.runtime.errors import Position

if TYPE_CHECKING:
    from satura.model.probabilistic import Term

Terms = tuple[tuple[int, int], ...]  # a linear sum: (variable, nonzero coefficient), by variable
Relation = Literal["<", "<=", "==", "!=", ">=", ">"]
RELATIONS: tuple[Relation, ...] = get_args(Relation)


def opposite(terms: Terms) -> Terms:
    return tuple([(variable, -coefficient) for variable, coefficient in terms])


@node
class Truth:
    value: bool


@node
class Comparison:
    terms: Terms
    relation: Relation
    bound: int


@node
class Fireable:
    """At least one of the events is enabled."""

    events: tuple[int, ...]


@node
class Deadlock:
    """No event is enabled."""


@node
class Initial:
    """This is the initial state."""


@node
class Holds:
    """The expression is not zero. For conditions that are not linear."""

    expression: Expression


@node
class Raises:
    """An enabled event has an outcome that raises one of the signals."""

    signals: tuple[int, ...]


@node
class Not:
    operand: Formula


@node
class And:
    operands: tuple[Formula, ...]


@node
class Or:
    operands: tuple[Formula, ...]


@node
class Equivalent:
    left: Formula
    right: Formula


@node
class Next:
    operand: Formula


@node
class Finally:
    operand: Formula


@node
class Globally:
    operand: Formula


@node
class Until:
    hold: Formula
    goal: Formula


@node
class WeakUntil:
    """As Until, or else `hold` holds for ever."""

    hold: Formula
    goal: Formula


@node
class Release:
    """`hold` holds up to and including the first state of `trigger`, or else for ever."""

    trigger: Formula
    hold: Formula


@node
class Exists:
    path: PathFormula


@node
class Forall:
    path: PathFormula


@node
class Invariant:
    """The condition holds in every reachable state. Unlike AG, this ignores fairness."""

    condition: Formula


PathFormula = Next | Finally | Globally | Until | WeakUntil | Release
Atom = Truth | Comparison | Fireable | Deadlock | Initial | Holds | Raises
Formula = Atom | Not | And | Or | Equivalent | Exists | Forall | Invariant | PathFormula


@node
class Ltl:
    """The formula, which has no path quantifier, holds on every path. A dead state repeats."""

    formula: Formula


@node
class SomeRun:
    """As Ltl, on at least one path. Engines get the Ltl of its negation."""

    formula: Formula


@node
class Never:
    """A Büchi automaton, starting in state 0, that must accept no path.

    Each step takes an edge whose condition holds in the model's state, and then the model moves.
    """

    edges: tuple[tuple[int, Formula, int], ...]  # source, condition and target
    accepting: frozenset[int]


@node
class Maximum:
    """A numeric query: the greatest value of `terms + offset` in a reachable state."""

    terms: Terms
    offset: int = 0


@node
class Probabilistic:
    """A query: the value of a probabilistic term at the start."""

    term: Term
    type: Literal["int", "double", "bool"]


@node
class Coverage:
    """Each statement is executed on some run: some step raises its "visit" signal."""


@node
class Uncheckable:
    """A claim of the model that no engine is given. Its result is undecided, with the reason."""

    reason: str


@node
class Ambiguous(Uncheckable):
    """A formula that needs brackets. A model may declare it, but to ask for it is an error."""

    position: Position


FigureName = Literal["states", "max_tokens_in_place", "max_tokens_per_marking", "edges", "deadlock"]
FIGURES: tuple[FigureName, ...] = get_args(FigureName)  # the fields of a Count, cheapest first


@node
class Figure:
    """A numeric query: one of the figures of the whole state space."""

    name: FigureName


Query = Formula | Coverage | Maximum | Figure | Ltl | SomeRun | Never | Probabilistic | Uncheckable


@node
class Property:
    name: str
    query: Query


@node
class Fairness:
    """A fair path that meets `trigger` infinitely often responds infinitely often.

    It responds by being in a state of `response`, or by firing one of the `events`.
    """

    trigger: Formula
    response: Formula
    events: tuple[int, ...] = ()
    realisable: bool = False  # with any others that are, it leaves every state a fair path
    processes: tuple[int, ...] = ()  # that respond by moving as late partners of other events
