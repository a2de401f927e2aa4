from typing import final

from satura.kernel.forest import Diagram
from satura.kernel.relation import Relations

@final
class Firing:
    def __new__(cls, relations: Relations) -> Firing: ...
    def image(self, states: Diagram, relation: int, within: Diagram | None = None) -> Diagram: ...
    def saturate(
        self, states: Diagram, relation: int, start: int, within: Diagram | None = None
    ) -> Diagram: ...
