"""The table of subcommands."""

from collections.abc import Sequence
from typing import Annotated

import typer

from satura.cli import check, count, mcc, replay
from satura.cli.output import say

app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
for command in (count.count, check.check, replay.replay, mcc.mcc):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say([f"satura {version('satura')}"])
        raise typer.Exit


@app.callback()
def _satura(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Count a Petri net's states exactly, and check CTL formulas on it."""


def execute(arguments: Sequence[str], started: float) -> int:
    """Run one command line, and give its exit status. `started` is on the monotonic clock."""
    try:
        typer.main.get_command(app).main(list(arguments), prog_name="satura", obj=started)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
