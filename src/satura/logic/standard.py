"""Properties that make sense for every model."""

from collections.abc import Callable

from satura.logic.build import conjunction, disjunction
from satura.logic.syntax import (
    Comparison,
    Deadlock,
    Exists,
    Finally,
    Fireable,
    Forall,
    Formula,
    Globally,
    Not,
    Property,
    Truth,
)
from satura.model.errors import InputError
from satura.model.expressions import Expression, Operation, Read
from satura.model.system import Model


def deadlock_free(model: Model) -> Property:
    """No reachable state is dead, unless the model declares it a valid end."""
    alive = disjunction([Not(Deadlock()), _condition(model.valid_end)])
    return Property("deadlock-free", _always(alive))


def global_property(examination: str, model: Model) -> Property:
    """One of the Model Checking Contest's examinations that have no formula file."""
    if examination not in GLOBAL_PROPERTIES:
        known = ", ".join(GLOBAL_PROPERTIES)
        raise InputError(f"{examination!r} is not a global property; those are {known}")
    return Property(examination, GLOBAL_PROPERTIES[examination](model))


def _always(formula: Formula) -> Formula:
    return Forall(Globally(formula))


def _can_fire(model: Model) -> list[Formula]:
    return [Exists(Finally(Fireable((event,)))) for event in range(len(model.events))]


def _one_safe(model: Model) -> Formula:
    places = range(len(model.variables))
    return _always(conjunction(Comparison(((place, 1),), "<=", 1) for place in places))


def _stable_marking(model: Model) -> Formula:
    places = enumerate(model.initial_state)
    return disjunction(_always(Comparison(((place, 1),), "==", start)) for place, start in places)


GLOBAL_PROPERTIES: dict[str, Callable[[Model], Formula]] = {
    "ReachabilityDeadlock": lambda _: Exists(Finally(Deadlock())),
    "QuasiLiveness": lambda model: conjunction(_can_fire(model)),
    "Liveness": lambda model: conjunction(map(_always, _can_fire(model))),
    "OneSafe": _one_safe,
    "StableMarking": _stable_marking,
}


def _condition(expression: Expression) -> Formula:
    match expression:
        case int():
            return Truth(bool(expression))
        case Operation("and", operands):
            return conjunction(map(_condition, operands))
        case Operation("or", operands):
            return disjunction(map(_condition, operands))
        case Operation("==" | "<=" | ">=" as relation, (Read(variable), int(bound))):
            return Comparison(((variable, 1),), relation, bound)
    raise InputError("the model's valid ends cannot be written as a formula")
