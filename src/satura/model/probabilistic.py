"""The syntax tree of probabilistic properties. A term has a number or a truth in each state."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from satura.model.expressions import Expression, Operator
from satura.model.nodes import node
from satura.model.rewards import RewardStructure

Reducer = Literal[
    "min", "max", "sum", "avg", "count", "forall", "exists", "first", "state", "print", "printall"
]


class Threshold(NamedTuple):
    relation: str  # <, <=, >= or >
    value: float

    @property
    def is_upper(self) -> bool:
        return self.relation.startswith("<")


@node
class PathFormula:
    """The paths that are in `goal` at some time from `start` to `end`, and in `hold` till then.

    Every path formula is one of these, or the negation of one.
    """

    hold: Term
    goal: Term
    start: float
    end: float
    negated: bool = False
    counts_steps: bool = False  # even in continuous time, as X does


@node
class Probability:
    path: PathFormula
    maximise: bool  # over a decision process's schedulers
    bound: Threshold | None


@node
class SteadyState:
    condition: Term
    bound: Threshold | None


@node
class Reward:
    """An expected reward: until `goal` (F), up to `time` (C), at `time` (I), or on average (S)."""

    structure: RewardStructure
    kind: Literal["F", "C", "I", "S"]
    goal: Term
    time: float
    maximise: bool
    bound: Threshold | None


@node
class Exists:
    path: PathFormula


@node
class Filter:
    reducer: Reducer
    operand: Term
    states: Term


@node
class Compound:
    """An operation on terms that are not all plain expressions."""

    operator: Operator
    operands: tuple[Term, ...]


@node
class BuiltInLabel:
    name: Literal["init", "deadlock"]


Term = Expression | Probability | SteadyState | Reward | Exists | Filter | Compound | BuiltInLabel


def subterms(term: Term) -> Iterator[Term]:
    """The term and all below it, down to plain expressions."""
    yield term
    parts: tuple[Term, ...] = ()
    match term:
        case Probability(path) | Exists(path):
            parts = path.hold, path.goal
        case SteadyState(condition):
            parts = (condition,)
        case Reward(goal=goal):
            parts = (goal,)
        case Filter(_, operand, states):
            parts = operand, states
        case Compound(_, operands):
            parts = operands
    for part in parts:
        yield from subterms(part)
