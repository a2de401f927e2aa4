"""Paths through sets of states: the shortest by breadth-first layers, and cheap ones by walks."""

import heapq
from array import array
from collections.abc import Iterable, Iterator
from itertools import count, islice
from typing import Generic, NamedTuple

from satura.ctl.space import S, StateSpace
from satura.ctl.steps import Steps
from satura.model.system import State

_LOOKAHEAD = 32  # successors in which a walk looks for a way to close its loop
_EVENT_WORK = 20  # of listing and sorting one enabled event, in the Meter's units


class Path(NamedTuple):
    events: list[int]
    end: State


class Lasso(NamedTuple):
    """A maximal path. With no events in its loop, it ends in a dead state."""

    stem: list[int]
    loop: list[int]


class Paths(Generic[S]):
    """Each method is asked only for a path that is known to exist."""

    def __init__(self, space: StateSpace[S], steps: Steps) -> None:
        self._space = space
        self._steps = steps

    def step(self, start: State, goal: S) -> Path:
        moves = self._moves(start, self._enabled(start))
        return next(Path([event], end) for event, end in moves if self._space.contains(goal, end))

    def shortest(self, start: State, hold: S, goal: S) -> Path:
        """From `start` through `hold` to `goal`.

        Each step is the first event that will do, so every engine and order gives the same path.
        """
        if self._space.contains(goal, start):
            return Path([], start)
        return self._shortest_with_a_step(start, hold, goal)

    def guided(self, start: State, region: S, goal: S) -> Path:
        """Through `region` to `goal`, by a best-first search for one state of the goal."""
        space = self._space
        target = space.pick(goal)
        parents: dict[State, tuple[State, int] | None] = {start: None}
        newest_first = count(0, -1)
        # Distances are relative to that of the start. A state's successors are made one at a
        # time, so that in a wide net a step forwards is taken without a look at all the others.
        queue = [(0, next(newest_first), start, self._approaches(start, target))]
        end = start if space.contains(goal, start) else None
        while end is None:
            distance, _, state, approaches = queue[0]
            approach = next(approaches, None)
            if approach is None:
                heapq.heappop(queue)
                continue
            event, successor, change = approach
            if successor not in parents and space.contains(region, successor):
                parents[successor] = state, event
                onwards = self._approaches(successor, target)
                heapq.heappush(queue, (distance + change, next(newest_first), successor, onwards))
                end = successor if space.contains(goal, successor) else None
        events = []
        state = end
        while (parent := parents[state]) is not None:
            state, event = parent
            events.append(event)
        return Path(events[::-1], end)

    def walk(self, start: State, region: S) -> Lasso:
        """A maximal path in a set whose every state is dead or has a successor in the set."""
        events: list[int] = []
        visited = {start: 0}  # the number of events before each state
        state = start
        while True:
            # Staying near the last change finds a short loop sooner than sweeping a wide net.
            nearby = self._steps.written(events[-1]) if events else []
            moves = self._moves(state, self._steps.writers_first(self._enabled(state), nearby))
            inside = (move for move in moves if self._space.contains(region, move[1]))
            options = list(islice(inside, _LOOKAHEAD))
            if not options:
                return Lasso(events, [])
            for event, successor in options:
                if successor in visited:
                    entry = visited[successor]
                    return Lasso(events[:entry], [*events[entry:], event])
            stops = (move for move in options if not self._enabled(move[1]))
            event, state = next(stops, options[0])
            events.append(event)
            visited[state] = len(events)

    def tightened(self, start: State, region: S, lasso: Lasso) -> Lasso:
        """A maximal path in the same set that is no longer."""
        space = self._space
        if not lasso.loop:
            return Lasso(self.shortest(start, region, region & space.dead).events, [])
        state = start
        for event in lasso.stem:
            state = self._fire(state, event)
        on_loop = space.singleton(state)
        for event in lasso.loop[:-1]:
            state = self._fire(state, event)
            on_loop = on_loop | space.singleton(state)
        stem = self.shortest(start, region, on_loop)
        loop = self._shortest_with_a_step(stem.end, region, space.singleton(stem.end))
        return Lasso(stem.events, loop.events)

    def _shortest_with_a_step(self, start: State, hold: S, goal: S) -> Path:
        space = self._space
        layers = [space.singleton(start)]
        unseen = hold - layers[0]
        while not (arrived := space.successors(layers[-1], goal)):
            layers.append(space.successors(layers[-1], unseen))
            assert layers[-1], "the goal was promised to be reachable"
            unseen = unseen - layers[-1]
        on_the_way = [arrived]
        while len(layers) > 1:
            on_the_way.append(space.predecessors(on_the_way[-1], layers.pop()))
        state, events = start, []
        while on_the_way:
            (event,), state = self.step(state, on_the_way.pop())
            events.append(event)
        return Path(events, state)

    def _approaches(self, state: State, target: State) -> Iterator[tuple[int, State, int]]:
        """Each enabled event, its successor, and how much it adds to the distance to `target`."""
        differing = (index for index, value in enumerate(state) if value != target[index])
        # An array, since every state in the queue keeps one.
        events = array("L", self._steps.writers_first(self._enabled(state), islice(differing, 1)))
        for event, successor in self._moves(state, events):
            change = sum(
                abs(successor[index] - target[index]) - abs(state[index] - target[index])
                for index in set(self._steps.written(event))
            )
            yield event, successor, change

    def _moves(self, state: State, events: Iterable[int]) -> Iterator[tuple[int, State]]:
        return ((event, self._fire(state, event)) for event in events)

    def _enabled(self, state: State) -> list[int]:
        enabled = self._steps.enabled(state)
        self._space.meter.spend(self._steps.work + _EVENT_WORK * len(enabled))
        return enabled

    def _fire(self, state: State, event: int) -> State:
        self._space.meter.spend(self._steps.work)
        return self._steps.fire(state, event)
