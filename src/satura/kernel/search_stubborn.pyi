from typing import Self, final

from satura.kernel.search_influence import Influence
from satura.kernel.stepper import Stepper

@final
class Stubborn:
    def __new__(cls, stepper: Stepper, influence: Influence) -> Self: ...
