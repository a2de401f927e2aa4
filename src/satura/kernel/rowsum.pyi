from collections.abc import Iterable
from typing import final

from satura.kernel.bitset import Bitset
from satura.kernel.store import StateStore

@final
class RowSum:
    def __init__(self, store: StateStore, terms: Iterable[tuple[int, int]]) -> None: ...
    def at_most(self, bound: int) -> Bitset: ...
    def maximum(self) -> int: ...
