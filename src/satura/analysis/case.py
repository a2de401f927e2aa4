"""One case of a workflow: where it starts and ends, and words for what becomes of it."""

from collections.abc import Sequence
from dataclasses import replace

from satura.analysis.graph import Workflow
from satura.analysis.groups import Group, listed, place_groups
from satura.logic.names import listing
from satura.model.arcs import arcs_of, final_markings
from satura.model.system import Model, State


def case_of(net: Model, workflow: Workflow) -> "Case | None":
    """From a token in the source to one in the sink, unless the file declares both ends."""

    def marking(tokens: dict[int, int]) -> State:
        return tuple(tokens.get(place, 0) for place in range(len(net.variables)))

    finals = [*map(marking, final_markings(net))]
    if finals and any(net.initial_state):
        return Case(net, net.initial_state, finals)
    if not finals and workflow.sink is not None:
        finals = [marking({workflow.sink: 1})]
    if not finals or workflow.source is None or net.variables[workflow.source].high == 0:
        return None
    return Case(net, marking({workflow.source: 1}), finals)


class Case:
    def __init__(self, net: Model, start: State, finals: Sequence[State]) -> None:
        self.model = net
        self.initial = None  # for its traces
        if start != net.initial_state:
            places = [replace(p, initial=n) for p, n in zip(net.variables, start, strict=True)]
            self.model = replace(net, variables=tuple(places))
            self.initial = tuple((place.id, place.initial) for place in places)
        self.finals = finals
        self.signs = [final for final in finals if any(final)]  # every marking covers an empty one
        self.places = place_groups(net)

    def surplus(self, state: State) -> State | None:
        """What a state that seems to be an end, and is not, holds beyond a final marking."""
        for final in self.signs if state not in self.finals else ():
            if min(rest := tuple(map(int.__sub__, state, final))) >= 0:
                return rest
        return None

    def summary(self) -> str:
        ends = listing([*map(self._tokens, self.finals)], "or", quote=False)
        aside = ", whatever the file's marking," if self.initial else ""
        start = self._tokens(self.model.initial_state)
        return f"a case starts with {start}{aside} and ends with {ends}"

    def stuck(self, state: State) -> str:
        return f"the case is stuck with {self._tokens(state)}"

    def trapped(self, state: State) -> str:
        return f"with {self._tokens(state)}, the case goes on for ever and can never end"

    def left_over(self, state: State) -> str:
        return f"the case has ended, and leaves behind {self._tokens(self.surplus(state) or state)}"

    def waiting(self, transition: Group, state: State) -> str:
        arcs = arcs_of(self.model, transition.members[0])
        if missing := [self.places[arc.place] for arc in arcs if state[arc.place] < arc.takes]:
            return f"here {transition.name} waits in vain for tokens in {listed(missing)}"
        return f"here {transition.name} has its inputs, but a limit or a priority holds it back"

    def _tokens(self, state: State) -> str:
        held = [
            f"{'a token' if tokens == 1 else f'{tokens:,} tokens'} in {place.name}"
            for place, tokens in zip(self.places, state, strict=True)
            if tokens
        ]
        return listing(held, "and", quote=False) if held else "no tokens"
