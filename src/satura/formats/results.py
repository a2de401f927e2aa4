"""Results as the JSON documents of `--json`. Their keys are a public interface."""

import math
from collections.abc import Iterable
from dataclasses import asdict, fields
from typing import TYPE_CHECKING

from satura.model.results import Count, OrderResult, Result, digits
from satura.model.trace import Trace

if TYPE_CHECKING:
    from satura.model.evidence import Why

Document = dict[str, object]


def count_document(count: Count, *, full: bool) -> Document:
    def size(number: int | None) -> str | None:
        return "infinite" if count.infinite else None if number is None else digits(number)

    document: Document = {"states": size(count.states)}
    if full:
        document |= {
            "edges": size(count.edges),
            "deadlock": count.deadlock,
            "max_tokens_in_place": count.max_tokens_in_place,
            "max_tokens_per_marking": count.max_tokens_per_marking,
        }
    pump = count.pump and asdict(count.pump)
    return document | {
        "pump": pump,
        "engine": count.engine,
        "reason": count.reason,
        "order": count.order,
        "peak_nodes": count.peak_nodes,
        "final_nodes": count.final_nodes,
    }


def order_document(row: OrderResult) -> Document:
    return {part.name: getattr(row, part.name) for part in fields(row)} | {
        "states": None if row.states is None else digits(row.states),
        "satisfying": row.satisfying and [*map(digits, row.satisfying)],
    }


def check_document(results: Iterable[Result]) -> Document:
    return {"results": [_result_document(result) for result in results]}


def _result_document(result: Result) -> Document:
    trace = result.trace
    return (
        {
            "name": result.name,
            "verdict": result.verdict,
            "value": "infinite" if result.value == math.inf else result.value,
            "engine": result.engine,
            "trace": trace and trace_document(trace),
            "reason": result.reason,
            "note": result.note,
            "vacuous": result.vacuous,
        }
        | ({} if result.why is None else {"why": why_document(result.why)})
        | ({"confirmed_by": result.confirmed_by} if result.confirmed_by else {})
        | ({"deadlocks": digits(result.deadlocks)} if result.deadlocks else {})
        | ({"unreached": result.unreached} if result.unreached else {})
        | ({} if result.error is None else {"error": result.error})
    )


def why_document(why: "Why") -> Document:
    return {
        "formula": why.formula,
        "holds": why.holds,
        "state": dict(why.state),
        "step": why.step,
        "via": why.via and trace_document(why.via),
        "trace": why.trace and trace_document(why.trace),
        "satisfying": None if why.satisfying is None else digits(why.satisfying),
        "reachable": None if why.reachable is None else digits(why.reachable),
        "basis": why.basis,
        "reason": why.reason,
        "invariants": why.invariants,
        "dead": why.dead,
        "because": [*map(why_document, why.because)],
    }


def trace_document(trace: Trace) -> Document:
    document: Document = {"events": trace.events, "loop_start": trace.loop_start}
    if trace.choices is not None:
        document["choices"] = trace.choices
    if trace.initial is not None:
        document["initial"] = dict(trace.initial)
    return document
