import gc
import weakref

import pytest

from satura.runtime.budget import Budget
from satura.runtime.jobs import ThreadJob
from satura.runtime.memory import resident_memory
from satura.runtime.time_sharing import TimeSharing


class Search:
    def __init__(self):
        self.lane = self


@pytest.mark.parametrize(("room", "is_freed"), [(1.5, True), (100, False)])
def test_cycles_are_collected_only_when_memory_is_short(room, is_freed):
    budget = Budget(max_memory=int(room * resident_memory()))
    scheduler = TimeSharing(budget, 1, lambda job: None)
    scheduler.group(1).add(ThreadJob(lambda job: None, budget)).gives_up_memory = True
    gc.disable()
    try:
        search = weakref.ref(Search())
        scheduler.step()
        scheduler.cancel()
        assert (search() is None) == is_freed
    finally:
        gc.enable()
