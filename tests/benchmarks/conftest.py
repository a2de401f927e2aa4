import shutil
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[2]))  # benchmarks/ is not installed


@pytest.fixture
def gnu_time():
    if sys.platform != "linux" or not shutil.which("time"):
        pytest.skip("the benchmarks need Linux and GNU time")


collect_ignore_glob = ["*"] if sys.platform == "win32" else []
