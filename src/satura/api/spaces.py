"""State spaces that stay, and their sets of states."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any, NoReturn, TypeGuard, TypeVar

from satura.api.functions import FilePath, _Driver, _require_model, _run, _texts
from satura.api.showing import Results
from satura.engines.options import GivenOrder, Options
from satura.model.results import number_text
from satura.model.system import Event, Model
from satura.model.trace import Pump, Trace, UnboundedError
from satura.runtime.budget import Budget
from satura.runtime.errors import InputError, LimitError, reason_for
from satura.runtime.supervisor import make_budget

if TYPE_CHECKING:
    from satura.tasks.space import KeptSpace

T = TypeVar("T")
Events = str | Event | Iterable[str | Event] | None

_SHOWN_STATES = 10
_MOST_CELLS = 50_000_000  # of a DataFrame that is given no limit


class Undecided(Exception):
    """A limit ended the work. `pump` is the proof, if the reason is that the net is unbounded."""

    def __init__(self, reason: str, pump: Pump | None = None) -> None:
        super().__init__(reason)
        self.reason, self.pump = reason, pump


def explore(
    model: Model,
    *,
    timeout: float | None = None,
    max_memory: int | None = None,
    jobs: int | None = None,
    engine: str = "auto",
    strategy: str = "saturation",
    order: GivenOrder = "auto",
    grouping: str = "auto",
    until: str = "constrained",
    reduce: bool = True,
    cross_check: bool = False,
) -> StateSpace:
    """Build the reachable states, and keep them for questions. Raises Undecided at a limit.

    `timeout` is for this call alone, and `max_memory` also for the later ones.
    """
    from satura.tasks.space import KeptSpace

    _require_model(model)
    options = Options(
        engine=engine,
        strategy=strategy,
        order=order,
        grouping=grouping,
        until=until,
        jobs=jobs,
        reduce=reduce,
        cross_check=cross_check,
    )
    budget = make_budget(timeout, max_memory)
    return StateSpace(_supervised(lambda: KeptSpace(model, options, budget), budget), max_memory)


class StateSpace:
    """The reachable states of a model, from `explore`. Threads that share it take turns.

    Every method may raise Undecided or KeyboardInterrupt, and leaves the space usable.
    """

    def __init__(self, kept: KeptSpace, max_memory: int | None) -> None:
        self._kept = kept
        self.model, self.engine = kept.model, kept.engine
        self.max_memory = max_memory

    @property
    def states(self) -> StateSet:
        return StateSet(self, self._kept.states)

    @property
    def initial(self) -> StateSet:
        return StateSet(self, self._kept.initial)

    def where(
        self, formula: str, *, fairness: str | Iterable[str] = (), timeout: float | None = None
    ) -> StateSet:
        """The reachable states that satisfy a condition, a CTL formula, or a declared property."""
        from satura.tasks.space import Selection

        _require_text(formula, "a formula")
        kept, budget = self._kept, make_budget(timeout, self.max_memory)

        def work() -> Any:
            selection = Selection(formula, _texts(fairness), self.model, budget)
            return kept.use(budget, lambda: kept.where(selection))

        return StateSet(self, _supervised(work, budget))

    def of(self, states: Iterable[Mapping[str, int]]) -> StateSet:
        """The set of these states. One that is not reachable is refused."""
        given = [states] if isinstance(states, Mapping) else states
        vectors = [*map(self._kept.lookup.state, given)]
        return StateSet(self, self._at_once(lambda: self._kept.of(vectors)))

    def path_to(self, states: StateSet | str, *, timeout: float | None = None) -> Trace | None:
        """A shortest trace from an initial state into the set, or None if that is empty."""
        goal = self._own(self.where(states, timeout=timeout) if isinstance(states, str) else states)
        return self._ask(lambda: self._kept.path_to(goal), timeout)

    def check(
        self,
        formulas: str | Iterable[str] = (),
        *,
        properties: FilePath | None = None,
        constants: Mapping[str, float] | None = None,
        fairness: str | Iterable[str] = (),
        traces: bool = True,
        why: bool = False,
        timeout: float | None = None,
    ) -> Results:
        """As `satura.check`, on these states. A limit leaves results undecided."""
        from satura.tasks.questions import Questions

        files = () if properties is None else (properties,)
        asked = Questions(_texts(formulas), files, fairness=_texts(fairness), constants=constants)
        task = self._kept.check_task(asked, traces=traces, why=why)
        results = _run(task, self.model, timeout, self.max_memory)
        return Results(results, self.model, task.properties)

    def __repr__(self) -> str:
        size = number_text(self.states.count())
        return f"<StateSpace of {self.model.name!r}: {size} states, engine {self.engine}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a state space stays in its process; pickle the Model, or a list of states")

    def _own(self, states: object) -> Any:
        if not isinstance(states, StateSet):
            kind = type(states).__name__
            raise TypeError(f"expected a StateSet, from space.where() or space.of(), not {kind}")
        if states.space is not self:
            raise InputError(
                f"these sets belong to different state spaces, of {self.model.name!r} and of "
                f"{states.space.model.name!r}; space.of(states) copies a set, state by state"
            )
        return states._states

    def _ask(self, work: Callable[[], T], timeout: float | None = None) -> T:
        budget = make_budget(timeout, self.max_memory)
        return _supervised(lambda: self._kept.use(budget, work), budget)

    def _at_once(self, work: Callable[[], T]) -> T:
        """For work in the kernel alone, which Ctrl-C cannot tear. A thread would cost far more."""
        if not self._kept.is_shallow:
            return self._ask(work)
        try:
            return self._kept.use(make_budget(None, self.max_memory), work)
        except (LimitError, MemoryError) as error:
            raise Undecided(reason_for(error)) from None


class StateSet:
    """An immutable set of reachable states. A state maps each variable's id to its value."""

    __slots__ = ("__weakref__", "_states", "space")

    def __init__(self, space: StateSpace, states: Any) -> None:
        self.space, self._states = space, states

    def count(self) -> int:
        return self.space._at_once(lambda: self.space._kept.count(self._states))

    def max(self, total: str) -> int:
        """The greatest value of a sum, such as `p + 2*q`."""
        return self._extreme(total, 1)

    def min(self, total: str) -> int:
        return self._extreme(total, -1)

    def sample(self, size: int, *, seed: int = 0) -> list[dict[str, int]]:
        """States drawn independently and exactly uniformly, so they may repeat."""
        from random import Random

        from satura.statespace.sampling import draw_states

        if operator.index(size) < 0:
            raise InputError(f"a sample's size must be at least 0, not {size}")
        if size == 0:
            return []
        self._require_some("sample")
        kept, budget = self.space._kept, make_budget(None, self.space.max_memory)

        def draw() -> list[dict[str, int]]:
            drawn = draw_states(kept.ranking(self._states), Random(seed), budget)
            return [*map(kept.lookup.values, islice(drawn, size))]

        return _supervised(lambda: kept.use(budget, draw), budget)

    def successors(self, events: Events = None, *, timeout: float | None = None) -> StateSet:
        """The states that one step leads to, by any event or by one of these."""
        return self._image(events, timeout, backward=False)

    def predecessors(self, events: Events = None, *, timeout: float | None = None) -> StateSet:
        """The reachable states from which one step leads into the set."""
        return self._image(events, timeout, backward=True)

    def to_pandas(self, limit: int | None = None) -> Any:
        """A row for each state, or for the first so many, and a column for each variable's id."""
        from satura.model.frames import data_frame

        ids = self.space._kept.lookup.ids
        if limit is not None and operator.index(limit) < 0:
            raise InputError(f"the limit must be at least 0, not {limit}")
        if limit is None and (count := self.count()) * len(ids) > _MOST_CELLS:
            raise InputError(
                f"the set has {number_text(count)} states, too many for a table: give a limit, "
                "or use pandas.DataFrame(states.sample(1000))"
            )
        return data_frame(islice(self, limit), ids)

    def __iter__(self) -> Iterator[dict[str, int]]:
        from satura.tasks.space import batches

        kept = self.space._kept
        for batch in batches(kept, self._states, self.space._at_once):
            yield from map(kept.lookup.values, batch)

    def __contains__(self, state: Mapping[str, int]) -> bool:
        kept = self.space._kept
        vector = kept.lookup.state(state)
        return self.space._at_once(lambda: kept.contains(self._states, vector))

    def __bool__(self) -> bool:
        return bool(self._states)

    def __len__(self) -> NoReturn:
        raise TypeError("a StateSet may be too large for len(): use its count()")

    def __and__(self, other: StateSet) -> StateSet:
        return self._combined(operator.and_, other)

    def __or__(self, other: StateSet) -> StateSet:
        return self._combined(operator.or_, other)

    def __sub__(self, other: StateSet) -> StateSet:
        return self._combined(operator.sub, other)

    def __xor__(self, other: StateSet) -> StateSet:
        return (self - other) | (other - self)

    def __invert__(self) -> StateSet:
        return self.space.states - self

    def __le__(self, other: StateSet) -> bool:
        return not self - other

    def __lt__(self, other: StateSet) -> bool:
        return self <= other and self != other

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, StateSet):
            return NotImplemented
        return bool(self._states == self.space._own(other))

    def __hash__(self) -> int:
        return hash((id(self.space), self._states))

    def __copy__(self) -> StateSet:
        return self

    def __deepcopy__(self, _: object) -> StateSet:
        return self

    def __repr__(self) -> str:
        count = self.count()
        size = f"{number_text(count)} state{'s' * (count != 1)}"
        return f"<StateSet: {size} of {self.space.model.name!r}>"

    def _repr_html_(self) -> str:
        from satura.report.notebook import fragment
        from satura.report.states import state_blocks

        first = [tuple(state.values()) for state in islice(self, _SHOWN_STATES)]
        return fragment(
            state_blocks(self.space.model, first, self.count(), self.space.states.count())
        )

    def _combined(self, operation: Callable[[Any, Any], Any], other: StateSet) -> StateSet:
        space, theirs = self.space, self.space._own(other)
        return StateSet(space, space._at_once(lambda: operation(self._states, theirs)))

    def _image(self, events: Events, timeout: float | None, *, backward: bool) -> StateSet:
        space = self.space
        chosen = None if events is None else [*events] if _is_several(events) else [events]
        image = space._ask(
            lambda: space._kept.image(self._states, chosen, backward=backward), timeout
        )
        return StateSet(space, image)

    def _extreme(self, total: str, sign: int) -> int:
        _require_text(total, "a sum")
        self._require_some("greatest value" if sign > 0 else "least value")
        return self.space._ask(lambda: self.space._kept.extreme(self._states, total, sign))

    def _require_some(self, what: str) -> None:
        if not self:
            raise ValueError(f"the set is empty, so it has no {what}")


def _is_several(events: object) -> TypeGuard[Iterable[object]]:
    return isinstance(events, Iterable) and not isinstance(events, str)


def _require_text(given: object, what: str) -> None:
    if not isinstance(given, str):
        raise TypeError(f"expected {what} as a string, not {type(given).__name__}")


def _supervised(work: Callable[[], T], budget: Budget) -> T:
    found: list[T] = []
    pumps: list[Pump] = []

    def run() -> None:
        try:
            found.append(work())
        except UnboundedError as error:
            pumps.append(error.pump)
            raise

    reason = _Driver(budget).wait(run)
    if not found:
        raise Undecided(reason or "it is undecided", *pumps)
    return found.pop()
