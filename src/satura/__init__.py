"""Satura: exact state counts and CTL for Petri nets.

The names exported here are the public API. Every submodule is internal.
"""

from satura.api import check, count, load, replay
from satura.model.errors import InputError
from satura.model.results import Count, Result, TraceCheck
from satura.model.system import Model
from satura.model.trace import Pump, Trace

__all__ = [
    "Count",
    "InputError",
    "Model",
    "Pump",
    "Result",
    "Trace",
    "TraceCheck",
    "check",
    "count",
    "load",
    "replay",
]
