"""Checks PCTL and CSL properties: builds one matrix, and turns bounds into answers."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from satura.engines.protocol import Answer, Assignment
from satura.engines.stochastic.building import Builder, SparseModel
from satura.engines.stochastic.chain import NEGLIGIBLE
from satura.engines.stochastic.evaluation import Evaluation
from satura.model.expressions import Expression
from satura.model.printing import state_text
from satura.model.probabilistic import (
    BuiltInLabel,
    Compound,
    Filter,
    Probability,
    Reward,
    SteadyState,
    Term,
    subterms,
)
from satura.model.rewriting import fold
from satura.model.syntax import Probabilistic
from satura.model.system import Model
from satura.runtime.budget import Budget
from satura.runtime.errors import InputError, LimitError, OutOfTimeError

_MOST_LISTED = 1000  # states, by filter(print, ...)
_WIDEST = 1e-6  # relatively; bounds that are further apart leave a value undecided


def check_properties(assignment: Assignment) -> None:
    """All the goals share one matrix."""
    budget, goals = assignment.budget, assignment.open_goals
    queries = {goal: goal.query for goal in goals if isinstance(goal.query, Probabilistic)}
    space = _build(assignment.model, [query.term for query in queries.values()], budget)
    evaluation = Evaluation(space)
    budget.status = f"solving for {space.chain.size:,} states"
    for goal, query in queries.items():
        try:
            answer = _answer(query, evaluation, space)
            if isinstance(query.term, Filter) and query.term.reducer in ("print", "printall"):
                answer = answer._replace(note=_listing(query, evaluation, space, assignment.model))
            assignment.answer(goal, answer)
        except InputError as error:  # a filter's, which costs only its own property
            if len(queries) == 1:
                raise
            assignment.reasons[goal] = LimitError(str(error))
        except OutOfTimeError:
            raise
        except (LimitError, MemoryError) as error:
            assignment.reasons[goal] = error.with_traceback(None)


def _build(model: Model, terms: list[Term], budget: Budget) -> SparseModel:
    parts = dict.fromkeys(part for term in terms for part in subterms(term))
    plain = [part for part in parts if isinstance(part, Expression)]
    structures = dict.fromkeys(part.structure for part in parts if isinstance(part, Reward))
    builder = Builder(model, budget, plain, _all_settled(terms), list(structures))
    builder.explore()
    builder.validate_rest()
    return builder.space(builder.exploration())


def _all_settled(terms: Iterable[Term]) -> Expression:
    return fold("and", *map(_settled, terms))


def _settled(term: Term) -> Expression:
    """A condition on the states whose successors cannot matter to the term's value at the start."""
    match term:
        case Probability(path) if path.start == 0:
            if isinstance(path.hold, Expression) and isinstance(path.goal, Expression):
                return fold("or", path.goal, fold("not", path.hold))
        case Reward(kind="F", goal=goal) if isinstance(goal, Expression):
            return goal
        case Compound(_, operands):
            return _all_settled(operands)
        case Filter(_, operand, BuiltInLabel("init")):
            return _settled(operand)
    return int(isinstance(term, Expression | BuiltInLabel))


def _answer(query: Probabilistic, evaluation: Evaluation, space: SparseModel) -> Answer:
    """Raises a LimitError that says why there is none."""

    def at_the_start(term: Term) -> tuple[float, float, float]:
        """The least lower bound, the least upper one, and the greatest."""
        low, high = (side[space.initial] for side in evaluation.bounds(term, space.initial))
        return float(low.min()), float(high.min()), float(high.max())

    term = query.term
    low, least_high, high = at_the_start(term)
    if query.type != "bool":
        if low == math.inf:
            return Answer(value=math.inf, error=0.0)
        if _is_narrow(low, high):
            value = shortest_between(low, high)
            error = max(value - low, high - value)
            is_integer = query.type == "int" and not error
            return Answer(value=int(value)) if is_integer else Answer(value=value, error=error)
        if space.initial[1:].any() and _is_narrow(low, least_high):
            hint = 'ask for one with filter(min, ..., "init")'
            raise LimitError(f"the initial states have values from {low:.9g} to {high:.9g}; {hint}")
        raise LimitError(f"it can only be shown to lie from {low:.9g} to {high:.9g}")
    verdict = bool(low) if low == least_high else None
    noun = "expected reward" if isinstance(term, Reward) else "probability"
    if (
        isinstance(term, Probability | SteadyState | Reward)
        and term.bound
        and (isinstance(term, Reward) or 0 < term.bound.value < 1)
    ):
        low, _, high = at_the_start(replace(term, bound=None))
        if verdict is None and not space.initial[1:].any():
            raise LimitError(too_close(low, high, noun))
        if verdict is not None and (low == math.inf or _is_narrow(low, high)):
            return Answer(verdict=verdict, note=f"the {noun} is {_number_text(low, high)}")
    if verdict is None:
        raise LimitError("a value is too close to its bound to call")
    return Answer(verdict=verdict)


def _listing(query: Probabilistic, evaluation: Evaluation, space: SparseModel, model: Model) -> str:
    """A line for each state of the filter. As in PRISM, `print` leaves out 0 and false."""
    assert isinstance(query.term, Filter)
    low, high = evaluation.bounds(query.term, space.initial)
    states = evaluation.filter_states(query.term)
    if query.term.reducer == "print":
        states &= (low != 0) | (abs(high) > NEGLIGIBLE)
    numbers, lines = np.flatnonzero(states), []
    for state in sorted(numbers[:_MOST_LISTED].tolist(), key=space.values_of):
        text = _number_text(float(low[state]), float(high[state]))
        if query.type == "bool":
            text = "true" if low[state] else "undecided" if high[state] else "false"
        lines.append(f"{state_text(model, space.values_of(state))}: {text.removesuffix('.0')}")
    if len(numbers) > _MOST_LISTED:
        lines.append(f"and {len(numbers) - _MOST_LISTED:,} more states")
    return "\n".join(lines) or "no state to print"


def _number_text(low: float, high: float) -> str:
    if low == math.inf:
        return "infinite"
    return str(shortest_between(low, high)) if _is_narrow(low, high) else f"{low:.9g} to {high:.9g}"


def too_close(low: float, high: float, noun: str = "probability") -> str:
    return f"too close to call: the {noun} lies from {low:.15g} to {high:.15g}"


def _is_narrow(low: float, high: float) -> bool:
    return high - low <= _WIDEST * max(abs(low), abs(high)) + NEGLIGIBLE < math.inf


def shortest_between(low: float, high: float) -> float:
    """A number in that range with as few digits as can be, so that each of them means something."""
    if low <= 0 <= high:
        return 0.0
    candidates = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 18))
    return next((value for value in candidates if low <= value <= high), low)
