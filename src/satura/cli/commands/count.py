"""`satura count`"""

from pathlib import Path
from typing import Annotated

import typer

from satura.cli import flags
from satura.cli.output import say, say_json
from satura.cli.saving import Contents, save_files
from satura.cli.session import Session
from satura.cli.status import Status
from satura.engines.options import Options
from satura.formats.results import count_document
from satura.kernel.core.allocator import map_large_blocks
from satura.model.names import Names
from satura.report.text import count_lines, pump_lines
from satura.runtime.errors import LimitError
from satura.tasks.driver import Source


def count(
    session: Session,
    source: Source,
    options: Options,
    full: Annotated[
        bool, typer.Option("--full", help="Also the edges, deadlock and the most tokens.")
    ] = False,
    save_order: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the order used, for --order."),
        flags.WRITTEN,
    ] = None,
) -> None:
    """Count the reachable states."""
    from satura.tasks.count import CountTask

    map_large_blocks()
    task = CountTask(options, full=full, keeps_order=save_order is not None)
    result = session.run(task, source)
    if session.json:
        say_json(count_document(result, full=full))
    else:
        say(count_lines(result, full=full))
        if result.pump is not None:
            say(pump_lines(result.pump, Names(session.model)))
    if save_order is not None:
        from satura.formats.orders import order_text

        contents: Contents = LimitError(result.reason or "the net is unbounded")
        if order := task.order:
            contents = order_text(order.levels, session.model, name=order.name)
        if not save_files({save_order: contents}):
            raise typer.Exit(Status.BAD_INPUT)
    session.exit(undecided=result.reason is not None)
