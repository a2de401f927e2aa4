from collections.abc import Iterator, Sequence
from typing import Final, Self, final

from satura.kernel.core.meter import Meter
from satura.kernel.explicit.stepper import Stepper
from satura.kernel.explicit.store import StateStore

@final
class Canonicaliser:
    def __new__(
        cls,
        classes: Sequence[tuple[int, bool]],
        places: Sequence[tuple[int, Sequence[tuple[int, int]]]],
        table: Sequence[int],
        meter: Meter,
    ) -> Self: ...

@final
class OrbitSearch:
    store: Final[StateStore]
    expanded: Final[int]
    has_deadlock: Final[bool]
    largest_gain: Final[int]
    def __new__(
        cls,
        stepper: Stepper,
        classes: Sequence[tuple[int, bool]],
        places: Sequence[tuple[int, Sequence[tuple[int, int]]]],
        table: Sequence[int],
        shares: dict[int, int] | None = None,
    ) -> Self: ...
    def advance(self, work: int) -> bool: ...
    def tally(self) -> Iterator[tuple[int, int, int]]: ...
