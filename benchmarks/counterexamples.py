"""Compares the methods of `explain` on the case study of Aljazzar, Kuntz, Leitner-Fischer and Leue,
and says which of their rankings come out. counterexamples.md holds what it printed.
"""

import argparse
import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.measure import pin, satura_command
from benchmarks.tables import table

_BOUND = 3.0726e-4  # the paper's: all but 4 parts in a million of the probability
_MASSES = (2e-4, 3.07e-4, _BOUND)
_NOISE = 1.2  # a smaller ratio of times is no win
_PLAIN = ("xbf", "kstar", "xkstar", "eppstein", "xeppstein")
_OTHERS = _PLAIN[1:]
_X_PAIRS = [("xkstar", "kstar"), ("xeppstein", "eppstein")]
_K_PAIRS = [("kstar", "eppstein"), ("xkstar", "xeppstein")]
_H_PAIRS = [("xbf+h", "xbf"), ("kstar+h", "kstar")]

# Each says that, by some measure, the first of each pair needs less than the second.
_RANKINGS = [
    ("K* explores less than Eppstein", "explored", _K_PAIRS),
    ("K* takes less memory than Eppstein", "memory", _K_PAIRS),
    ("The X variants take less time", "seconds", _X_PAIRS),
    ("The X variants take less memory", "memory", _X_PAIRS),
    ("XBF takes the least time", "seconds", [("xbf", other) for other in _OTHERS]),
    ("XBF takes the least memory", "memory", [("xbf", other) for other in _OTHERS]),
    ("XBF explores the least", "explored", [("xbf", other) for other in _OTHERS]),
    ("XK* and XEppstein give less to read than XBF", "size", [(x, "xbf") for x, _ in _X_PAIRS]),
    ("The heuristic saves XBF and K* memory", "memory", _H_PAIRS),
    ("The heuristic shrinks XBF's counterexample", "size", _H_PAIRS[:1]),
    ("The heuristic shrinks that of K*", "size", _H_PAIRS[1:]),
    ("The heuristic costs XK* time", "seconds", [("xkstar", "xkstar+h")]),
]

Samples = dict[str, dict[str, Any] | None]  # by method: its first that passes some mass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="embedded.sm, of the PRISM Benchmark Suite")
    parser.add_argument("--limit", default="20", help="seconds for one method")
    parser.add_argument("--core", type=int)
    options = parser.parse_args()
    pin(options.core)
    command = [satura_command(), "explain", options.model, "--const", "MAX_COUNT=8", "--json"]
    command += [
        "-f",
        f'P<={_BOUND} [ F<=3600 "down" ]',
        "--compare",
        "--timeout-each",
        options.limit,
    ]
    methods = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)[
        "methods"
    ]
    columns = [
        {
            run["method"] + "+h" * run["heuristic"]: next(
                (sample for sample in run["progress"] if sample["probability"] > mass), None
            )
            for run in methods
        }
        for mass in _MASSES
    ]
    rows = [
        (claim, *(_verdict(samples, measure, pairs) for samples in columns))
        for claim, measure, pairs in _RANKINGS
    ]
    print(table(("The paper's ranking", *(f"At {mass:.4e}" for mass in _MASSES)), rows))
    print(
        table(("Method", "Mass", "Seconds", "KiB", "Explored", "Size"), _figures(columns)), end=""
    )


def _verdict(samples: Samples, measure: str, pairs: list[tuple[str, str]]) -> str:
    """A method that did not get there loses."""
    wins = []
    for first, second in ((samples[a], samples[b]) for a, b in pairs):
        if first and second and first[measure] and second[measure]:
            wins.append(first[measure] * (_NOISE if measure == "seconds" else 1) < second[measure])
        elif bool(first) != bool(second) and measure == "seconds":
            wins.append(bool(first))
    return "not measured" if not wins else "yes" if all(wins) else "in part" if any(wins) else "no"


def _figures(columns: list[Samples]) -> Iterator[tuple[str, ...]]:
    for mass, samples in zip(_MASSES, columns, strict=True):
        for name, sample in samples.items():
            cells = ("not reached", "", "", "")
            if sample is not None:
                memory = f"{sample['memory'] / 1024:,.0f}" if sample["memory"] else ""
                sizes = f"{sample['explored']:,}", f"{sample['size']:,}"
                cells = (f"{sample['seconds']:.3f}", memory, *sizes)
            yield name, f"{mass:.4e}", *cells


if __name__ == "__main__":
    main()
