from typing import Self, final

from satura.kernel.claim import Claim

@final
class Pairs:
    def __new__(cls, claim: Claim) -> Self: ...
