"""Checks a trace by firing it, and records what each step changes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, TypeVar

from satura.explicit.stepping import make_stepper
from satura.kernel.meter import Meter
from satura.kernel.stepper import Stepper
from satura.model.budget import Budget
from satura.model.factors import Factor
from satura.model.system import Event, Model, Variable
from satura.model.trace import Trace

_MOST_LISTED = 5

T = TypeVar("T")


class Change(NamedTuple):
    variable: Variable
    before: int
    after: int


class Step(NamedTuple):
    event: Event
    changes: tuple[Change, ...]  # in the order of the Model's variables


@dataclass(frozen=True, slots=True)
class Replay:
    steps: tuple[Step, ...]  # those that fired
    reason: str | None = None  # why the trace is not valid, in the user's names

    @property
    def valid(self) -> bool:
        return self.reason is None

    @property
    def failed_step(self) -> int | None:
        """The index of the event that cannot fire; the trace's length if its loop is at fault."""
        return None if self.valid else len(self.steps)


def replay(model: Model, trace: Trace, budget: Budget) -> Replay:
    """Fire the trace from the initial state. Raises only a LimitError."""
    stepper = make_stepper(model, Meter(budget))
    indexes = {event.id: index for index, event in enumerate(model.events)}
    steps: list[Step] = []

    @cache  # a long trace repeats few distinct steps
    def step(event: int, *changes: tuple[int, int, int]) -> Step:
        named = (Change(model.variables[variable], old, new) for variable, old, new in changes)
        return Step(model.events[event], tuple(named))

    for event_id in trace.events:
        budget.check()
        event = indexes.get(event_id)
        if event is None:
            return Replay(tuple(steps), _why_unknown(model, event_id))
        if not stepper.is_enabled(event):
            return Replay(tuple(steps), _why_disabled(model, stepper, event))
        steps.append(step(event, *stepper.fire(event)))
    if trace.loop_start is None:
        return Replay(tuple(steps))
    return Replay(tuple(steps), _why_no_loop(model, steps, trace.loop_start, budget))


def _why_unknown(model: Model, event_id: str) -> str:
    reason = f"the model has no transition with the id {event_id!r}"
    if namesakes := [event.id for event in model.events if event.label == event_id]:
        reason += f"; that is the name of {_listed(namesakes, repr)}"
    return reason


def _why_disabled(model: Model, stepper: Stepper, event: int) -> str:
    def describe(factor: Factor) -> str:
        value = stepper.value(factor.variable)
        need = f"at least {factor.low}" if value < factor.low else f"at most {factor.high}"
        place = _place(model, model.variables[factor.variable])
        return f"{place} holds {value} token{'' if value == 1 else 's'} and must hold {need}"

    faults = [f for f in model.factors[event] if not f.low <= stepper.value(f.variable) <= f.high]
    return f"{model.events[event].label!r} cannot fire: {_listed(faults, describe)}"


def _why_no_loop(model: Model, steps: Sequence[Step], start: int, budget: Budget) -> str | None:
    if not 0 <= start < len(steps):
        return f"the loop has no steps: it starts at index {start} in a trace of {len(steps)}"
    first: dict[str, Change] = {}
    last: dict[str, int] = {}
    for step in steps[start:]:
        budget.check()
        for change in step.changes:
            first.setdefault(change.variable.id, change)
            last[change.variable.id] = change.after

    def describe(change: Change) -> str:
        return f"{_place(model, change.variable)} goes from {change.before} to {change.after}"

    overall = (change._replace(after=last[id]) for id, change in first.items())
    faults = [change for change in overall if change.before != change.after]
    return f"the loop does not close: {_listed(faults, describe)}" if faults else None


def _place(model: Model, variable: Variable) -> str:
    if sum(other.name == variable.name for other in model.variables) > 1:
        return f"{variable.name!r} (id {variable.id!r})"
    return repr(variable.name)


def _listed(items: Sequence[T], describe: Callable[[T], str]) -> str:
    shown = "; ".join(map(describe, items[:_MOST_LISTED]))
    hidden = len(items) - _MOST_LISTED
    return f"{shown}; and {hidden} more" if hidden > 0 else shown
