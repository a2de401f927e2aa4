"""`satura count`"""

from typing import Annotated

import typer

from satura.cli import flags
from satura.cli.output import say, say_json
from satura.cli.session import open_session
from satura.portfolio.options import Options
from satura.report.documents import count_document
from satura.report.text import Names, count_lines, pump_lines


def count(
    context: typer.Context,
    path: flags.ModelPath,
    full: Annotated[
        bool, typer.Option("--full", help="Also the edges, deadlock and the most tokens.")
    ] = False,
    constants: flags.Constants = None,
    json: flags.Json = False,
    timeout: flags.Timeout = None,
    max_memory: flags.MaxMemory = None,
    jobs: flags.Jobs = None,
    engine: flags.Engine = "mdd",
    strategy: flags.Strategy = "saturation",
    order: flags.Order = "auto",
    grouping: flags.Grouping = "auto",
) -> None:
    """Count the reachable states."""
    from satura.api.counting import Counting

    with open_session(context, json, timeout, max_memory) as session:
        values = flags.parse_constants(constants)
        options = Options(
            engine=engine, strategy=strategy, order=order, grouping=grouping, jobs=jobs
        )
        counting = Counting(options, full=full)
        reason = session.run(lambda: counting.run(session.load(path, values), session.budget))
        result = counting.result(reason)
        if json:
            say_json(count_document(result, full=full))
        else:
            say(count_lines(result, full=full))
            if result.pump is not None:
                say(pump_lines(result.pump, Names(session.model)))
        session.exit(undecided=result.reason is not None)
