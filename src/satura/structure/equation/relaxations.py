"""Smaller linear programs that allow all that the state equation does, for large nets."""

from collections import Counter
from collections.abc import Callable, Sequence

from satura.kernel.core.meter import Meter
from satura.model.syntax import Terms, opposite
from satura.model.system import Model
from satura.structure.equation.conditions import Condition, Translator
from satura.structure.equation.linear_program import LinearProgram, UpperBound
from satura.structure.equation.solver import Solution, StateEquation
from satura.structure.facts import Facts
from satura.structure.invariants import Flow, semiflows
from satura.structure.quotient import Quotient


class FlowEquation(StateEquation):
    """The P-flows alone. It has no columns for the firings, and so suggests none."""

    def __init__(self, facts: Facts, flows: Callable[[], Sequence[Flow]], meter: Meter) -> None:
        """The `flows` are not asked for while the bounds of the places are enough."""
        super().__init__(facts, meter)
        self._flows = flows

    def _new_program(self) -> LinearProgram:
        program = LinearProgram([0] * len(self._facts.bounds), self.meter)
        flows = self._flows()
        uses = Counter(place for terms, _ in flows for place, _ in terms)
        definitions, others = [], []
        for terms, total in flows:
            if own := next((t for t in terms if t[1] == 1 and uses[t[0]] == 1), None):
                definitions.append(((own, *(term for term in terms if term != own)), total))
            else:
                others += [(terms, total), (opposite(terms), -total)]
        program.define(definitions)
        for terms, total in others:
            program.limit(terms, UpperBound(total))
        self._limit_places(program)
        return program

    def _refine(self, point: Sequence[float]) -> bool:
        return False

    def _solution(self, point: Sequence[float]) -> Solution:
        return Solution(None)


class QuotientEquation(StateEquation):
    """That of a net's quotient. It takes formulas of the net, and suggests firings of classes."""

    def __init__(self, net: Model, quotient: Quotient, meter: Meter) -> None:
        facts = Facts(quotient.net, semiflows(quotient.net, meter), meter.budget)
        super().__init__(facts, meter)
        self.translator = _QuotientTranslator(net, quotient, facts)
        self._members = quotient.members

    def _solution(self, point: Sequence[float]) -> Solution:
        firings = self._firings(point)
        return Solution({self._members[event]: times for event, times in firings.items()})


class _QuotientTranslator(Translator):
    def __init__(self, net: Model, quotient: Quotient, facts: Facts) -> None:
        super().__init__(facts)
        self._model, self._quotient = net, quotient

    def upper_bound(self, terms: Terms) -> Terms:
        return opposite(self._quotient.lower_bound(opposite(terms)))

    def _may_fire(self, event: int) -> bool:
        return True

    def _at_most(self, terms: Terms, bound: int) -> Condition:
        return super()._at_most(self._quotient.lower_bound(terms), bound)
