"""What SPIN says of a model, with its optimisations off."""

import re
import shutil
import subprocess
from typing import NamedTuple

COMPILER = shutil.which("tcc") or shutil.which("gcc")
IS_INSTALLED = bool(shutil.which("spin") and shutil.which("gcc"))


class Answers(NamedTuple):
    states: int
    assertions: bool
    deadlock_free: bool


def _run(folder, *command):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=60)
    return done.stdout + done.stderr


def _compile(path, *flags):
    for stale in path.parent.glob("pan*"):
        stale.unlink()
    _run(path.parent, "spin", "-o1", "-o2", "-o3", "-a", path.name)
    _run(path.parent, COMPILER, "-w", "-DNOREDUCE", *flags, "-o", "pan", "pan.c")
    return (path.parent / "pan").exists()


def _search(path, *flags):
    return _run(path.parent, "./pan", "-n", "-w18", "-m100000", *flags)


def answers(path):
    """None if SPIN refuses the model, or cannot finish."""
    if not _compile(path, "-DNOCLAIM", "-DSAFETY"):
        return None
    whole = _search(path, "-A", "-E")
    if "errors: 0" not in whole or "too small" in whole:
        return None
    states = int(re.search(r"(\d+) states, stored", whole)[1])
    return Answers(states, "errors: 0" in _search(path, "-E"), "errors: 0" in _search(path, "-A"))


def claim_holds(path):
    """For a model with one claim, and no assertion that fails."""
    assert _compile(path)
    return "errors: 0" in _search(path, "-a")


def livelock_free(path):
    """Without and with weak fairness. None if SPIN refuses the model, or cannot finish."""
    if not _compile(path, "-DNP", "-DNFAIR=3"):
        return None
    outputs = [_search(path, "-l", *flags) for flags in ((), ("-f",))]
    if any("too small" in output or "errors:" not in output for output in outputs):
        return None
    return ["errors: 0" in output for output in outputs]
