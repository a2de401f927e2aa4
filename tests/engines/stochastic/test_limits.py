"""A limit stops the native solver, and leaves no process or work behind."""

import sys
from contextlib import closing

import numpy as np
import psutil
import pytest
from scipy.sparse import diags, identity, kronsum

from satura.engines.stochastic.lu import LU
from satura.runtime.budget import Budget
from satura.runtime.children import output_of
from satura.runtime.errors import OutOfMemoryError, OutOfTimeError
from satura.runtime.memory import resident_memory


def grid(side, dimensions=3):
    line = system = diags([-1.0, 3.5, -2.0], [-1, 0, 1], (side, side))
    for _ in range(dimensions - 1):
        system = kronsum(system, line)
    return system


@pytest.fixture
def no_child_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


pytestmark = pytest.mark.usefixtures("no_child_is_left")


def test_small_narrow_and_wide_systems():
    with closing(LU(Budget())) as factors:
        for system in (grid(5), grid(14), grid(5000, 1), grid(16)):
            wanted = np.arange(1.0, system.shape[0] + 1)
            factors.factorise(system)
            assert np.allclose(factors.solve(system @ wanted), wanted)
            assert np.allclose(factors.solve(system.T @ wanted, transposed=True), wanted)
        singular = diags(np.arange(16.0**3)) @ (grid(16) + identity(16**3))
        with pytest.raises(FloatingPointError):
            factors.factorise(singular)


def test_the_time_limit_ends_a_factorisation():
    system = grid(50)
    with closing(LU(Budget(timeout=0.8))) as factors, pytest.raises(OutOfTimeError):
        factors.factorise(system)


def test_the_memory_limit_counts_the_child():
    system = grid(50)
    budget = Budget(max_memory=resident_memory() + (120 << 20))
    with closing(LU(budget)) as factors, pytest.raises(OutOfMemoryError):
        factors.factorise(system)


def test_the_time_limit_ends_a_program():
    with pytest.raises(OutOfTimeError):
        output_of([sys.executable, "-c", "import time; time.sleep(600)"], b"", Budget(timeout=0.1))
