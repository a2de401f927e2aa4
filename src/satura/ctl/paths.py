"""Paths through sets of states: the shortest by breadth-first layers, and cheap ones by walks."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle, islice
from typing import Generic, NamedTuple

from satura.ctl.allowance import Allowance
from satura.ctl.space import S, StateSpace
from satura.ctl.steps import Path, Steps
from satura.ctl.wandering import best_first, random_walk
from satura.model.system import State

_LOOKAHEAD = 32  # successors in which a walk looks for a way to close its loop


class Lasso(NamedTuple):
    """A maximal path. With no events in its loop, it ends in a dead state."""

    stem: list[int]
    loop: list[int]


class Paths(Generic[S]):
    """Each method is asked only for a path that is known to exist."""

    def __init__(self, space: StateSpace[S], steps: Steps, allowance: Allowance) -> None:
        self._space = space
        self._steps = steps
        self._allowance = allowance

    def step(self, start: State, goal: S) -> Path:
        moves = self._moves(start, self._steps.enabled(start))
        return next(Path([event], end) for event, end in moves if self._space.contains(goal, end))

    def shortest(self, start: State, hold: S, goal: S) -> Path:
        """From `start` through `hold` to `goal`.

        Each step is the first event that will do, so every engine and order gives the same path.
        """
        if self._space.contains(goal, start):
            return Path([], start)
        return self._shortest_with_a_step(start, hold, goal)

    def any_path(self, start: State, region: S, goal: S) -> Path:
        """To `goal` through `region`, which is the set of an EU with that goal."""
        in_region, in_goal = (partial(self._space.contains, states) for states in (region, goal))
        if in_goal(start):
            return Path([], start)
        searches = cycle(
            [
                best_first(self._steps, start, in_region, in_goal, self._space.pick(goal)),
                random_walk(self._steps, start, in_region, in_goal),
            ]
        )
        while (path := next(next(searches))) is None:
            self._allowance.check()
        return path

    def walk(self, start: State, region: S) -> Lasso:
        """A maximal path in a set whose every state is dead or has a successor in the set."""
        events: list[int] = []
        visited = {start: 0}  # the number of events before each state
        state = start
        while True:
            # Staying near the last change finds a short loop sooner than sweeping a wide net.
            nearby = self._steps.written(events[-1]) if events else []
            moves = self._moves(
                state, self._steps.writers_first(self._steps.enabled(state), nearby)
            )
            inside = (move for move in moves if self._space.contains(region, move[1]))
            options = list(islice(inside, _LOOKAHEAD))
            if not options:
                return Lasso(events, [])
            for event, successor in options:
                if successor in visited:
                    entry = visited[successor]
                    return Lasso(events[:entry], [*events[entry:], event])
            stops = (move for move in options if not self._steps.enabled(move[1]))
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
            self._allowance.check()
            layers.append(space.successors(layers[-1], unseen))
            assert layers[-1], "the goal was promised to be reachable"
            unseen = unseen - layers[-1]
        on_the_way = [arrived]
        while len(layers) > 1:
            self._allowance.check()
            on_the_way.append(space.predecessors(on_the_way[-1], layers.pop()))
        state, events = start, []
        while on_the_way:
            (event,), state = self.step(state, on_the_way.pop())
            events.append(event)
        return Path(events, state)

    def _moves(self, state: State, events: Iterable[int]) -> Iterator[tuple[int, State]]:
        return ((event, self._fire(state, event)) for event in events)

    def _fire(self, state: State, event: int) -> State:
        self._allowance.check()
        return self._steps.fire(state, event)
