"""Shares out the time for traces, so that a costly one keeps nobody from a cheap one."""

import math
import time
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple

from satura.ctl.allowance import Allowance
from satura.ctl.graph import Graph, Node
from satura.ctl.sets import Sets
from satura.ctl.space import S
from satura.ctl.steps import Steps
from satura.ctl.verdicts import Verdicts
from satura.ctl.witness import Witnesses
from satura.model.errors import LimitError, OutOfTimeError, OutOfWorkError
from satura.model.results import reason_for
from satura.model.trace import Trace

# Processor seconds.
_EASY_SECONDS = 0.4  # for each shortest trace, at first
_ANY_SECONDS = 6.0  # shared among the rest, to find any trace
_SHORTEST_SECONDS = 2.0  # shared among the same, to find the shortest after all
_SHARE_OF_TIMEOUT = 0.1  # whoever sets a distant time limit is willing to wait


class Finding(NamedTuple):
    node: Node
    trace: Trace | None
    note: str | None = None


class Tracer(Generic[S]):
    def __init__(self, graph: Graph, sets: Sets[S], verdicts: Verdicts[S], steps: Steps) -> None:
        self._sets = sets
        self._budget = sets.space.meter.budget
        self._allowance = Allowance(sets.space.meter)
        self._witnesses = Witnesses(graph, sets, verdicts, steps, self._allowance)

    def findings(self, nodes: Iterable[Node]) -> Iterator[Finding]:
        """For formulas that hold. A later finding for a formula improves on the earlier one."""
        self._budget.status = "finding traces"
        hard = []
        for node in dict.fromkeys(nodes):
            finding = self._attempt(node, _EASY_SECONDS, shortest=True)
            if finding.trace is None:
                hard.append(node)
            else:
                yield finding
        for node in hard:
            yield self._attempt(node, self._share(_ANY_SECONDS, len(hard)), shortest=False)
        self._budget.status = "finding shorter traces"
        for node in hard:
            finding = self._attempt(node, self._share(_SHORTEST_SECONDS, len(hard)), shortest=True)
            if finding.trace is not None:
                yield finding

    def _share(self, seconds: float, traces: int) -> float:
        left = self._budget.deadline - time.monotonic()
        if left < math.inf:
            seconds = max(seconds, left * _SHARE_OF_TIMEOUT)
        return max(seconds / traces, _EASY_SECONDS)

    def _attempt(self, node: Node, seconds: float, *, shortest: bool) -> Finding:
        self._allowance.grant(seconds)
        try:
            trace = self._witnesses.find(node, shortest=shortest)
        except OutOfTimeError:
            raise
        except OutOfWorkError:
            return Finding(node, None, "no trace: it was too costly to find")
        except (LimitError, MemoryError) as error:
            reason = reason_for(error)
        else:
            return Finding(node, trace, None if shortest else "a shorter trace may exist")
        self._sets.release_memory()  # only now, since the exception's frames held sets
        return Finding(node, None, f"no trace: {reason}")
