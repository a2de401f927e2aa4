from collections.abc import Callable, Container
from typing import Any, Self, final

from lxml.etree import _Element

from satura.kernel.core.meter import Meter
from satura.model.system import Point

@final
class HashSet:
    def __new__(cls, meter: Meter) -> Self: ...
    def add(self, key: int) -> bool: ...
    def clear(self) -> None: ...

@final
class PlainNodes:
    def __new__(
        cls,
        net: object,
        source: str,
        *,
        other_ids: tuple[Container[str], ...],
        arc_hashes: HashSet,
        waiting_arcs: list[Any],
        classes: tuple[type, type, type],
        point_at: Callable[[str, str], Point | None],
    ) -> Self: ...
    def connect(self, arc: tuple[object, ...]) -> bool: ...
    def read_children(
        self, page: _Element, start: int, drawn: list[Any], *, with_last: bool
    ) -> int: ...
    def read(self, element: _Element, drawn: list[Any]) -> bool: ...
