"""The Model: all that an engine sees of a net."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from satura.model.errors import Position
from satura.model.expressions import Assign, Expression
from satura.model.factors import Factor, decompose

if TYPE_CHECKING:
    from satura.logic.syntax import Property

State = tuple[int, ...]  # one value for each variable, in the Model's order


@dataclass(frozen=True, slots=True)
class Variable:
    id: str  # unique among the variables
    name: str  # what the user calls it; may repeat
    initial: int = 0
    low: int = 0
    high: int | None = None  # a declared bound, which the events' guards already enforce
    component: int | None = None  # index in `Model.components`


@dataclass(frozen=True, slots=True)
class Component:
    """A NUPN unit or a declared component. It guides the order and never changes an answer."""

    name: str
    parent: int | None = None


@dataclass(frozen=True, slots=True)
class Event:
    id: str  # unique among the events
    label: str  # what the user calls it; may repeat
    guard: tuple[Expression, ...]  # enabled when all of these are true
    effect: tuple[Assign, ...]
    component: int | None = None
    position: Position | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A loaded model. Only `name` is public; the other fields are internal."""

    name: str
    variables: tuple[Variable, ...]
    events: tuple[Event, ...]
    components: tuple[Component, ...] = ()
    valid_end: Expression = 0  # true in the dead states that `deadlock-free` excuses
    constants: Mapping[str, int] = field(default_factory=dict)  # parameters, usable in formulas
    properties: tuple[Property, ...] = ()  # those that the file declares

    @cached_property
    def initial_state(self) -> State:
        return tuple(variable.initial for variable in self.variables)

    @cached_property
    def factors(self) -> tuple[tuple[Factor, ...], ...]:
        """The Kronecker factors of each event."""
        return tuple(decompose(event) for event in self.events)

    def __repr__(self) -> str:
        return f"<Model {self.name!r}: {len(self.variables)} variables, {len(self.events)} events>"
