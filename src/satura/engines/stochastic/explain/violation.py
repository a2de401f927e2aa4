"""Restates a violated probability bound as an upper bound on a reachability probability."""

import math
from dataclasses import replace
from decimal import Decimal
from typing import NamedTuple

from satura.engines.stochastic.intervals import margin
from satura.model.expressions import Expression, compare
from satura.model.probabilistic import (
    BuiltInLabel,
    Compound,
    Probability,
    Term,
    Threshold,
)
from satura.model.rewriting import fold
from satura.model.syntax import Probabilistic, Query
from satura.model.system import Model
from satura.runtime.errors import InputError


class Violation(NamedTuple):
    asked: Probability
    hold: Expression
    goal: Expression
    horizon: float  # in time or in steps
    limit: Threshold  # an upper one, on the probability of the offending runs
    seeks_failure: bool  # they lead to where `hold U goal` has become impossible, not to the goal

    @property
    def has_deadline(self) -> bool:
        """Whether a run also offends by taking `horizon` steps and reaching no goal."""
        return self.seeks_failure and self.horizon < math.inf

    def is_passed_by(self, mass: float) -> bool:
        relation, value = self.limit
        if value in (0, 1):
            return mass >= value if relation == "<" else mass > value
        return mass > value + margin(value)


def violation_of(query: Query, model: Model) -> Violation:
    probability = query.term if isinstance(query, Probabilistic) else None
    if not isinstance(probability, Probability) or probability.bound is None:
        raise InputError('explain takes a bound on a probability, such as P<=0.01 [ F "down" ]')
    path, limit = probability.path, probability.bound
    hold, goal = _plain(path.hold, model), _plain(path.goal, model)
    if path.start > 0:
        raise InputError("explain takes no X, and only an upper bound on time")
    if model.markov == "mdp" and probability.maximise != limit.is_upper:
        raise InputError("only all schedulers together break this bound, so no one explains it")
    if path.negated and limit.is_upper:
        raise InputError("the runs that meet G, W or R have no end, so none can be shown")
    seeks_failure = not path.negated and not limit.is_upper
    if seeks_failure and path.end < math.inf and model.markov == "ctmc":
        message = "explain takes a lower bound on F or U only without a time bound"
        raise InputError(f"in continuous time, {message}")
    if not limit.is_upper:
        limit = Threshold(limit.relation.replace(">", "<"), float(1 - Decimal(repr(limit.value))))
    asked = replace(probability, path=replace(path, hold=hold, goal=goal))
    return Violation(asked, hold, goal, path.end, limit, seeks_failure)


def _plain(term: Term, model: Model) -> Expression:
    """A search on the fly has to tell from a state alone whether it meets a condition."""
    match term:
        case BuiltInLabel("deadlock"):
            return fold("not", fold("or", *(fold("and", *event.guard) for event in model.events)))
        case BuiltInLabel("init") if model.starts:
            return model.definitions['"init"']
        case BuiltInLabel("init"):
            return fold("and", *(compare(v, "==", x) for v, x in enumerate(model.initial_state)))
        case Compound(operator, operands):
            return fold(operator, *(_plain(operand, model) for operand in operands))
    if not isinstance(term, Expression):
        raise InputError("explain takes plain conditions, with no P, S or filter in them")
    return term
