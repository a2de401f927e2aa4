"""Places, transitions and arcs, turned into a Model. Every net format is read through this."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from satura.model.budget import Budget
from satura.model.errors import InputError, Position
from satura.model.expressions import (
    MAX_VALUE,
    Assign,
    Expression,
    Operation,
    Operator,
    compare,
    increase,
)
from satura.model.system import Component, Event, Model, Variable

ArcKind = Literal["input", "output", "read", "inhibitor", "reset"]
_Arcs = list[Any]  # kind, place, weight, kind, place, weight...: a tuple each is four times larger


class NetBuilder:
    """Collects a net. Each `add_` method returns the index that the Model will use.

    A transition is enabled when each place holds what its input arcs take together, at least
    the weight of each read arc, and less than the weight of each inhibitor arc, and when the
    marking after firing fits every capacity. Firing consumes, then resets, then produces.
    """

    def __init__(self, name: str = "net") -> None:
        self.name = name
        self.places: dict[str, int] = {}  # id -> index
        self.transitions: dict[str, int] = {}
        self._variables: list[Variable] = []
        self._headers: list[tuple[str, str, int | None, Position | None]] = []
        self._arcs: list[_Arcs] = []  # by transition
        self._components: list[Component] = []
        self._final_markings: list[Mapping[int, int]] = []
        # Large nets repeat few distinct tests and updates: equal ones are one object, by place.
        self._tests: defaultdict[tuple[Operator, int], dict[int, Operation]] = defaultdict(dict)
        self._updates: defaultdict[int, dict[int, Assign]] = defaultdict(dict)

    def add_component(self, name: str, parent: int | None = None) -> int:
        self._components.append(Component(name, parent))
        return len(self._components) - 1

    def add_place(
        self,
        id: str,
        tokens: int = 0,
        *,
        name: str | None = None,
        capacity: int | None = None,
        component: int | None = None,
        position: Position | None = None,
    ) -> int:
        if id in self.places:
            raise InputError(f"there is already a place {id!r}", position)
        if not 0 <= tokens <= MAX_VALUE:
            raise _out_of_range(f"the marking of place {id!r}", tokens, position)
        if capacity is not None and not 0 <= capacity <= MAX_VALUE:
            raise _out_of_range(f"the capacity of place {id!r}", capacity, position)
        if capacity is not None and tokens > capacity:
            message = f"place {id!r} starts with {tokens} tokens, above its capacity of {capacity}"
            raise InputError(message, position)
        self._variables.append(Variable(id, _shown(name, id), tokens, 0, capacity, component))
        return self.places.setdefault(id, len(self.places))

    def move_place(self, place: int, component: int) -> None:
        """For formats that list their components after their places."""
        old = self._variables[place]
        self._variables[place] = Variable(old.id, old.name, old.initial, 0, old.high, component)

    def add_transition(
        self,
        id: str,
        *,
        name: str | None = None,
        component: int | None = None,
        position: Position | None = None,
    ) -> int:
        if id in self.transitions:
            raise InputError(f"there is already a transition {id!r}", position)
        self._headers.append((id, _shown(name, id), component, position))
        self._arcs.append([])
        return self.transitions.setdefault(id, len(self.transitions))

    def add_arc(
        self,
        kind: ArcKind,
        place: int,
        transition: int,
        weight: int = 1,
        position: Position | None = None,
    ) -> None:
        if not 0 < weight <= MAX_VALUE:
            ends = f"{self._variables[place].id!r} and {self._headers[transition][0]!r}"
            if weight != 0:
                raise _out_of_range(f"the weight of the arc between {ends}", weight, position)
            if kind in ("inhibitor", "reset"):
                message = f"the {kind} arc between {ends} has weight 0, which tools read in "
                raise InputError(
                    message + "different ways; remove it or give it a weight", position
                )
            return
        self._arcs[transition] += (kind, place, weight)

    def add_final_marking(self, tokens: Mapping[int, int]) -> None:
        """Declare a marking in which the net may stop. Places that it leaves out are empty."""
        self._final_markings.append(tokens)

    def build(self, budget: Budget | None = None) -> Model:
        budget = budget or Budget()
        return Model(
            self.name,
            tuple(self._variables),
            tuple(self._events(budget)),
            tuple(self._components),
            self._valid_end(budget),
        )

    def _events(self, budget: Budget) -> Iterator[Event]:
        for (id, name, component, position), arcs in zip(self._headers, self._arcs, strict=True):
            budget.check()
            guard, effect = self._firing_rule(arcs, id, position)
            yield Event(id, name, tuple(guard), tuple(effect), component, position)

    def _firing_rule(
        self, arcs: _Arcs, id: str, position: Position | None
    ) -> tuple[list[Expression], list[Assign]]:
        taken: dict[int, int] = {}
        given: dict[int, int] = {}
        reset: dict[int, None] = {}
        tests: list[Expression] = []
        for kind, place, weight in zip(arcs[::3], arcs[1::3], arcs[2::3], strict=True):
            if kind == "input":
                taken[place] = taken.get(place, 0) + weight
            elif kind == "output":
                given[place] = given.get(place, 0) + weight
            elif kind == "read":
                tests.append(self._compare(place, ">=", weight))
            elif kind == "inhibitor":
                tests.append(self._compare(place, "<=", weight - 1))
            else:
                reset[place] = None

        guard: list[Expression] = []
        effect: list[Assign] = []
        for place in {**taken, **given, **reset}:
            takes, gives = taken.get(place, 0), given.get(place, 0)
            variable = self._variables[place]
            if takes > MAX_VALUE or gives > MAX_VALUE:
                what = f"the total weight of the arcs between {variable.id!r} and {id!r}"
                raise _out_of_range(what, max(takes, gives), position)
            if takes:
                guard.append(self._compare(place, ">=", takes))
            if place in reset:
                effect.append(Assign(place, gives))
                if variable.high is not None and gives > variable.high:
                    guard.append(self._compare(place, "<=", -1))  # it can never fit
            elif gives != takes:
                effect.append(self._increase(place, gives - takes))
                if variable.high is not None and gives > takes:
                    guard.append(self._compare(place, "<=", variable.high - gives + takes))
        return guard + tests, effect

    def _compare(self, place: int, operator: Operator, value: int) -> Operation:
        tests = self._tests[operator, value]
        return tests.get(place) or tests.setdefault(place, compare(place, operator, value))

    def _increase(self, place: int, amount: int) -> Assign:
        updates = self._updates[amount]
        return updates.get(place) or updates.setdefault(place, increase(place, amount))

    def _valid_end(self, budget: Budget) -> Expression:
        places = range(len(self._variables))
        markings = []
        for tokens in self._final_markings:
            budget.check()
            tests = tuple(self._compare(place, "==", tokens.get(place, 0)) for place in places)
            markings.append(Operation("and", tests))
        return Operation("or", tuple(markings)) if markings else 0


def _shown(name: str | None, id: str) -> str:
    return name if name and name != id else id


def _out_of_range(what: str, value: int, position: Position | None) -> InputError:
    problem = f"is negative ({value})" if value < 0 else "is above the limit of 2^63 - 1"
    return InputError(f"{what} {problem}", position)
