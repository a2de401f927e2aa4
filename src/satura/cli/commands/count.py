"""`satura count`"""

from typing import Annotated

import typer

from satura.cli.output import say, say_json
from satura.cli.session import Session, Source
from satura.portfolio.options import Options
from satura.report.documents import count_document
from satura.report.text import Names, count_lines, pump_lines


def count(
    session: Session,
    source: Source,
    options: Options,
    full: Annotated[
        bool, typer.Option("--full", help="Also the edges, deadlock and the most tokens.")
    ] = False,
) -> None:
    """Count the reachable states."""
    from satura.api.counting import Counting

    counting = Counting(options, full=full)
    reason = session.run(lambda: counting.run(session.load(source), session.budget))
    result = counting.result(reason)
    if session.json:
        say_json(count_document(result, full=full))
    else:
        say(count_lines(result, full=full))
        if result.pump is not None:
            say(pump_lines(result.pump, Names(session.model)))
    session.exit(undecided=result.reason is not None)
