"""The explicit engine: every reachable state is stored, and a set holds their numbers."""

from collections.abc import Sequence
from functools import cached_property

from satura.ctl.space import StateSpace
from satura.explicit.stepping import make_stepper
from satura.kernel.bitset import Bitset
from satura.kernel.graph import Graph
from satura.kernel.meter import Meter
from satura.kernel.rowsum import RowSum
from satura.kernel.store import StateStore
from satura.kernel.sweep import Sweep
from satura.logic.syntax import Terms
from satura.model.budget import Budget
from satura.model.expressions import MAX_VALUE, MIN_VALUE
from satura.model.system import Model, State


class ExplicitSpace(StateSpace[Bitset]):
    """Edges are stored only once a temporal operator needs them."""

    def __init__(self, model: Model, meter: Meter, sweep: Sweep) -> None:
        reachable = Bitset(meter, 0, sweep.store.count)
        super().__init__(engine="explicit", model=model, meter=meter, reachable=reachable)
        self._sweep = sweep
        self._store = sweep.store
        self._graph: Graph | None = None
        self._at_most: dict[tuple[Terms, int], Bitset] = {}

    def count(self, states: Bitset) -> int:
        return len(states)

    def count_edges(self) -> int:
        return self._sweep.edge_count

    def maximum(self, terms: Terms) -> int:
        return RowSum(self._store, terms).maximum()

    def largest_value(self) -> int:
        return self._store.largest_value

    def at_most(self, terms: Terms, bound: int) -> Bitset:
        if (terms, bound) not in self._at_most:
            self._at_most[terms, bound] = RowSum(self._store, terms).at_most(bound)
        return self._at_most[terms, bound]

    def enabling(self, events: Sequence[int]) -> Bitset:
        found = Bitset(self.meter)
        for event in events:
            found |= self._enabling(event)
        return found

    def _enabling(self, event: int) -> Bitset:
        states = self.reachable
        for variable, low, high, _, _ in self.model.factors[event]:
            if states and low > MIN_VALUE:
                states -= self.at_most(((variable, 1),), low - 1)
            if states and high < MAX_VALUE:
                states &= self.at_most(((variable, 1),), high)
        return states

    @cached_property
    def dead(self) -> Bitset:
        return self._sweep.dead_states()

    def singleton(self, state: State) -> Bitset:
        number = self._store.find(state)
        return Bitset(self.meter) if number is None else Bitset(self.meter, number, number + 1)

    def contains(self, states: Bitset, state: State) -> bool:
        number = self._store.find(state)
        return number is not None and number in states

    def pick(self, states: Bitset) -> State:
        return self._store.state(next(iter(states)))

    def successors(self, states: Bitset, within: Bitset) -> Bitset:
        return self._edges().successors(states) & within

    def predecessors(self, states: Bitset, within: Bitset) -> Bitset:
        return self._edges().predecessors(states) & within

    def until(self, hold: Bitset, goal: Bitset) -> Bitset:
        if not goal or not hold - goal:
            return goal
        return self._edges().until(hold, goal)

    def globally(self, hold: Bitset) -> Bitset:
        if not hold or hold == self.reachable:
            return hold
        return self._edges().globally(hold)

    def release_memory(self) -> None:
        super().release_memory()
        self._graph = None
        self._at_most.clear()

    def _edges(self) -> Graph:
        if self._graph is None:
            self._graph = Graph(self._sweep)
        return self._graph


class ExplicitExploration:
    """Breadth-first search. `run` may be called again after any LimitError."""

    def __init__(self, model: Model, budget: Budget) -> None:
        self.meter = Meter(budget)
        self._model = model
        self._sweep = Sweep(StateStore(make_stepper(model, self.meter)))

    @property
    def states_found(self) -> int:
        return self._sweep.store.count

    def progress(self) -> float:
        return self.states_found.bit_length() - 1

    def run(self) -> ExplicitSpace:
        self._sweep.run()
        return ExplicitSpace(self._model, self.meter, self._sweep)
