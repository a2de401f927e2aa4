from collections.abc import Sequence
from typing import final

from satura.kernel.stepper import Stepper

@final
class Hunter:
    def __init__(self, stepper: Stepper, suspects: Sequence[int], seed: int) -> None: ...
    def search(self, work: int) -> tuple[list[int], list[int]] | None: ...
