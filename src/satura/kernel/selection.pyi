from satura.kernel.bitset import Bitset
from satura.kernel.store import StateStore
from satura.model.expressions import Expression

def select(store: StateStore, condition: Expression) -> Bitset: ...
