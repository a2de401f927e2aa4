"""The figures of memory agree with psutil's."""

import psutil
import pytest

from satura.runtime.memory import address_space_used, available_memory, resident_memory


def test_the_memory_in_use():
    usage = psutil.Process().memory_info()
    assert resident_memory() == pytest.approx(usage.rss, rel=0.05)
    assert address_space_used() == pytest.approx(usage.vms, rel=0.05)


def test_the_memory_that_is_available():
    assert resident_memory() < available_memory() <= psutil.virtual_memory().total
