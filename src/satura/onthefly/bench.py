"""What the searches on one model share: a stepper, and conditions compiled for it."""

from typing import NamedTuple, Protocol

from satura.ctl.expressions import expression_of
from satura.ctl.graph import Graph, Kind, Node
from satura.ctl.steps import Steps
from satura.explicit.stepping import make_stepper
from satura.kernel.circuit import Circuit
from satura.kernel.meter import Meter
from satura.model.trace import Trace


class Finding(NamedTuple):
    verdict: bool
    trace: Trace | None = None
    note: str | None = None


class LocalSearch(Protocol):
    def advance(self, work: int) -> Finding | None:
        """Do about this much more work. After a LimitError, the search is of no more use."""


class Bench:
    """For one search at a time."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.meter = Meter(graph.budget)
        self.steps = Steps(graph.model, graph.budget)
        self.circuit = Circuit(make_stepper(graph.model, self.meter))
        self._gates: dict[Node, int] = {}

    def gate(self, node: Node) -> int:
        """The circuit's gate for a formula with no temporal operator."""
        if node not in self._gates:
            self.graph.budget.check()
            self._gates[node] = self._compile(node)
        return self._gates[node]

    def _compile(self, node: Node) -> int:
        add = self.circuit.add
        match node.kind:
            case Kind.TRUE | Kind.AND:
                return add("and", list(map(self.gate, node.operands)))
            case Kind.NOT:
                return add("not", [self.gate(node.operands[0])])
            case Kind.FIREABLE:
                return add("fireable", node.events)
            case Kind.RAISES:
                return add("raises", node.signals)
            case Kind.DEADLOCK:
                return add("deadlock", ())
            case Kind.INITIAL:
                return add("initial", ())
        return add("expression", [expression_of(node, self.graph.model)])
