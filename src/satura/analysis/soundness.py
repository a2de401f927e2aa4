"""Whether a workflow net is sound: it can always end, ends cleanly, and uses every transition."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from typing import Any

from satura.analysis.case import Case, case_of
from satura.analysis.glimpse import Glimpse
from satura.analysis.graph import NetGraph
from satura.analysis.groups import Group, is_coloured, listed, transition_groups
from satura.ctl.allowance import Allowance
from satura.ctl.paths import Paths
from satura.ctl.space import StateSpace
from satura.ctl.steps import Steps, trace_of
from satura.explicit.replay import replay
from satura.model.arcs import arcs_of
from satura.model.budget import Budget
from satura.model.errors import InputError, OutOfWorkError
from satura.model.results import Result
from satura.model.system import Model, State
from satura.model.trace import Pump, Trace, UnboundedError
from satura.portfolio.explore import explore
from satura.portfolio.given import with_order_read
from satura.portfolio.options import Options

WORKFLOW, BOUNDED, SOUND = "workflow-net", "bounded", "sound"
COMPLETES, PROPER, USEFUL = "option-to-complete", "proper-completion", "no-dead-transitions"

# Processor seconds for each trace.
_SHORTEST_SECONDS = 3.0
_ANY_SECONDS = 10.0

Wording = Callable[[State], str]  # says what is wrong with the last state of a trace


class Soundness:
    """Like a Checking: one thread calls `run`, and any other may ask for the results so far."""

    has_no_fair_path = False
    properties = ()  # no formula says what its results mean
    _case: Case
    _budget: Budget
    _space: StateSpace[Any]

    def __init__(self, options: Options, *, traces: bool) -> None:
        self.decided: list[Result] = []  # in the order of their verdicts; it only grows
        self._options = options
        self._traces = traces
        self._shown = [WORKFLOW, COMPLETES, PROPER, USEFUL]
        self._results: dict[str, Result] = {}
        self._growth_is_unsound = False

    def results(self, reason: str | None) -> list[Result]:
        """`reason` says why the work stopped, if it did so early."""
        known = dict(self._results)
        reason = "the net is unbounded" if BOUNDED in known else reason
        results = [known.get(name) or Result(name=name, reason=reason) for name in self._shown]
        verdicts = {r.verdict for r in results if r.name != BOUNDED or self._growth_is_unsound}
        if None in verdicts and False not in verdicts:
            return [*results, Result(name=SOUND, reason=reason)]
        return [*results, Result(name=SOUND, verdict=False not in verdicts)]

    def run(self, model: Model, budget: Budget) -> None:
        if model.kind != "net" or is_coloured(model):
            what = "a coloured net" if model.kind == "net" else "not a net"
            raise InputError(f"soundness is defined for place/transition nets, and this is {what}")
        options = with_order_read(self._options, model)
        graph = NetGraph(model, budget)
        flaws = graph.workflow.flaws
        case = case_of(model, graph.workflow)
        notes = [*flaws, case.summary()] if case else flaws or ["its start has no room for a token"]
        self._record(WORKFLOW, bool(case) and not flaws, "structure", "; ".join(notes))
        if case is None:
            self._shown = [WORKFLOW]
            return
        self._case, self._budget = case, budget
        budget.status = "exploring"
        try:
            self._space = explore(case.model, budget, options)
        except UnboundedError as error:
            # What a pump adds cannot keep a plain net from ending, and is then left behind.
            self._growth_is_unsound = not graph.extensions and case.signs == case.finals
            self._check_unbounded(error.pump)
        else:
            budget.status = "checking soundness"
            self._check(self._space)

    def _check(self, space: StateSpace[Any]) -> None:
        case = self._case
        space.meter.allow(None)
        ends = space.reachable - space.reachable
        for final in case.finals:
            if space.contains(space.reachable, final):
                ends |= space.singleton(final)
        if stuck := space.dead - ends:
            self._record(COMPLETES, False, space.engine)
        improper = reduce(or_, map(self._covering, case.signs), ends) - ends
        self._record(PROPER, not improper, space.engine)
        dead = [t for t in transition_groups(case.model) if not space.enabling(t.members)]
        note = f"can never fire: {listed(dead)}" if dead else None
        self._record(USEFUL, not dead, space.engine, note)
        # A dead end explains more than the point of no return, which may be the very start.
        doomed = stuck or space.reachable - space.until(space.reachable, ends)
        if not stuck:
            self._record(COMPLETES, not doomed, space.engine)

        if not self._traces:
            return
        self._budget.status = "finding traces"
        if doomed:
            self._trace(COMPLETES, doomed, case.stuck if stuck else case.trapped)
        if improper:
            self._trace(PROPER, improper, case.left_over)
        if dead:
            transition, waiting = self._nearest_miss(dead)
            self._trace(USEFUL, waiting, partial(case.waiting, transition))

    def _covering(self, marking: State) -> Any:
        states = self._space.reachable
        for place, tokens in enumerate(marking):
            if tokens:
                states &= self._holding(place, tokens)
        return states

    def _holding(self, place: int, tokens: int) -> Any:
        return self._space.at_most(((place, -1),), -tokens)

    def _nearest_miss(self, dead: list[Group]) -> tuple[Group, Any]:
        """A dead transition, and states that mark as many of its inputs as can be together.

        One that gets no token at all is likely dead only because an earlier one is.
        """
        self._space.meter.allow(None)
        for transition in dead:
            states, is_fed = self._space.reachable, False
            for place, takes, *_ in arcs_of(self._case.model, transition.members[0]):
                if takes and (marked := states & self._holding(place, 1)):
                    states, is_fed = marked & self._holding(place, takes) or marked, True
            if is_fed:
                return transition, states
        return dead[0], self._space.reachable

    def _check_unbounded(self, pump: Pump) -> None:
        case = self._case
        first, last = len(pump.prefix) + 1, len(pump.prefix) + len(pump.cycle)
        steps = f"step {last}" if first == last else f"steps {first} to {last}"
        growing = listed([place for place in case.places if place.id in pump.growing])
        self._shown.insert(1, BOUNDED)
        self._record(BOUNDED, False, "explicit", f"tokens pile up in {growing}")
        self._show(
            BOUNDED, Trace(pump.prefix + pump.cycle), lambda _: f"{steps} can repeat for ever"
        )

        glimpse = Glimpse(case.model, self._budget)
        if all(glimpse.enabled.intersection(t.members) for t in transition_groups(case.model)):
            self._record(USEFUL, True, "explicit")
        if trace := glimpse.trace_to(glimpse.dead.difference(case.finals).__contains__):
            self._record(COMPLETES, False, "explicit")
            self._show(COMPLETES, trace, case.stuck)
        if trace := glimpse.trace_to(lambda state: case.surplus(state) is not None):
            self._record(PROPER, False, "explicit")
            self._show(PROPER, trace, case.left_over)

    def _trace(self, name: str, goal: Any, wording: Wording) -> None:
        space, model = self._space, self._case.model
        allowance = Allowance(space.meter)
        paths = Paths(space, Steps(model, self._budget), allowance)
        try:
            allowance.grant(_SHORTEST_SECONDS)
            path = paths.shortest(model.initial_state, space.reachable, goal)
        except OutOfWorkError:
            try:
                allowance.grant(_ANY_SECONDS)
                path = paths.any_path(model.initial_state, space.until(space.reachable, goal), goal)
            except OutOfWorkError:
                return self._amend(name, "no trace: it was too costly to find")
        self._show(name, trace_of(model, path.moves), wording)

    def _show(self, name: str, trace: Trace, wording: Wording) -> None:
        if self._traces:
            model = self._case.model
            steps = replay(model, trace, self._budget).steps
            last = {change.variable.id: change.after for step in steps for change in step.changes}
            state = tuple(last.get(place.id, place.initial) for place in model.variables)
            self._amend(name, wording(state), replace(trace, initial=self._case.initial))

    def _record(self, name: str, verdict: bool, engine: str, note: str | None = None) -> None:
        self._results[name] = Result(name=name, verdict=verdict, engine=engine, note=note)
        self.decided.append(self._results[name])

    def _amend(self, name: str, note: str, trace: Trace | None = None) -> None:
        result = self._results[name]
        notes = "; ".join(filter(None, [result.note, note]))
        self._results[name] = replace(result, trace=trace, note=notes)
