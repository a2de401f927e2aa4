"""The names that `satura` exports."""

from satura.api.building import Net
from satura.api.functions import (
    check,
    count,
    dependency_graph,
    explain,
    from_pm4py,
    info,
    load,
    replay,
    save,
    search,
    show,
)
from satura.api.orders import compare_orders
from satura.api.showing import View
from satura.api.simulator import Simulator
from satura.api.spaces import StateSet, StateSpace, Undecided, explore
from satura.api.walks import sample, state_graph, walk
from satura.model.evidence import Why
from satura.model.explanation import Explanation
from satura.model.info import Info
from satura.model.results import Count, OrderResult, Result, TraceCheck
from satura.model.searches import SearchResult
from satura.model.system import Model
from satura.model.trace import Pump, Trace
from satura.model.walks import Walks
from satura.runtime.errors import InputError

__all__ = [
    "Count",
    "Explanation",
    "Info",
    "InputError",
    "Model",
    "Net",
    "OrderResult",
    "Pump",
    "Result",
    "SearchResult",
    "Simulator",
    "StateSet",
    "StateSpace",
    "Trace",
    "TraceCheck",
    "Undecided",
    "View",
    "Walks",
    "Why",
    "check",
    "compare_orders",
    "count",
    "dependency_graph",
    "explain",
    "explore",
    "from_pm4py",
    "info",
    "load",
    "replay",
    "sample",
    "save",
    "search",
    "show",
    "state_graph",
    "walk",
]
