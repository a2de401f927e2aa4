from typing import final

from satura.kernel.stepper import Stepper

@final
class Planner:
    def __init__(self, stepper: Stepper, seed: int) -> None: ...
