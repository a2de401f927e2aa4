"""A Model under one order: its states as diagrams, and its events as relation nodes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from satura.kernel.forest import Diagram, Forest
from satura.kernel.meter import Meter
from satura.kernel.relation import Relations
from satura.kernel.saturation import Firing
from satura.model.system import Model, State
from satura.ordering.order import Order
from satura.structure.constants import LiveFactors

Chain = tuple[int, ...]  # an event's actions, one for each level it touches, from the top down
_LocalFactor = tuple[int, int, int, bool, int]  # a Factor with a slot in place of its variable

_NO_RELATION = 0
_FACTOR_WORK = 200


class Encoding:
    def __init__(self, model: Model, factors: LiveFactors, order: Order, meter: Meter) -> None:
        self.factors = factors
        self.model = model
        self.order = order
        self.meter = meter
        levels = order.levels[::-1]
        self.forest = Forest(meter, [len(level) for level in levels])
        self.relations = Relations(self.forest)
        self.firing = Firing(self.relations)
        self.action_levels: list[int] = []
        self.positions = [(0, 0)] * len(model.variables)  # each variable's level and slot
        for number, level in enumerate(levels, 1):
            for slot, variable in enumerate(level):
                self.positions[variable] = (number, slot)
        self._bottom_up = [variable for level in levels for variable in level]
        self._actions: dict[tuple[int, tuple[_LocalFactor, ...]], int] = {}
        self._chains: dict[tuple[int, bool], Chain] = {}
        self._step_builders = {way: _RelationBuilder(self, backward=way) for way in (False, True)}

    def values(self, state: State) -> list[int]:
        return [state[variable] for variable in self._bottom_up]

    def state(self, values: Sequence[int]) -> State:
        return tuple(value for _, value in sorted(zip(self._bottom_up, values, strict=True)))

    def singleton(self, state: State) -> Diagram:
        return self.forest.singleton(self.values(state))

    def chain(self, event: int, *, guard_only: bool = False) -> Chain:
        if (event, guard_only) not in self._chains:
            factors = self.factors[event]
            self.meter.spend(_FACTOR_WORK * len(factors))
            by_level: defaultdict[int, list[_LocalFactor]] = defaultdict(list)
            for factor in factors:
                level, slot = self.positions[factor.variable]
                if not guard_only:
                    by_level[level].append((slot, *factor[1:]))
                elif factor.tests:
                    by_level[level].append((slot, factor.low, factor.high, False, 0))
            self._chains[event, guard_only] = tuple(
                self._action(level, tuple(by_level[level]))
                for level in sorted(by_level, reverse=True)
            )
        return self._chains[event, guard_only]

    def step(self, events: Iterable[int], *, backward: bool = False) -> int:
        """The relation that fires any one of the events, for `Firing.image`."""
        return self._step_builders[backward].merge(
            {self.chain(event) for event in events if event in self.factors}
        )

    def guard(self, events: Iterable[int]) -> int:
        """The relation that keeps a state, unchanged, if one of the events is enabled in it."""
        chains = {self.chain(event, guard_only=True) for event in events if event in self.factors}
        return self._step_builders[False].merge(chains)

    def moves(self, events: Iterable[int], *, backward: bool = False) -> int:
        """As `step`, less the events that change nothing, for `Firing.saturate`."""
        moving = [e for e in events if any(factor.writes for factor in self.factors.get(e, ()))]
        return self.step(moving, backward=backward)

    def _action(self, level: int, factors: tuple[_LocalFactor, ...]) -> int:
        if (level, factors) not in self._actions:
            self._actions[level, factors] = self.relations.add_action(level, factors)
            self.action_levels.append(level)
        return self._actions[level, factors]


class _RelationBuilder:
    """Merges chains into relation nodes, sharing both their upper and their lower parts."""

    def __init__(self, encoding: Encoding, *, backward: bool) -> None:
        self._relations = encoding.relations
        self._levels = encoding.action_levels
        self._budget = encoding.meter.budget
        self._backward = backward
        self._nodes: dict[tuple[tuple[tuple[int, int], ...], int], int] = {}
        self._identity = self._relations.add_node(0, [], _NO_RELATION, backward)

    def merge(self, chains: Iterable[Chain]) -> int:
        # In sorted order, the chains that share a prefix are neighbours. `open_nodes[d]` gathers
        # the branches after the first d actions of the latest chain; a None action ends a chain.
        open_nodes: list[list[tuple[int | None, int]]] = [[]]
        latest: Chain = ()
        for chain in sorted(chains):
            self._budget.check()
            shared = 0
            while shared < len(latest) and latest[shared] == chain[shared]:
                shared += 1
            self._close(open_nodes, latest, shared)
            open_nodes.extend([] for _ in chain[shared:])
            open_nodes[-1].append((None, self._identity))
            latest = chain
        self._close(open_nodes, latest, 0)
        return self._stack(open_nodes[0])

    def _close(
        self, open_nodes: list[list[tuple[int | None, int]]], chain: Chain, depth: int
    ) -> None:
        for action in reversed(chain[depth:]):
            below = self._stack(open_nodes.pop())
            open_nodes[-1].append((action, below))

    def _stack(self, branches: list[tuple[int | None, int]]) -> int:
        """One node for each level that the branches start on, each the `rest` of the next."""
        node = _NO_RELATION
        by_level: dict[int, list[tuple[int, int]]] = {}
        for action, below in branches:
            if action is None:
                node = below
            else:
                by_level.setdefault(self._levels[action], []).append((action, below))
        for level in sorted(by_level):
            key = (tuple(by_level[level]), node)
            if key not in self._nodes:
                self._nodes[key] = self._relations.add_node(level, *key, self._backward)
            node = self._nodes[key]
        return node
