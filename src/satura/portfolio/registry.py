"""The engines that Satura has, with their shares of the time. A new one is a line in `ENGINES`."""

from dataclasses import dataclass
from enum import Enum, auto

from satura.engines.bounds.backward import BackwardBoundsEngine
from satura.engines.bounds.coverability import CoverabilityEngine
from satura.engines.bounds.equation import BoundsEquationEngine
from satura.engines.bounds.walks import BoundsSearchEngine
from satura.engines.counting.engine import ReducedCountEngine
from satura.engines.counting.symmetry import SymmetryEngine
from satura.engines.equations import Constraints
from satura.engines.fixpoint.engine import StateSpaceEngine
from satura.engines.global_properties.coverage import CoverageWalkEngine
from satura.engines.global_properties.dead_events import DeadEventsEngine
from satura.engines.global_properties.reversibility import ReversibilityEngine
from satura.engines.global_properties.siphons import SiphonWalkEngine
from satura.engines.initial_state import InitialStateEngine
from satura.engines.onthefly.dead_runs import DeadRunEngine
from satura.engines.onthefly.engine import (
    BriefFormulaSearch,
    BriefPropertySearch,
    BriefTargetSearch,
    HintedSearch,
    OnTheFlyEngine,
    UnwoundAutomatonSearch,
)
from satura.engines.options import Options
from satura.engines.partial_order.engine import PartialOrderEngine
from satura.engines.path_equation import PathEquationEngine
from satura.engines.protocol import INITIAL_STATE, MDD, ON_THE_FLY, SPARSE, WALK, Engine
from satura.engines.reduction.engine import Reduced
from satura.engines.search.engine import GuidedSearchEngine, WalkEngine
from satura.engines.state_equation import FlowEquationEngine, StateEquationEngine
from satura.engines.stochastic.engine import SparseEngine
from satura.runtime.tuning import TUNING


class Scope(Enum):
    """What one job of an engine is given."""

    FIRST = auto()  # the whole properties, before any other job starts
    PROPERTIES = auto()  # the whole properties
    ALL_GOALS = auto()  # all the goals that the properties are split into, as they come and go
    EACH_GOAL = auto()  # one of those


class Share:
    """A part of the time. The jobs that share it get equal time."""

    def __init__(self, weight: float) -> None:
        self.weight = weight


STATE_SPACE = Share(TUNING.state_space_weight)
PARTIAL_ORDER = Share(TUNING.partial_order_weight)
WALKS = Share(TUNING.walk_weight)
EQUATIONS = Share(TUNING.equation_weight)
RELAXATIONS = Share(TUNING.relaxation_weight)
SEARCHES = Share(TUNING.search_weight)
COVERABILITY = Share(TUNING.coverability_weight)
DEAD_RUNS = Share(TUNING.dead_run_weight)
HINTS = Share(TUNING.hint_weight)
REDUCED_SPACES = Share(TUNING.reduced_space_weight)
REDUCED_COUNT = Share(TUNING.reduced_count_weight)
ORBITS = Share(TUNING.symmetry_weight)
PROBES = Share(TUNING.probe_weight)  # for every job of a single probe


@dataclass(frozen=True, eq=False)
class Entry:
    engine: Engine
    scope: Scope = Scope.ALL_GOALS
    share: Share = SEARCHES
    after: tuple["Entry", ...] = ()  # cheaper ones, which try each goal first

    @property
    def explores(self) -> bool:
        """Whether it builds a state space, whole or reduced, to which others give way."""
        return self.share is PARTIAL_ORDER or (
            self.scope is Scope.PROPERTIES and self.engine.has_deep_recursion
        )


_FIRST, _PROPERTIES, _ALL, _EACH = Scope
_QUOTIENT, _FLOWS, _, _MUTEXES = Constraints

ENGINES = [
    Entry(SparseEngine(), _FIRST),
    Entry(CoverageWalkEngine(), _FIRST),
    Entry(InitialStateEngine(), _FIRST),
    Entry(BriefPropertySearch(only_ltl=True), _FIRST),
    Entry(StateSpaceEngine(), _PROPERTIES, STATE_SPACE),
    Entry(PartialOrderEngine("program"), _PROPERTIES, PARTIAL_ORDER),
    Entry(ReducedCountEngine(), _PROPERTIES, REDUCED_COUNT),
    Entry(SymmetryEngine(), _PROPERTIES, ORBITS),
    Entry(SiphonWalkEngine(), _PROPERTIES, WALKS),
    Entry(DeadRunEngine(), _PROPERTIES, DEAD_RUNS),
    Entry(DeadEventsEngine(), _PROPERTIES, EQUATIONS),
    Entry(ReversibilityEngine(), _PROPERTIES, EQUATIONS),
    _target_look := Entry(BriefTargetSearch(), _ALL, WALKS),
    _walks := Entry(WalkEngine(), _ALL, WALKS, (_target_look,)),
    _quotient := Entry(StateEquationEngine(_QUOTIENT), _ALL, RELAXATIONS, (_target_look,)),
    _flows := Entry(FlowEquationEngine(), _ALL, RELAXATIONS, (_walks, _quotient)),
    _equation := Entry(StateEquationEngine(), _ALL, EQUATIONS, (_walks, _quotient, _flows)),
    Entry(
        StateEquationEngine(_MUTEXES),
        _ALL,
        EQUATIONS,
        _for_targets := (_walks, _quotient, _flows, _equation),
    ),
    _formula_look := Entry(BriefFormulaSearch(), _EACH),
    Entry(PathEquationEngine(), _ALL, EQUATIONS, (_formula_look,)),
    _lower := Entry(BoundsSearchEngine(stores=False), _ALL, WALKS),
    _classes := Entry(BoundsEquationEngine(_QUOTIENT), _ALL, RELAXATIONS, (_lower,)),
    _sums := Entry(BoundsEquationEngine(_FLOWS), _ALL, RELAXATIONS, (_lower, _classes)),
    _upper := Entry(BoundsEquationEngine(), _ALL, EQUATIONS, (_lower, _classes, _sums)),
    Entry(
        BoundsEquationEngine(_MUTEXES),
        _ALL,
        EQUATIONS,
        _for_sums := (_lower, _classes, _sums, _upper),
    ),
    Entry(CoverabilityEngine(), _ALL, COVERABILITY, _for_sums),
    _search := Entry(Reduced(GuidedSearchEngine(), or_whole=True), _EACH, after=_for_targets),
    Entry(UnwoundAutomatonSearch(), _EACH),
    Entry(HintedSearch(), _EACH, HINTS),
    Entry(Reduced(OnTheFlyEngine(), or_whole=True), _EACH, after=(_formula_look, _search)),
    Entry(Reduced(PartialOrderEngine("net"), or_whole=True), _EACH, after=(_formula_look, _search)),
    Entry(Reduced(BoundsSearchEngine(stores=True), or_whole=True), _EACH, after=_for_sums),
    Entry(Reduced(BackwardBoundsEngine(), or_whole=True), _EACH, EQUATIONS, _for_sums),
    Entry(Reduced(BoundsEquationEngine()), _EACH, EQUATIONS, _for_sums),
    Entry(Reduced(StateEquationEngine()), _EACH, EQUATIONS, _for_targets),
    Entry(
        Reduced(StateSpaceEngine()),
        _EACH,
        REDUCED_SPACES,
        (*_for_targets, _formula_look, *_for_sums),
    ),
]


def engines_for(options: Options, *, has_space: bool = False) -> list[Entry]:
    """To choose an exploration turns off the other engines, though not all searches on the fly.

    Where the state space is already there, only walks join it: they find long traces sooner.
    """
    if options.is_automatic and not has_space:
        return list(ENGINES)
    kept = {SPARSE, INITIAL_STATE, MDD}
    if options.is_automatic:
        kept.add(WALK)
    elif options.engine in ("auto", "explicit") and not has_space:
        kept.add(ON_THE_FLY)
    return [entry for entry in ENGINES if entry.engine.name in kept]


def engines_for_folded_nets() -> list[Entry]:
    """For a coloured net that is not unfolded, on which no others can work."""
    from satura.engines.folded.skeleton import OnSkeleton
    from satura.engines.folded.walks import BindingWalkEngine

    return [
        Entry(InitialStateEngine(), _FIRST),
        Entry(InitialStateEngine(), _ALL, RELAXATIONS),  # for LTL that has been simplified
        Entry(BindingWalkEngine(), _ALL, WALKS),
        Entry(OnSkeleton(StateEquationEngine()), _ALL, EQUATIONS),
        Entry(OnSkeleton(BoundsEquationEngine()), _ALL, EQUATIONS),
    ]
