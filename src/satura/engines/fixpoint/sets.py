"""The satisfaction set of each CTL subformula, computed bottom-up and cached."""

from collections.abc import Callable
from contextlib import suppress
from typing import Generic, assert_never

from satura.engines.fixpoint.emerson_lei import FairCycles, fair_cycles
from satura.logic.dag import FormulaDag, Kind, Node
from satura.model.syntax import opposite
from satura.runtime.caching import cached_property
from satura.statespace.protocol import S, StateSpace

# A property may speak of every place or transition, and their sets together would fill memory.
_ATOMS_KEPT = 256
_NODE_WORK = 1000  # what a visit to a node costs in Python, in the Meter's units

Report = Callable[[Node, bool], None]  # of a verdict that was found on the way


class SatSets(Generic[S]):
    """Any method may raise a LimitError. What was finished before it is kept."""

    def __init__(
        self, space: StateSpace[S], dag: FormulaDag, report: Report = lambda *_: None
    ) -> None:
        self.space = space
        self.report = report
        self.is_reversible = False  # once every state is known to lead back to the initial one
        self._dag = dag
        self._cycles: dict[Node, FairCycles[S]] = {}
        self._atoms: dict[Node, S] = {}  # the most recently used come last
        self._compounds: dict[Node, S] = {}
        self._unfinished: dict[Node, tuple[int, S]] = {}  # operands done, and their intersection

    def of(self, node: Node) -> S:
        memo = self._compounds if node.operands else self._atoms
        states = memo.pop(node, None)
        if states is None:
            self.space.meter.spend(_NODE_WORK)
            states = self._compute(node)
            if self._is_constant(states):
                dag = self._dag
                self.report(dag.eventually(dag.negation(node) if states else node), False)
        memo[node] = states
        if len(self._atoms) > _ATOMS_KEPT:
            del self._atoms[next(iter(self._atoms))]
        return states

    def somewhere(self, node: Node) -> bool:
        """Whether the formula holds in any reachable state."""
        space = self.space
        if node.kind is Kind.AT_MOST:
            return -space.maximum(opposite(node.terms)) <= node.bound
        if node.kind is not Kind.NOT:
            return bool(self.of(node))
        (operand,) = node.operands
        if operand.kind is Kind.AT_MOST:
            return (
                not self._never_exceeded(operand) and space.maximum(operand.terms) > operand.bound
            )
        return self.of(operand) != space.reachable

    def cycles(self, node: Node) -> FairCycles[S]:
        """The fair cycles that an EG may end in."""
        if node not in self._cycles:
            self._cycles[node] = fair_cycles(self._dag, self.space, self.of, node.operands[0])
        return self._cycles[node]

    def release_memory(self) -> None:
        self._cycles.clear()
        self._atoms.clear()
        self._compounds.clear()
        self._unfinished.clear()
        self.space.meter.allow(None)
        with suppress(MemoryError):  # the next question will meet the limit, and report it
            self.space.release_memory()

    @cached_property
    def _largest_value(self) -> int:
        return self.space.largest_value()

    def _never_exceeded(self, atom: Node) -> bool:
        """Settles `place <= k` for every place at once, where no place exceeds k."""
        return [weight for _, weight in atom.terms] == [1] and self._largest_value <= atom.bound

    def _compute(self, node: Node) -> S:
        space = self.space
        match node.kind:
            case Kind.TRUE:
                return space.reachable
            case Kind.AT_MOST:
                return space.at_most(node.terms, node.bound)
            case Kind.FIREABLE:
                return space.enabling(node.events)
            case Kind.HOLDS:
                return space.satisfying(node.expression)
            case Kind.RAISES:
                return space.raising(node.signals)
            case Kind.DEADLOCK:
                return space.dead
            case Kind.INITIAL:
                return space.singleton(space.model.initial_state)
            case Kind.NOT:
                return space.reachable - self.of(node.operands[0])
            case Kind.AND:
                return self._conjunction(node)
            case Kind.NEXT:
                target = self.of(node.operands[0])
                return space.predecessors(target, space.reachable) if target else target
            case Kind.UNTIL:
                return self._until(*node.operands)
            case Kind.GLOBALLY if self._dag.fairness:
                hold, core = self.of(node.operands[0]), self.cycles(node).core()
                return space.until(hold, core.parts[0]) if core else hold - hold
            case Kind.GLOBALLY:
                hold = self.of(node.operands[0])
                return hold if self._is_constant(hold) else space.globally(hold)
        assert_never(node.kind)

    def _is_constant(self, states: S) -> bool:
        return not states or states == self.space.reachable

    def _conjunction(self, node: Node) -> S:
        done, states = self._unfinished.get(node, (0, self.space.reachable))
        while states and done < len(node.operands):
            operand = node.operands[done]
            if operand.kind is Kind.NOT:
                states = states - self.of(operand.operands[0])
            else:
                states = states & self.of(operand) if done else self.of(operand)
            done += 1
            self._unfinished[node] = done, states
        del self._unfinished[node]
        return states

    def _until(self, hold_node: Node, goal_node: Node) -> S:
        goal = self.of(goal_node)
        if self._is_constant(goal):
            return goal
        hold = self.of(hold_node)
        if hold == self.space.reachable and self.is_reversible:
            return hold
        if hold != self.space.reachable:
            either = hold | goal
            if either == goal:
                return goal
            if either == self.space.reachable:
                hold = either
        return self.space.until(hold, goal)
