"""A broken bound, restated: the runs that reach some states are too likely."""

import math
from decimal import Decimal
from typing import NamedTuple

from satura.logic.chances import Bound, Chance, Probabilistic
from satura.logic.syntax import Query
from satura.model.errors import InputError
from satura.model.expressions import Expression
from satura.model.system import Model
from satura.stochastic.intervals import margin


class Question(NamedTuple):
    asked: Chance
    hold: Expression
    goal: Expression
    horizon: float  # in time or in steps
    limit: Bound  # an upper one, on the probability of the offending runs
    seeks_failure: bool  # they lead to where `hold U goal` has become impossible, not to the goal

    def is_passed_by(self, mass: float) -> bool:
        relation, value = self.limit
        if value in (0, 1):
            return mass >= value if relation == "<" else mass > value
        return mass > value + margin(value)


def question_of(query: Query, model: Model) -> Question:
    chance = query.term if isinstance(query, Probabilistic) else None
    if not isinstance(chance, Chance) or chance.bound is None:
        raise InputError('explain takes a bound on a probability, such as P<=0.01 [ F "down" ]')
    path, limit = chance.path, chance.bound
    if not isinstance(path.hold, Expression) or not isinstance(path.goal, Expression):
        raise InputError('explain takes plain conditions: no nested P or S, "init" or "deadlock"')
    if path.start > 0:
        raise InputError("explain takes no X, and only an upper bound on time")
    if model.markov == "mdp" and chance.maximise != limit.is_upper:
        raise InputError("only all schedulers together break this bound, so no one explains it")
    if path.negated and limit.is_upper:
        raise InputError("the runs that meet G, W or R have no end, so none can be shown")
    seeks_failure = not path.negated and not limit.is_upper
    if seeks_failure and path.end < math.inf:
        raise InputError("explain takes a lower bound on F or U only without a time bound")
    if not limit.is_upper:
        limit = Bound(limit.relation.replace(">", "<"), float(1 - Decimal(repr(limit.value))))
    return Question(chance, path.hold, path.goal, path.end, limit, seeks_failure)
