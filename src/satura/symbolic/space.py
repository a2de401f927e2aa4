"""The reachable states as a diagram, and the CTL operators on it."""

from collections.abc import Sequence
from functools import cached_property

from satura.ctl.space import Events, StateSpace
from satura.kernel.forest import Diagram
from satura.kernel.layers import Layers
from satura.kernel.linear import LinearSum
from satura.logic.syntax import Terms
from satura.model.system import State
from satura.symbolic.edges import count_edges
from satura.symbolic.encoding import Encoding


class MddSpace(StateSpace[Diagram]):
    def __init__(self, encoding: Encoding, reachable: Diagram, *, until: str) -> None:
        super().__init__(
            engine="mdd", model=encoding.model, meter=encoding.meter, reachable=reachable
        )
        self.encoding = encoding
        self.peak_nodes = encoding.forest.peak_node_count
        self._until = until
        self._firing = encoding.firing
        self._events = tuple(encoding.factors)
        self._guards: dict[tuple[int, ...], int] = {}
        self._steps: dict[tuple[Events, bool], int] = {}

    @cached_property
    def layers(self) -> Layers:
        return Layers(self.reachable)

    @property
    def final_nodes(self) -> int:
        return sum(self.layers.widths())

    def count(self, states: Diagram) -> int:
        if states == self.reachable:
            return self.layers.count()
        return Layers(states).count() if states else 0

    def count_edges(self) -> int:
        return count_edges(self.encoding, self.layers)

    def maximum(self, terms: Terms) -> int:
        return self._sum(terms).greatest

    def largest_value(self) -> int:
        levels = range(1, self.encoding.forest.height + 1)
        return max((max(self.layers.largest_values(level)) for level in levels), default=0)

    def at_most(self, terms: Terms, bound: int) -> Diagram:
        return self._sum(terms).at_most(bound)

    def enabling(self, events: Sequence[int]) -> Diagram:
        key = tuple(events)
        if key not in self._guards:
            self._guards[key] = self.encoding.guard(events)
        return self._firing.image(self.reachable, self._guards[key])

    def singleton(self, state: State) -> Diagram:
        return self.encoding.singleton(state)

    def contains(self, states: Diagram, state: State) -> bool:
        return states.contains(self.encoding.values(state))

    def pick(self, states: Diagram) -> State:
        return self.encoding.state(states.pick())

    def successors(self, states: Diagram, within: Diagram, events: Events = None) -> Diagram:
        return self._firing.image(states, self._step(events, backward=False)) & within

    def predecessors(self, states: Diagram, within: Diagram, events: Events = None) -> Diagram:
        return self._firing.image(states, self._step(events, backward=True), within)

    def until(self, hold: Diagram, goal: Diagram) -> Diagram:
        if self._until == "classified":
            return self._until_by_classes(hold, goal)
        return self._firing.saturate(goal, self._backward_moves, hold | goal)

    def release_memory(self) -> None:
        super().release_memory()
        self.encoding.forest.release_memory()

    def _until_by_classes(self, hold: Diagram, goal: Diagram) -> Diagram:
        """Saturate with the safe events, and step with the unsafe ones.

        Ciardo and Siminiceanu, "Structural symbolic CTL model checking of asynchronous systems".
        """
        region = hold | goal
        safe, unsafe = [], []
        for event, relation in zip(self._events, self._backward_by_event, strict=True):
            sources = self._firing.image(region, relation, self.reachable)
            inside = sources & region
            if inside == sources and inside:
                safe.append(event)
            elif inside:
                unsafe.append(event)
        safe_step = self.encoding.moves(safe, backward=True)
        unsafe_step = self.encoding.step(unsafe, backward=True)

        found = self._unfinished_until.get((hold, goal), goal)
        while True:
            closed = self._firing.saturate(found, safe_step, self.reachable)
            found = closed | self._firing.image(closed, unsafe_step, region)
            if found == closed:
                self._unfinished_until.pop((hold, goal), None)
                return found
            self._unfinished_until[hold, goal] = found

    def _sum(self, terms: Terms) -> LinearSum:
        positions = self.encoding.positions
        return LinearSum(
            self.layers, [(*positions[variable], coefficient) for variable, coefficient in terms]
        )

    def _step(self, events: Events, *, backward: bool) -> int:
        if (events, backward) not in self._steps:
            chosen = self._events if events is None else events
            self._steps[events, backward] = self.encoding.step(chosen, backward=backward)
        return self._steps[events, backward]

    @cached_property
    def _backward_moves(self) -> int:
        return self.encoding.moves(self._events, backward=True)

    @cached_property
    def _backward_by_event(self) -> list[int]:
        return [self.encoding.step([event], backward=True) for event in self._events]
