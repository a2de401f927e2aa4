"""Cheap paths to a goal, for when the shortest is too costly.

Both searches stay in a region from whose every state the goal can be reached. They yield None
after each step, so that they can take turns: neither does well on every net.
"""

import heapq
import random
from array import array
from collections.abc import Callable, Iterator
from itertools import count, islice

from satura.ctl.steps import Path, Steps
from satura.model.system import State

Test = Callable[[State], bool]


def best_first(
    steps: Steps, start: State, in_region: Test, in_goal: Test, target: State
) -> Iterator[Path | None]:
    """Heads for one state of the goal. Good where many independent parts have to move."""
    parents: dict[State, tuple[State, int] | None] = {start: None}
    newest_first = count(0, -1)
    # Distances are relative to that of the start. A state's successors are made one at a time,
    # so that in a wide net a step forwards is taken without a look at all the others.
    queue = [(0, next(newest_first), start, _approaches(steps, start, target))]
    while True:
        yield None
        distance, _, state, approaches = queue[0]
        approach = next(approaches, None)
        if approach is None:
            heapq.heappop(queue)
            continue
        event, end, change = approach
        if end not in parents and in_region(end):
            parents[end] = state, event
            if in_goal(end):
                break
            onwards = _approaches(steps, end, target)
            heapq.heappush(queue, (distance + change, next(newest_first), end, onwards))
    events = []
    state = end
    while (parent := parents[state]) is not None:
        state, event = parent
        events.append(event)
    yield Path(events[::-1], end)


def _approaches(steps: Steps, state: State, target: State) -> Iterator[tuple[int, State, int]]:
    """Each enabled event, its successor, and how much it adds to the distance to `target`."""
    differing = (index for index, value in enumerate(state) if value != target[index])
    # An array, since every state in the queue keeps one.
    for event in array("L", steps.writers_first(steps.enabled(state), islice(differing, 1))):
        successor = steps.fire(state, event)
        change = sum(
            abs(successor[index] - target[index]) - abs(state[index] - target[index])
            for index in set(steps.written(event))
        )
        yield event, successor, change


def random_walk(
    steps: Steps, start: State, in_region: Test, in_goal: Test
) -> Iterator[Path | None]:
    """Erases its loops as it goes. Good where the way leads far from the goal before it arrives."""
    choose = random.Random(0).choice
    events: list[int] = []
    visited = {start: 0}  # the number of events before each state, in the path's order
    state = start
    while not in_goal(state):
        yield None
        event = choose(steps.enabled(state))
        if in_region(successor := steps.fire(state, event)):
            state = successor
            events.append(event)
            del events[visited.setdefault(state, len(events)) :]
            while len(visited) > len(events) + 1:
                visited.popitem()
    yield Path(events, state)
