"""Shows by the state equation that the Büchi automaton of a goal accepts no path of a net.

The automaton loses the arcs that no path can take, and the components in which none can end or go
on for ever.
"""

from collections.abc import Iterator

from satura.engines.equations import Constraints
from satura.engines.protocol import Answer, Assignment, Goal
from satura.logic.buchi.automaton import Arc, Automaton, conditions_to_stay, negated_automaton
from satura.logic.dag import FormulaDag, Kind, Node
from satura.logic.dag_to_syntax import SyntaxTrees
from satura.logic.dead_ends import DeadEnds
from satura.logic.linearising import Lineariser
from satura.model.syntax import Formula, Ltl, Never, Not
from satura.runtime.errors import LimitError, OutOfTimeError
from satura.structure.equation.conditions import Condition
from satura.structure.equation.paths import PathEquation


class PathRefuter:
    def __init__(self, assignment: Assignment) -> None:
        equation = Constraints.EQUATION.equation(assignment)
        assert equation is not None
        self.meter = equation.meter
        self._assignment = assignment
        self._paths = PathEquation(assignment.problem.analysis.facts(assignment.budget), equation)
        self._dag = FormulaDag(assignment.model, assignment.budget)
        self._dead_ends = DeadEnds(self._dag)
        self._lineariser = Lineariser(self._dag)
        self._formulas = SyntaxTrees()
        self._tried: set[Node] = set()

    def solve(self, goal: Goal) -> None:
        query, answer = goal.query, self._assignment.answer
        if isinstance(query, Ltl | Never):
            if self._proves(query):
                answer(goal, Answer(verdict=True))
            return
        assert isinstance(query, Formula)
        node = self._dag.add(query)
        if self._refutes(node):
            answer(goal, Answer(verdict=False))
            return
        for nested in _nested_globally(node, set()):
            if (somewhere := self._dag.eventually(nested)) not in self._tried:
                if self._refutes(somewhere):
                    answer(Goal(self._formulas.of(somewhere)), Answer(verdict=False))
                self._tried.add(somewhere)

    def _refutes(self, node: Node) -> bool:
        return self._proves(Ltl(Not(self._lineariser.on_some_path(node))))

    def _proves(self, query: Ltl | Never) -> bool:
        try:
            automaton = negated_automaton(query, self._dag, self._assignment.budget)
        except OutOfTimeError:
            raise
        except LimitError:
            return False
        return not any(
            self._may_accept(automaton, component.states)
            for component in automaton.components
            if component.is_accepting
        )

    def _may_accept(self, automaton: Automaton, states: frozenset[int]) -> bool:
        """Whether a run may come to the component, and stay there."""
        inner = [arc for arc in automaton.arcs if {arc.source, arc.target} <= states]
        needed = conditions_to_stay(inner, self._dag)
        needed += [
            rule.response
            for rule in automaton.constraints
            if rule.trigger is self._dag.true and not rule.events
        ]
        arcs = _arcs_towards(automaton, states)
        if not self._may_enter(automaton, arcs, states):
            return False
        always, *often = map(self._condition, needed)
        if automaton.sink in states or self._paths.may_go_on(always, often):
            return True
        at_end = self._dag.conjunction(map(self._dead_ends.value, needed))
        return self._paths.may_end(self._condition(at_end), self._any(arcs))

    def _may_enter(self, automaton: Automaton, arcs: list[Arc], states: frozenset[int]) -> bool:
        reached, pending = {0}, [0]
        while pending and reached.isdisjoint(states):
            source = pending.pop()
            along = self._any(_arcs_towards(automaton, frozenset([source])))
            for arc in arcs:
                if arc.source == source and arc.target not in reached:
                    onward = self._any([other for other in arcs if other.source == arc.target])
                    if self._paths.may_pass(self._condition(arc.label), onward, along):
                        reached.add(arc.target)
                        pending.append(arc.target)
        return not reached.isdisjoint(states)

    def _any(self, arcs: list[Arc]) -> Condition:
        return self._condition(self._dag.disjunction(arc.label for arc in arcs))

    def _condition(self, node: Node) -> Condition:
        return self._paths.condition(self._formulas.of(node))


def _arcs_towards(automaton: Automaton, states: frozenset[int]) -> list[Arc]:
    """Those that a run can take before it is in one of the states."""
    earlier = set(states)
    while True:
        arcs = [arc for arc in automaton.arcs if arc.target in earlier]
        if earlier.issuperset(sources := {arc.source for arc in arcs}):
            return arcs
        earlier |= sources


def _nested_globally(node: Node, seen: set[Node]) -> Iterator[Node]:
    for operand in node.operands:
        if operand.has_globally and operand not in seen:
            seen.add(operand)
            yield from _nested_globally(operand, seen)
            if operand.kind is Kind.GLOBALLY:
                yield operand
