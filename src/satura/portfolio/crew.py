"""The jobs beside the main exploration: which are started for a goal, and when they are ended."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import count, islice

from satura.logic.syntax import Query
from satura.model.budget import Budget
from satura.model.results import Result
from satura.model.system import Model
from satura.portfolio.attempts import EQUATION, SEARCH, WALK, Attempt, Method, Setting, Work
from satura.portfolio.board import Goal, Key
from satura.portfolio.options import Options
from satura.portfolio.scheduler import Job, Team
from satura.portfolio.sieves import Sieves
from satura.structure.facts import Facts
from satura.structure.guards import is_ordinary

_MOST_GOALS, _MOST_PROBES = 48, 8  # that have jobs of their own at one time
_SIEVE_SECONDS = 0.3  # of walks, before a target gets a job of its own
_FACTS_POLL_SECONDS = 0.02

Start = Callable[[Callable[[Job], None], Team], Job]


class Crew:
    """Its methods are for the coordinator's thread."""

    def __init__(
        self,
        model: Model,
        options: Options,
        start: Start,
        report: Callable[[Key, Result], None],
        *,
        traces: bool,
        without: frozenset[str],
    ) -> None:
        facts = _SharedFacts(model) if is_ordinary(model) else None
        self._setting = Setting(model, options, traces, without, facts)
        self._start, self._report = start, report
        self._walks = Team(2)
        self._teams = {"search": Team(4), "equation": Team(2), "diagram": Team(1.5)}
        self._probing = Team(1)
        self._sieves = Sieves(self._setting, report)
        self._walker = self._solver = None
        if without.isdisjoint((WALK, SEARCH)):
            self._walker = start(self._sieves.walk, self._walks)
        self._may_solve = facts is not None and EQUATION not in without
        self._goals: Mapping[Key, Goal] = {}
        self._jobs: dict[Key, tuple[Query, list[Job]]] = {}
        self._seeds = count()

    def assign(self, goals: Mapping[Key, Goal]) -> None:
        """These are the open goals now."""
        self._goals = goals
        self._sieves.goals = {key: goal for key, goal in goals.items() if goal.target is not None}
        for key, (query, jobs) in list(self._jobs.items()):
            if key not in goals or goals[key].query is not query:
                del self._jobs[key]
                for job in jobs:
                    job.cancel()
        for sieve in filter(None, (self._walker, self._solver)):
            sieve.wakes_at = 0

    def review(self) -> None:
        """Start the jobs whose time has come."""
        walked = (
            _SIEVE_SECONDS if self._walker is None or self._walker.is_over else self._walker.spent
        )
        # Walks find most of what they ever find at once.
        self._walks.weight = 2 / (1 + walked)
        if self._may_solve and self._sieves.goals and walked >= _SIEVE_SECONDS / 3:
            self._may_solve = False
            self._solver = self._start(self._sieves.solve, self._teams["equation"])
        is_solving = self._solver is not None and not self._solver.is_over

        def is_due(goal: Goal) -> bool:
            if goal.target is None:
                return True
            return walked >= _SIEVE_SECONDS and (not is_solving or goal.key in self._sieves.tried)

        for is_probe, most in ((False, _MOST_GOALS), (True, _MOST_PROBES)):
            due = (g for g in self._goals.values() if g.is_probe == is_probe and is_due(g))
            for goal in islice(due, most):
                if goal.key not in self._jobs:
                    self._attempt(goal)

    def _attempt(self, goal: Goal) -> None:
        jobs: list[Job] = []

        def run(work: Work, job: Job) -> None:
            if (result := work(job)) is not None:
                self._report(goal.key, result)

        def start(method: Method, work: Work) -> None:
            team = self._probing if goal.is_probe else self._teams[method]
            jobs.append(job := self._start(partial(run, work), team))
            if jobs[0].cancelled:  # meanwhile, since this may be the first job's thread
                job.cancel()

        self._jobs[goal.key] = goal.query, jobs
        start("search", Attempt(goal, self._setting, start, next(self._seeds)).run)


class _SharedFacts:
    """One job works them out while the others sleep. If it ends early, another takes over."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._facts: Facts | None = None
        self._tickets = [True]

    def __call__(self, job: Budget) -> Facts:
        assert isinstance(job, Job)
        while self._facts is None:
            try:
                ticket = self._tickets.pop()
            except IndexError:
                job.sleep(_FACTS_POLL_SECONDS)
                continue
            try:
                self._facts = Facts(self._model, job)
            finally:
                self._tickets.append(ticket)
        return self._facts
