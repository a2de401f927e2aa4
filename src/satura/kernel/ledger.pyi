from typing import final

from satura.kernel.stepper import Stepper

@final
class Ledger:
    def __init__(self, stepper: Stepper) -> None: ...
