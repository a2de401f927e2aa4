"""Steps between single states, which traces are made of."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from satura.explicit.stepping import Simulator
from satura.model.system import Model, State


class Path(NamedTuple):
    events: list[int]
    end: State


class Steps:
    """A Simulator that is built when first needed, since many questions never take a step."""

    def __init__(self, model: Model) -> None:
        self.model = model

    def enabled(self, state: State) -> list[int]:
        return self._simulator.enabled(state)

    def fire(self, state: State, event: int) -> State:
        return self._simulator.fire(state, event)

    def written(self, event: int) -> list[int]:
        return [factor.variable for factor in self.model.factors[event] if factor.writes]

    def writers_first(self, events: list[int], variables: Iterable[int]) -> list[int]:
        """The events, beginning with those that write one of the variables."""
        writers = {event for variable in variables for event in self._writers[variable]}
        return sorted(events, key=writers.__contains__, reverse=True)

    @cached_property
    def _simulator(self) -> Simulator:
        return Simulator(self.model)

    @cached_property
    def _writers(self) -> list[list[int]]:
        writers: list[list[int]] = [[] for _ in self.model.variables]
        for event in range(len(self.model.events)):
            for variable in self.written(event):
                writers[variable].append(event)
        return writers
