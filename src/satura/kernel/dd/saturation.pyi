from collections.abc import Callable
from typing import final

from satura.kernel.dd.forest import Diagram
from satura.kernel.dd.learning import LearnedRelations

@final
class Firing:
    def __new__(cls, learning: LearnedRelations) -> Firing: ...
    pause_at: int
    on_pause: Callable[[], None] | None
    def untouched_levels(self) -> int: ...
    def found_so_far(self) -> Diagram: ...
    def image(self, states: Diagram, relation: int, within: Diagram | None = None) -> Diagram: ...
    def saturate(
        self, states: Diagram, relation: int, within: Diagram | None = None
    ) -> Diagram: ...
