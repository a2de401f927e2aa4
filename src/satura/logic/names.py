"""Finding the place or transition that a user means."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice

from satura.model.errors import InputError, Position
from satura.model.system import Model

_MAX_LISTED = 20
_MAX_COMPARED = 5000  # difflib is slow, and an error must not be


class Namespace:
    """The places or the transitions of a model, by id and by name."""

    def __init__(self, kind: str, ids: Sequence[str], names: Sequence[str] = ()) -> None:
        self.kind = kind
        self._ids = ids
        self._by_id = {id: index for index, id in enumerate(ids)}
        self._by_name: dict[str, list[int]] = {}  # only the names that differ from their id
        for index, name in enumerate(names):
            if name != ids[index]:
                self._by_name.setdefault(name, []).append(index)

    def find(self, word: str, position: Position, *, prefer_id: bool = False) -> int:
        """The one node that has this id or this name."""
        found = self._by_name.get(word, [])
        if word in self._by_id:
            if prefer_id or not found:
                return self._by_id[word]
            found = [self._by_id[word], *found]
        if not found:
            hint = suggest(word, [*self._by_id, *self._by_name])
            raise InputError(f"there is no {self.kind} {word!r}{hint}", position)
        if len(found) > 1:
            ids = [self._ids[index] for index in sorted(found)]
            example = ids[0] if ids[0].isidentifier() else f'"{ids[0]}"'
            raise InputError(
                f"{word!r} is ambiguous: it may mean the {self.kind}s with the ids "
                f"{listing(ids, 'and')}; choose one by its id, as in @{example}",
                position,
            )
        return found[0]

    def find_id(self, id: str, position: Position) -> int:
        if id not in self._by_id:
            raise InputError(f"no {self.kind} has the id {id!r}{suggest(id, self._ids)}", position)
        return self._by_id[id]


class Names:
    """All that a formula may name. Each namespace is built when it is first needed."""

    def __init__(
        self, places: Callable[[], Namespace], transitions: Callable[[], Namespace]
    ) -> None:
        self._places = places
        self._transitions = transitions

    @classmethod
    def of(cls, model: Model) -> "Names":
        variables, events = model.variables, model.events
        return cls(
            lambda: Namespace("place", [v.id for v in variables], [v.name for v in variables]),
            lambda: Namespace("transition", [e.id for e in events], [e.label for e in events]),
        )

    @cached_property
    def places(self) -> Namespace:
        return self._places()

    @cached_property
    def transitions(self) -> Namespace:
        return self._transitions()


def unquote(word: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if word.startswith('"') else word


def listing(words: Sequence[str], conjunction: str, *, quote: bool = True) -> str:
    shown = [repr(word) if quote else word for word in words[:_MAX_LISTED]]
    if len(words) > _MAX_LISTED:
        shown.append(f"{len(words) - _MAX_LISTED} more")
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}" if len(shown) > 1 else shown[0]


def suggest(word: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """The end of a message about an unknown word: the nearest known ones, if any are near."""
    import difflib

    known = list(dict.fromkeys(known))
    stem = word.partition("[")[0]
    if elements := [name for name in known if name.startswith(stem + "[")]:
        if len(elements) == 1:
            return f"; only {elements[0]!r} is declared"
        return f"; {stem!r} runs from {elements[0]!r} to {elements[-1]!r}"
    folded = word.casefold()[:100]
    if len(known) > _MAX_COMPARED:
        known.sort(key=lambda name: name[:3].casefold() != folded[:3])
    by_folded = {name.casefold()[:100]: name for name in islice(known, _MAX_COMPARED)}
    nearest = [
        by_folded[name] for name in difflib.get_close_matches(folded, by_folded, cutoff=cutoff)
    ]
    return f"; did you mean {listing(nearest, 'or')}?" if nearest else ""
