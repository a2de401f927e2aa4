"""Count the states of Promela models with Satura and with SPIN, in turns.

SPIN's time is that of `spin`, `gcc` and `pan` together, with the optimisations off that would
change the count. Prints a table. Exits with 1 if the two give different counts.
"""

import argparse
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.measure import Command, measure, pin, satura_command
from benchmarks.tables import shortened, table


class Timing(NamedTuple):
    seconds: float  # of CPU; the limit if it gave no count
    states: str | None


def time_satura(model: Path, limit: float) -> Timing:
    run = measure([[satura_command(), "count", model, "--json"]], limit)
    found = re.search(r'"states":\s*"(\d+)"', run.output)
    return Timing(run.cpu_seconds, found[1]) if found else Timing(limit, None)


def time_spin(model: Path, limit: float, optimisation: str) -> Timing:
    commands: list[Command] = [
        ["spin", "-o1", "-o2", "-o3", "-a", model],
        ["gcc", f"-O{optimisation}", "-w", "-DNOREDUCE", "-DNOCLAIM", "-DSAFETY", "-opan", "pan.c"],
        ["./pan", "-A", "-E", "-n", "-m1000000"],
    ]
    with tempfile.TemporaryDirectory() as folder:
        run = measure(commands, limit, folder=Path(folder))
    found = re.search(r"(\d+) states, stored", run.output)
    if not found or "errors: 0" not in run.output or "depth too small" in run.output:
        return Timing(limit, None)
    return Timing(run.cpu_seconds, found[1])


def report(timings: dict[str, Sequence[Timing]], columns: Sequence[str]) -> str:
    rows: list[list[str]] = []
    for name, row in timings.items():
        counts = dict.fromkeys(timing.states for timing in row if timing.states)
        cells = (f"{timing.seconds:.2f}" if timing.states else "none" for timing in row)
        rows.append([name, " or ".join(map(shortened, counts)), *cells])
    by_tool = zip(*timings.values(), strict=True)
    means = (geometric_mean(max(timing.seconds, 0.001) for timing in tool) for tool in by_tool)
    rows.append(["Geometric mean", "", *(f"{mean:.2f}" for mean in means)])
    return table(["Model", "States", *(f"{column}, s" for column in columns)], rows)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.spin", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, help=".pml files, or folders of them")
    parser.add_argument("--match", default="", metavar="TEXT", help="only the paths that hold it")
    parser.add_argument("--limit", type=float, default=30, help="seconds for a run (default: 30)")
    parser.add_argument("--core", type=int, help="the processor to run on (default: the last)")
    parser.add_argument(
        "-O", dest="levels", action="append", choices="0123", help="of gcc (default: 0 and 2)"
    )
    arguments = parser.parse_args()
    if not 0 < arguments.limit < float("inf"):
        parser.error("--limit takes a positive number of seconds")
    if not shutil.which("spin") or not shutil.which("gcc"):
        parser.error("`spin` and `gcc` have to be on PATH")
    return arguments


def main() -> int:
    arguments = _arguments()
    levels = arguments.levels or ["0", "2"]
    models = {
        str(file.relative_to(path) if path.is_dir() else file): file.resolve()
        for path in arguments.models
        for file in (sorted(path.rglob("*.pml")) if path.is_dir() else [path])
        if file.is_file() and arguments.match in str(file)
    } or sys.exit("no model matches")
    pin(arguments.core)
    timings: dict[str, Sequence[Timing]] = {}
    for name, model in models.items():
        ours = time_satura(model, arguments.limit)
        timings[name] = [ours, *(time_spin(model, arguments.limit, level) for level in levels)]
        print(name, *(f"{timing.seconds:.2f}" for timing in timings[name]), file=sys.stderr)
    print(report(timings, ["Satura", *(f"SPIN -O{level}" for level in levels)]))
    counts = ({timing.states for timing in row} - {None} for row in timings.values())
    return int(any(len(different) > 1 for different in counts))


if __name__ == "__main__":
    sys.exit(main())
