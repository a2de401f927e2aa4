"""Connected components of graphs on numbers. Counting uses these, since networkx takes 20 MiB."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence


def connected_components(groups: Iterable[Iterable[int]]) -> list[list[int]]:
    """The vertices of each group are connected. The result is sorted, as is each component."""
    homes: dict[int, list[int]] = {}
    for group in groups:
        home: list[int] = []
        for vertex in group:
            if (other := homes.get(vertex)) is None:
                other = homes[vertex] = [vertex]
            if other is not home:
                smaller, home = sorted((home, other), key=len)
                home += smaller
                homes.update(dict.fromkeys(smaller, home))
    return sorted(sorted(home) for vertex, home in homes.items() if home[0] == vertex)


def strong_components(edges: Iterable[tuple[int, int]]) -> list[list[int]]:
    """By Kosaraju's algorithm. Each is sorted, and comes before those that it leads to."""
    after: defaultdict[int, list[int]] = defaultdict(list)
    before: defaultdict[int, list[int]] = defaultdict(list)
    for source, target in edges:
        after[source].append(target)
        before[target].append(source)
    seen: set[int] = set()
    finished = [vertex for start in list(after) for vertex in _postorder(start, after, seen)]
    seen.clear()
    return [sorted(found) for start in finished[::-1] if (found := _postorder(start, before, seen))]


def _postorder(start: int, after: Mapping[int, Sequence[int]], seen: set[int]) -> list[int]:
    """Of a depth-first search that avoids the vertices seen so far."""
    if start in seen:
        return []
    seen.add(start)
    finished, path = [], [(start, iter(after[start]))]
    while path:
        for vertex in path[-1][1]:
            if vertex not in seen:
                seen.add(vertex)
                path.append((vertex, iter(after[vertex])))
                break
        else:
            finished.append(path.pop()[0])
    return finished
