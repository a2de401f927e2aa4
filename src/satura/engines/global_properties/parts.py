"""Recognises the parts of global properties."""

from satura.model.syntax import (
    And,
    Comparison,
    Exists,
    Finally,
    Fireable,
    Forall,
    Formula,
    Globally,
    Or,
    Query,
    Terms,
)


def quasi_live_events(part: Formula) -> tuple[int, ...] | None:
    match part:
        case Exists(Finally(Fireable(events))):
            return events
    return None


def live_events(part: Formula) -> tuple[int, ...] | None:
    match part:
        case Forall(Globally(inner)):
            return quasi_live_events(inner)
    return None


def stable_sum(part: Formula) -> Terms | None:
    match part:
        case Forall(Globally(Comparison(terms, "==", _))):
            return terms
    return None


def is_global(query: And | Or) -> bool:
    """Whether it starts as liveness, quasi-liveness or the question of a stable place does."""
    if not query.operands:
        return False
    first = query.operands[0]
    if isinstance(query, Or):
        return stable_sum(first) is not None
    return (quasi_live_events(first) or live_events(first)) is not None


def conjuncts(query: Query) -> tuple[Formula, ...]:
    if isinstance(query, And):
        return query.operands
    return (query,) if isinstance(query, Formula) else ()
