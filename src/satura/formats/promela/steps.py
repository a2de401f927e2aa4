"""The events of the Model: one for each way in which a process can leave a state.

An atomic sequence is one event, whose effect runs on to where the sequence ends or blocks.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from satura.formats.promela.actions import Action, Remarks
from satura.formats.promela.channels import Channel
from satura.formats.promela.code import END, Code
from satura.formats.promela.declarations import Scope
from satura.formats.promela.flow import Node, Transition
from satura.formats.promela.messages import Receive, Send, handshakes
from satura.formats.promela.parsing import refuse
from satura.formats.promela.program import MAX_PROCESSES
from satura.formats.promela.storage import Process, Storage
from satura.formats.promela.views import View
from satura.model.budget import Budget
from satura.model.caching import cached_property
from satura.model.errors import InputError
from satura.model.expressions import Assign, Effect, Expression, Jump, Statement, compare
from satura.model.inspection import conjuncts
from satura.model.rewriting import fold
from satura.model.system import Event, Signal

_KINDS: dict[str, type[Action]] = {"send": Send, "receive": Receive, "copy": Receive}
TIMEOUT_PRIORITY = -1


class _Move(NamedTuple):
    process: Process
    state: Node
    index: int  # among the state's transitions
    transition: Transition


class _Way(NamedTuple):
    """A way on from a state. In a rendezvous there are two moves, and the receiver's is last."""

    condition: Expression
    effect: Sequence[Statement]
    moves: tuple[_Move, ...]


class _Point(NamedTuple):
    """Inside an atomic sequence."""

    process: Process
    state: Node
    timeout: bool  # it stays true to the end of a d_step


class Steps:
    def __init__(self, storage: Storage, budget: Budget) -> None:
        self.remarks = Remarks()
        self._storage = storage
        self._program = program = storage.program
        self._budget = budget
        self._timeouts = (False, True) if "timeout" in program.vocabulary else (False,)
        # Whether a statement may look at where its own process is.
        self._is_watched = program.has_priorities or bool(
            {"@", "enabled", "np_"} & program.vocabulary
        )
        self._actions: dict[tuple[Process, Node, bool], Action] = {}
        self._known_ways: dict[_Point, list[_Way]] = {}
        self._readiness: dict[tuple[Process, bool], Expression | None] = {}
        self._rests: dict[tuple[Process, Node], None] = {}  # the states that may be stored
        self._ids: set[str] = set()
        self._unexplored: list[tuple[Process, Node]] = []

    def view(self, process: Process | None, scope: Scope, timeout: bool | None = None) -> View:
        readiness = partial(self._ready, timeout=bool(timeout))
        return View(self._storage, process, scope, readiness, timeout)

    def events(self) -> list[Event]:
        for process in self._storage.processes.values():
            self._rest(process, process.proctype.flow.start)
        found: dict[tuple[int, int], list[Event]] = {}
        while self._unexplored:
            process, state = self._unexplored.pop()
            if state.d_step is None:
                found[process.pid, process.number(state)] = list(self._events_at(process, state))
        return [event for place in sorted(found) for event in found[place]]

    def _events_at(self, process: Process, state: Node) -> Iterator[Event]:
        """`timeout` is true only if nothing can move without it, which is what a priority says."""
        guards: set[Hashable] = set()
        for timeout in self._timeouts:
            for way in self._ways(_Point(process, state, timeout)):
                if timeout and (way.moves, way.condition) in guards:
                    continue
                guards.add((way.moves, way.condition))
                first, *others = way.moves
                names = (
                    f"{m.process.name}.{m.process.proctype.flow.states[m.state]}.{m.index}"
                    for m in way.moves
                )
                label = " / ".join(move.transition.node.text or "}" for move in way.moves)
                effect, late_partners = self._effect(way, timeout)
                yield Event(
                    self._unique("+".join(names) + ".timeout" * timeout),
                    label + "; ..." * way.moves[-1].transition.keeps_control,
                    tuple(conjuncts([process.at(state), way.condition])),
                    effect,
                    process.component,
                    first.transition.node.position,
                    tuple(move.process.component for move in others),
                    TIMEOUT_PRIORITY * timeout,
                    late_partners=late_partners,
                )

    def _unique(self, name: str) -> str:
        while name in self._ids:
            name += "'"
        self._ids.add(name)
        return name

    def _effect(self, first: _Way, timeout: bool) -> tuple[Effect, tuple[tuple[int, int], ...]]:
        """With the event's `late_partners`."""
        code = Code()
        movers = {move.process.component for move in first.moves}
        late: list[tuple[int, int]] = []
        pending: list[tuple[Hashable, _Way, bool]] = [(None, first, timeout)]
        while pending:
            self._budget.check()
            label, way, timeout = pending.pop()
            code.place(label)
            if (receiver := way.moves[-1].process.component) not in movers:
                late.append((len(code), receiver))
            code.add(way.effect)
            for process, _, _, transition in way.moves[:-1]:
                code.add([self._rest(process, transition.target)])
            process, _, _, (node, target, keeps_control, _) = way.moves[-1]
            if (last := self._storage.predefined.get("_last")) is not None:
                code.add([Assign(last, process.pid)])
            point = _Point(process, target, timeout and target.d_step is not None)
            if not keeps_control:
                is_removed = node.kind == "end"
                code.add(
                    [Assign(process.counter, 0) if is_removed else self._rest(process, target)]
                )
                code.jump(END)
            elif code.is_placed(point):
                code.jump(point)
            else:
                code.place(point)
                pending += (
                    (*branch, point.timeout) for branch in reversed(self._branch(code, point))
                )
        return code.finish(), tuple(late)

    def _branch(self, code: Code, point: _Point) -> list[tuple[Hashable, _Way]]:
        """Gives the ways on with their labels. The code for the first has to come next."""
        process, state, _ = point
        if self._is_watched:
            code.add([Assign(process.counter, process.number(state))])
        branches: list[tuple[Hashable, _Way]] = [
            ((point, at), way) for at, way in enumerate(self._ways(point))
        ]
        options = [(label, way.condition) for label, way in branches]
        conditions = [condition for _, condition in options]
        if conditions == [1]:
            return branches
        if len(options) == 2 and fold("not", conditions[0]) == conditions[1]:
            code.jump(*options[1])
            return branches
        if state.d_step is not None or len(options) < 2:
            for option in options:
                code.jump(*option)
        else:
            code.choose(options)
        if 1 not in conditions:
            if state.d_step is not None:
                signal = Signal("assertion", "the d_step blocks", state.position)
                code.add([self.remarks.raising(signal)])
            code.add([self._rest(process, state)])
            code.jump(END)
        return branches

    def _rest(self, process: Process, state: Node) -> Assign:
        if (process, state) not in self._rests:
            self._rests[process, state] = None
            self._unexplored.append((process, state))
        return Assign(process.counter, process.number(state))

    def _ways(self, point: _Point) -> list[_Way]:
        if point not in self._known_ways:
            self._known_ways[point] = [way for way in self._find_ways(point) if way.condition != 0]
        return self._known_ways[point]

    def _find_ways(self, point: _Point) -> Iterator[_Way]:
        process, state, timeout = point
        is_inside = state.d_step is not None  # where the first way that is open is taken
        allowed = 1 if is_inside else self._allowed(process, timeout)
        tests: list[list[Expression]] = []  # by transition
        for index, transition in enumerate(process.proctype.flow.transitions(state)):
            self._budget.check()
            ways = list(self._attempts(_Move(process, state, index, transition), timeout))
            tests.append([way.condition for way in ways])
            rivals = (test for at in transition.yields_to if not is_inside for test in tests[at])
            is_free = fold("and", allowed, *(fold("not", test) for test in rivals))
            yield from (way._replace(condition=fold("and", way.condition, is_free)) for way in ways)

    def _attempts(self, move: _Move, timeout: bool) -> Iterator[_Way]:
        action = self._action(move.process, move.transition.node, timeout)
        if move.transition.node in move.process.proctype.runs:
            yield from self._runs(action, move)
            return
        yield _Way(action.guard, action.effect, (move,))
        if not isinstance(action, Send):
            return
        if action.meetings and self._program.has_priorities:
            raise InputError("priorities cannot be combined with rendezvous", action.node.position)
        listeners = {
            at: None for channel in action.meetings for at in self._listeners.get(channel, ())
        }
        for receiver in listeners:
            process, state, _, transition = receiver
            if process.pid == move.process.pid:
                continue
            transitions = process.proctype.flow.transitions(state)
            rivals = (
                self._accepts(process, transitions[at], action) for at in transition.yields_to
            )
            is_free = fold("and", *(fold("not", rival) for rival in rivals))
            receive = self._action(process, transition.node, False)
            assert isinstance(receive, Receive)
            for condition, effect in handshakes(action, receive):
                allowed = self._provided(process, False)
                yield _Way(
                    fold("and", process.at(state), condition, is_free, allowed),
                    effect,
                    (move, receiver),
                )

    def _runs(self, action: Action, move: _Move) -> Iterator[_Way]:
        census, node = self._storage.census, move.transition.node
        can_start = bool(census.children[move.process.pid, node])
        is_crowded: Expression = 0
        if census.room is not None:
            is_crowded = compare(self._storage.counters[-1], "!=", 0) if can_start else 1
            signal = Signal(
                "bounds", f"this would make more than {census.room} processes", node.position
            )
            # Short of SPIN's limit, the step never ends, so that no engine gives an answer.
            effect = [self.remarks.raising(signal), *[Jump(1)] * (census.room < MAX_PROCESSES)]
            staying = move._replace(transition=Transition(node, move.state, False))
            yield _Way(is_crowded, effect, (staying,))
        if can_start:
            yield _Way(fold("not", is_crowded), action.effect, (move,))

    @cached_property
    def _listeners(self) -> dict[Channel, list[_Move]]:
        found: dict[Channel, list[_Move]] = {}
        for process in self._storage.processes.values():
            flow = process.proctype.flow
            for state in (state for state in flow.states if state.d_step is None):
                for index, transition in enumerate(flow.transitions(state)):
                    if _kind(transition.node) is Receive:
                        receive = self._action(process, transition.node, False)
                        assert isinstance(receive, Receive)
                        for channel in receive.meetings:
                            found.setdefault(channel, []).append(
                                _Move(process, state, index, transition)
                            )
        return found

    def _accepts(self, process: Process, transition: Transition, offer: Send) -> Expression:
        receive = self._action(process, transition.node, False)
        if not isinstance(receive, Receive):
            return 0
        return fold("or", *(condition for condition, _ in handshakes(offer, receive)))

    def _action(self, process: Process, node: Node, timeout: bool) -> Action:
        if (process, node, timeout) not in self._actions:
            self._budget.check()
            view = self.view(process, node.scope, timeout)
            self._actions[process, node, timeout] = _kind(node)(node, view, self.remarks)
        return self._actions[process, node, timeout]

    def _allowed(self, process: Process, timeout: bool) -> Expression:
        """By its `provided` clause, and by the priorities of the others."""
        conditions = [self._provided(process, timeout)]
        for other in self._storage.processes.values() if self._program.has_priorities else ():
            outranks = fold(">", other.priority, process.priority)
            if other.pid != process.pid and outranks != 0:
                ready = self._ready(other, timeout), self._provided(other, timeout)
                conditions.append(fold("not", fold("and", outranks, *ready)))
        return fold("and", *conditions)

    def _provided(self, process: Process, timeout: bool) -> Expression:
        proctype = process.proctype
        if proctype.provided is None:
            return 1
        return self.view(process, proctype.scope, timeout).value(proctype.provided)

    def _ready(self, process: Process, timeout: bool) -> Expression:
        """SPIN's `enabled`, for which a rendezvous send needs no partner."""
        if (process, timeout) not in self._readiness:
            self._readiness[process, timeout] = None
            flow, cases = process.proctype.flow, []
            for state in (state for state in flow.states if state.d_step is None):
                actions = [self._action(process, t.node, timeout) for t in flow.transitions(state)]
                tests = [action.guard for action in actions]
                tests += (w for a in actions if isinstance(a, Send) for w in a.meetings.values())
                cases.append(fold("and", process.at(state), fold("or", *tests)))
            self._readiness[process, timeout] = fold("or", *cases)
        if (ready := self._readiness[process, timeout]) is None:
            name = process.proctype.name
            raise refuse(f"whether {name} is enabled depends on whether it is enabled", name)
        return ready


def _kind(node: Node) -> type[Action]:
    return Action if node.statement is None else _KINDS.get(node.statement.data, Action)
