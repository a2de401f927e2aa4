"""The command line, from its words to an exit status."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from satura.cli import commands
from satura.cli.groups import with_flag_groups
from satura.cli.output import say

COMMANDS = tuple(module.name for module in pkgutil.iter_modules(commands.__path__))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say([f"satura {version('satura')}"])
        raise typer.Exit


def _satura(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Count the states of Petri nets, Promela and PRISM models exactly, and check properties."""


def make_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None)
    app.callback()(_satura)
    for name in names:
        function = getattr(import_module(f"{commands.__name__}.{name}"), name)
        app.command(name)(with_flag_groups(function))
    return app


def execute(arguments: Sequence[str], started: float) -> int:
    """Run one command line, and give its exit status. `started` is on the monotonic clock."""
    # Loading only the command that is asked for keeps the start short.
    app = make_app([name for name in arguments[:1] if name in COMMANDS] or COMMANDS)
    try:
        typer.main.get_command(app).main(list(arguments), prog_name="satura", obj=started)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
