"""The engine for what the initial state alone settles, by evaluation in three values."""

from __future__ import annotations

from typing import TYPE_CHECKING

from satura.engines.protocol import INITIAL_STATE, Answer, Assignment, Engine, Goal, Problem
from satura.model.syntax import Formula, Ltl, Never
from satura.model.trace import Trace

if TYPE_CHECKING:
    from satura.engines.translation import Translation
    from satura.logic.buchi.automaton import Automaton
    from satura.logic.dag import Node


class InitialStateEngine(Engine):
    name = INITIAL_STATE

    def accepts(self, goal: Goal, problem: Problem) -> bool:
        return isinstance(goal.query, Formula | Ltl | Never) and not goal.holds_if_reversible

    def run(self, assignment: Assignment) -> None:
        from satura.engines.translation import translation_of
        from satura.logic.buchi.automaton import Automaton
        from satura.logic.dag import Node

        translation, traces = translation_of(assignment), assignment.problem.traces
        for goal in assignment.open_goals:
            answer = None
            if isinstance(question := translation.question(goal), Automaton):
                answer = _first_arcs(question, translation, traces)
            elif isinstance(question, Node):
                answer = _evaluate(question, translation, traces)
            if answer is not None:
                is_whole = question is translation.written(goal)
                assignment.answer(goal, answer._replace(is_whole=is_whole))


def _first_arcs(automaton: Automaton, translation: Translation, traces: bool) -> Answer | None:
    arcs = (arc for arc in automaton.arcs if arc.source == 0)
    targets = {arc.target for arc in arcs if translation.initial.value(arc.label)}
    if automaton.sink in targets:
        return Answer(verdict=False, trace=Trace(()) if traces else None)
    return None if targets else Answer(verdict=True)


def _evaluate(formula: Node, translation: Translation, traces: bool) -> Answer | None:
    from satura.engines.fixpoint.witness import last_moves, shown_claim
    from satura.statespace.steps import trace_of

    graph, value = translation.dag, translation.initial.value
    if (verdict := value(formula)) is None:
        return None
    if not traces or (claim := shown_claim(graph, formula, verdict, value)) is None:
        return Answer(verdict=verdict)
    moves = last_moves(translation.steps, graph.model.initial_state, claim.operands[-1])
    return Answer(verdict=verdict, trace=trace_of(graph.model, moves))
