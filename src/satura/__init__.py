"""Satura: exact state counts and CTL for Petri nets.

The names exported here are the public API. Every submodule is internal.
"""

from satura.api import check, compare_orders, count, load, replay
from satura.model.errors import InputError
from satura.model.results import Count, OrderResult, Result, TraceCheck
from satura.model.system import Model
from satura.model.trace import Pump, Trace

__all__ = [
    "Count",
    "InputError",
    "Model",
    "OrderResult",
    "Pump",
    "Result",
    "Trace",
    "TraceCheck",
    "check",
    "compare_orders",
    "count",
    "load",
    "replay",
]
