"""`satura replay`"""

from pathlib import Path
from typing import Annotated

import typer

from satura.cli import flags
from satura.cli.output import say, say_json
from satura.cli.session import open_session
from satura.formats.traces import read_trace
from satura.report.text import plural


def replay(
    context: typer.Context,
    path: flags.ModelPath,
    trace_path: Annotated[
        Path, typer.Argument(metavar="TRACE", help="Saved by `check`, or copied from its JSON.")
    ],
    constants: flags.Constants = None,
    json: flags.Json = False,
    timeout: flags.Timeout = None,
    max_memory: flags.MaxMemory = None,
    jobs: flags.Jobs = None,
) -> None:
    """Step through a saved trace, and check that every step can fire."""
    from satura.cli.narration import Narrator
    from satura.explicit.replay import Replay

    with open_session(context, json, timeout, max_memory) as session:
        values = flags.parse_constants(constants)
        finished: list[tuple[Replay, list[str]]] = []

        def work() -> None:
            trace, saved_values = read_trace(trace_path)
            narrator = Narrator(session.load(path, {**saved_values, **values}), session.budget)
            session.budget.status = "replaying"
            replayed = narrator.replay(trace)
            lines = [] if json else narrator.lines(trace, replayed, abridged=False)
            finished.append((replayed, lines))

        reason = session.run(work)
        valid = fired = None
        lines = [f"undecided ({reason})"]
        if finished:
            replayed, lines = finished[0]
            valid, fired, reason = replayed.valid, len(replayed.steps), replayed.reason
            steps = plural(fired, "step")
            lines.append(f"valid: {steps}" if valid else f"not valid after {steps}: {reason}")
        if json:
            say_json({"valid": valid, "fired": fired, "reason": reason})
        else:
            say(lines)
        session.exit(violated=valid is False, undecided=valid is None)
