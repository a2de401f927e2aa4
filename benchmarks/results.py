"""What a comparison found, as CSV, as Markdown and as a cactus plot."""

import csv
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Literal, NamedTuple

from benchmarks.tables import shortened, table
from benchmarks.tools import SATURA

_NONTRIVIAL_SECONDS = 1.0


class Result(NamedTuple):
    net: str
    tool: str
    status: Literal["ok", "timeout", "failed", "unsupported"]
    cpu_seconds: float = 0.0
    wall_seconds: float = 0.0
    peak_mib: float = 0.0
    states: str = ""


def disagreements(results: Sequence[Result]) -> list[str]:
    """The nets of which two tools give different counts."""
    counts = defaultdict(set)
    for result in results:
        if result.status == "ok":
            counts[result.net].add(result.states)
    return [net for net, different in counts.items() if len(different) > 1]


def write_csv(results: Sequence[Result], path: Path) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(Result._fields)
        for result in results:
            # A spreadsheet would run a name that looks like a formula.
            net = f"'{result.net}" if result.net.startswith(tuple("=+-@\t\r")) else result.net
            writer.writerow(result._replace(net=net))


def markdown(results: Sequence[Result], limit: float) -> str:
    by_tool = _by_tool(results)
    ours = by_tool[SATURA.name]
    wrong = disagreements(results)
    parts = [
        f"{len(ours)} nets, one core, {limit:g} s for each run. Times are CPU times.\n",
        table(["Tool", "Nets counted"], [(t, len(_counted(rows))) for t, rows in by_tool.items()]),
    ]
    if wrong:
        parts.append(f"**The counts differ on {len(wrong)} of the nets.**\n")
    ratios = [
        row
        for tool, theirs in by_tool.items()
        if tool != SATURA.name and (row := _ratios(ours, theirs, limit))
    ]
    if ratios:
        header = ["Peer", "Nets", "Satura missed", "Time", "Memory", "Slower on", "Larger on"]
        parts += [
            "Satura's time and peak memory over the peer's, as geometric means on the nets that "
            f"the peer counts in over {_NONTRIVIAL_SECONDS:g} s. A net that Satura missed enters "
            "at the time cap.\n",
            table(header, ratios),
        ]
    rows = []
    for runs in zip(*by_tool.values(), strict=True):
        states = next((shortened(run.states) for run in runs if run.states), "")
        cells = [cell for run in runs for cell in _cells(run)]
        rows.append([runs[0].net, "DIFFER" if runs[0].net in wrong else states, *cells])
    units = [f"{tool} {unit}" for tool in by_tool for unit in ("s", "MiB")]
    return "\n".join([*parts, table(["Net", "States", *units], rows)])


def _cells(result: Result) -> tuple[str, str]:
    if result.status != "ok":
        return result.status, ""
    return f"{result.cpu_seconds:.2f}", f"{result.peak_mib:.0f}"


def _ratios(ours: Sequence[Result], theirs: Sequence[Result], limit: float) -> list[object]:
    pairs = [
        (our, their)
        for our, their in zip(ours, theirs, strict=True)
        if their.status == "ok" and their.cpu_seconds > _NONTRIVIAL_SECONDS
    ]
    if not pairs:
        return []
    times = [(a.cpu_seconds if a.status == "ok" else limit) / b.cpu_seconds for a, b in pairs]
    sizes = [a.peak_mib / b.peak_mib for a, b in pairs]
    missed = sum(our.status != "ok" for our, _ in pairs)
    means = [f"{'≥ ' if missed else ''}{geometric_mean(ratios):.2f}" for ratios in (times, sizes)]
    worse = [sum(ratio > 1 for ratio in ratios) for ratios in (times, sizes)]
    return [theirs[0].tool, len(pairs), missed, *means, *worse]


def plot_cactus(results: Sequence[Result], limit: float, path: Path) -> None:
    """For each tool, how many nets it counts when each may take a given time."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter, MaxNLocator, NullFormatter

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes = figure.subplots()
    by_tool = _by_tool(results)
    for (tool, rows), marker in zip(by_tool.items(), "os^D", strict=False):
        times = sorted(result.cpu_seconds for result in _counted(rows))
        label = f"{tool} ({len(times)})"
        axes.plot(range(1, len(times) + 1), times, marker=marker, markersize=4, label=label)
    axes.axhline(limit, color="grey", linestyle="--", linewidth=1, label="time cap")
    axes.set_xlabel(f"Nets counted, of {len(by_tool[SATURA.name])}")
    axes.set_ylabel("CPU seconds for one net")
    axes.set_xlim(left=0)
    axes.set_yscale("log")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=150)


def _by_tool(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Satura first. Each list is in the order of the nets."""
    by_tool: dict[str, list[Result]] = {SATURA.name: []}
    for result in results:
        by_tool.setdefault(result.tool, []).append(result)
    return by_tool


def _counted(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if result.status == "ok"]
