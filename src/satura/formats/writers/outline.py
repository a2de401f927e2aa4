"""What every writer needs of a net."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from satura.model.arcs import Arcs, arcs_of, final_markings
from satura.model.budget import Budget
from satura.model.errors import InputError
from satura.model.expressions import MAX_VALUE
from satura.model.system import Event, Model, Variable

# Line breaks, and what XML or UTF-8 cannot hold.
_UNWRITABLE = re.compile("[\x00-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]")


class Outline:
    def __init__(self, model: Model, budget: Budget) -> None:
        self.model = model
        self.name = one_line(model.name) or "net"
        self.finals = final_markings(model)
        self.warnings: list[str] = []
        self._budget = budget

    def places(self) -> Iterator[tuple[int, Variable]]:
        for numbered in enumerate(self.model.variables):
            self._budget.check()
            yield numbered

    def transitions(self, *, capacities: bool) -> Iterator[tuple[int, Event, list[Arcs]]]:
        """Without `capacities`, inhibitor arcs do their work."""
        for index, event in enumerate(self.model.events):
            self._budget.check()
            arcs = arcs_of(self.model, index, capacities=capacities)
            if any(arc.gives > MAX_VALUE for arc in arcs):
                raise InputError(f"transition {event.id!r} needs a weight above 2^63 - 1")
            yield index, event, arcs


def one_line(text: str) -> str:
    return _UNWRITABLE.sub(" ", text)


def telling_names(nodes: Sequence[tuple[str, str]]) -> list[str]:
    """One word for each id and name: the name, unless a formula could take it for another node."""
    uses = Counter(word for node in nodes for word in set(node))
    return unique(one_line(name if uses[name] == 1 else id) for id, name in nodes)


def unique(words: Iterable[str]) -> list[str]:
    """The words, with a number after each that repeats an earlier one."""
    words = list(words)
    taken, repeats = set(words), Counter[str]()
    for index, word in enumerate(words):
        repeats[word] += 1
        if repeats[word] > 1:
            while (numbered := f"{word}_{repeats[word]}") in taken:
                repeats[word] += 1
            words[index] = numbered
            taken.add(numbered)
    return words
