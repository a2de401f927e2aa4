"""Hunts for the deadlock of each net, through the command line, and replays each trace."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.measure import measure, pin, satura_command
from benchmarks.tables import table

_REPLAY_SECONDS = 120


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.search", description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--method", default="auto")
    parser.add_argument("--limit", type=float, default=10, help="wall seconds for each")
    parser.add_argument("--core", type=int)
    arguments = parser.parse_args()
    pin(arguments.core)
    rows = [hunt(model, arguments.method, arguments.limit) for model in arguments.models]
    print(table(["Model", "Seconds", "MiB", "Found by", "Steps", "Replays"], rows))
    print(f"{sum(row[-1] == 'yes' for row in rows)} of {len(rows)} found and replayed")


def hunt(model: Path, method: str, limit: float) -> list[object]:
    satura, name = satura_command(), model.parent.name if model.stem == "model" else model.stem
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder, "trace.json")
        flags = ["--method", method, "--json", "--save-trace", str(trace)]
        run = measure([[satura, "search", model, *flags]], limit)
        row: list[object] = [name, f"{run.cpu_seconds:.2f}", round(run.peak_mib)]
        if run.timed_out or not trace.exists():
            return [*row, "", "", ""]
        replayed = measure([[satura, "replay", model, trace, "--json"]], _REPLAY_SECONDS)
    result, is_valid = json.loads(run.output), json.loads(replayed.output or "{}").get("valid")
    steps = f"{len(result['trace']['events']):,}"
    return [*row, result["method"], steps, "yes" if is_valid else "no"]


if __name__ == "__main__":
    main()
