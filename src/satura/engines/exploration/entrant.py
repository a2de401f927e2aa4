"""An exploration in a race, and how its progress compares with that of the others."""

from typing import TYPE_CHECKING, Any, NamedTuple, cast

from satura.runtime import tuning
from satura.runtime.budget import Budget
from satura.runtime.jobs import MeteredJob
from satura.statespace.protocol import Exploration, StateSpace

if TYPE_CHECKING:
    from satura.statespace.explicit.space import ExplicitExploration


class Entrant(NamedTuple):
    exploration: Exploration
    weight: float | None = None  # its work as a multiple of the leader's; None goes by its rank
    work_per_state: int = 0  # if it has to visit every state


class EntrantJob(MeteredJob):
    def __init__(self, entrant: Entrant, finished: list[StateSpace[Any]], budget: Budget) -> None:
        exploration = entrant.exploration
        super().__init__(lambda: finished.append(exploration.run()), exploration.meter, budget)
        self.entrant = entrant
        self.progress: list[float] = []  # after each round
        self.had_company = False  # whether others held memory during its latest round

    @property
    def is_ranked(self) -> bool:
        return not self.entrant.work_per_state

    @property
    def may_end_soon(self) -> bool:
        """Whether it is an explicit search whose queue is short."""
        if self.is_ranked:
            return False
        search = cast("ExplicitExploration", self.entrant.exploration)
        return search.states_expanded >= tuning.TUNING.explicit_lead_expanded * search.states_found

    def leads(self, other: "EntrantJob") -> bool:
        """Whether it had found more after as many rounds, or nearly as much and has had more."""
        rounds = len(other.progress)
        found = self.progress[:rounds][-1]
        if len(self.progress) > rounds > 1:
            gain = (self.progress[rounds] - self.progress[rounds - 2]) / 2  # of one round
            found += tuning.TUNING.rank_margin * gain
        return found > other.progress[-1]

    def is_hopeless(self, field: "list[EntrantJob]") -> bool:
        """Whether it is far behind one, or behind many, or repeats one: it only holds memory."""
        tuned, rounds, found = tuning.TUNING, len(self.progress), max(self.progress)
        if any(other.progress[:rounds][-1] > tuned.hopeless_power * (1 + found) for other in field):
            return True
        if rounds < tuned.hopeless_rounds:
            return False
        # Even with half of its work.
        ahead = sum(other.progress[: rounds - 1][-1] > found for other in field)
        return ahead >= tuned.hopeless_rank or any(map(self._repeats, field))

    def _repeats(self, other: "EntrantJob") -> bool:
        """Whether its latest rounds found about what those of one with more rounds did."""
        tuned, rounds = tuning.TUNING, len(self.progress)
        if len(other.progress) <= rounds:
            return False
        gain = (other.progress[rounds] - other.progress[0]) / rounds
        latest = range(rounds - tuned.hopeless_rounds, rounds)
        return all(abs(self.progress[k] - other.progress[k]) < tuned.repeat * gain for k in latest)
