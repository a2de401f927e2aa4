"""What is allocated without a poll has to fit under the memory limit beforehand."""

import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from types import SimpleNamespace

import pytest

from satura.formats.net import NetBuilder
from satura.runtime import budget as budgets
from satura.runtime import libraries
from satura.runtime.budget import Budget
from satura.runtime.errors import OutOfMemoryError
from satura.runtime.supervisor import supervise
from satura.tasks.driver import Driver

MIB = 1 << 20


@pytest.fixture
def process(monkeypatch):
    """Its size and its clock stand still until a test changes them."""
    process = SimpleNamespace(resident=100 * MIB, now=0.0)
    monkeypatch.setattr(budgets, "resident_memory", lambda: process.resident)
    monkeypatch.setattr(budgets, "time", SimpleNamespace(monotonic=lambda: process.now))
    monkeypatch.setattr(Budget, "_reservation", Budget._reservation._replace(until=0))
    return process


def test_two_threads_do_not_get_the_same_room(process):
    budget = Budget(max_memory=200 * MIB)
    with ThreadPoolExecutor(1) as other:
        other.submit(budget.reserve, 60 * MIB).result()
    assert not budget.has_room(60 * MIB)
    process.resident += 60 * MIB
    assert budget.has_room(20 * MIB)  # it is not counted twice
    process.resident, process.now = 100 * MIB, 1.0
    assert budget.has_room(60 * MIB)


def test_a_reservation_brings_the_next_poll_forward(process):
    budget = Budget(max_memory=200 * MIB)
    budget.check()
    Budget(max_memory=200 * MIB).reserve(80 * MIB)
    process.resident = 195 * MIB
    with pytest.raises(OutOfMemoryError):
        budget.check()


@pytest.mark.parametrize(("limit", "fits"), [(150, False), (200, True)])
def test_a_library_is_loaded_only_if_it_fits_with_those_that_it_needs(
    process, monkeypatch, tmp_path, limit, fits
):
    (tmp_path / "large_library.py").touch()
    monkeypatch.syspath_prepend(tmp_path)
    sizes = {"large_library": (30, ("its_base",)), "its_base": (30, ())}
    monkeypatch.setattr(libraries, "_LIBRARIES", sizes)
    ending = supervise(lambda: import_module("large_library"), Budget(max_memory=limit * MIB))
    assert ending.reason == (None if fits else "the memory limit was reached")
    assert (sys.modules.pop("large_library", None) is not None) == fits


@pytest.mark.parametrize(("places", "fits"), [(10, True), (20_000, False)])
def test_a_large_model_needs_room_for_a_pass_over_it(process, places, fits):
    net, ran = NetBuilder(), []
    for place in range(places):
        net.add_place(f"p{place}")
    task = SimpleNamespace(run=lambda *_: ran.append(True), result=lambda reason: reason)
    reason = Driver(Budget(max_memory=110 * MIB)).run(task, net.build())
    assert (bool(ran), reason is None) == (fits, fits)
