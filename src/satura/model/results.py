"""The results of `count`, `check`, `orders` and `replay`."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from satura.model.trace import Pump, Trace

if TYPE_CHECKING:
    from satura.model.evidence import Why

MAY_BE_SHORTER = "a shorter trace may exist"
MORE_PATHS = "further paths are needed to show"
_LONGEST_EXACT = 10**18


def digits(number: int) -> str:
    """Like `str`, which takes quadratic time, and so refuses more than 4,300 digits."""
    if number.bit_length() < 2_000:  # no setting of Python's refuses 640 digits
        return str(number)
    if number.bit_length() < 100_000:
        from decimal import Decimal

        return str(Decimal(number))
    from flint import fmpz  # slow to load

    return str(fmpz(number))


def number_text(number: int) -> str:
    if abs(number) < _LONGEST_EXACT:
        return f"{number:,}"
    from decimal import Decimal

    return f"{Decimal(digits(number)):.2e}".replace("e+", "e")


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Count:
    """The size of a state space. A figure that is undecided, or was not asked for, is None."""

    states: int | None = None
    edges: int | None = None  # pairs of a state and a transition enabled in it
    deadlock: bool | None = None
    max_tokens_in_place: int | None = None
    max_tokens_per_marking: int | None = None
    pump: Pump | None = None  # the proof, if there are infinitely many states
    engine: str | None = None
    reason: str | None = None  # why a figure is undecided
    # Of the "mdd" engine. They depend on which order wins, so they are no part of the answer.
    order: str | None = field(default=None, compare=False, repr=False)
    peak_nodes: int | None = field(default=None, compare=False, repr=False)
    final_nodes: int | None = field(default=None, compare=False, repr=False)

    @property
    def infinite(self) -> bool:
        return self.pump is not None

    def __bool__(self) -> bool:
        """Whether all that was asked for is decided."""
        return self.reason is None and (self.states is not None or self.infinite)

    def __repr__(self) -> str:
        return brief(self)

    def _repr_html_(self) -> str:
        from html import escape

        figures = {part.name: getattr(self, part.name) for part in fields(self)}
        figures |= {"states": "infinite" if self.infinite else self.states, "pump": None}
        rows = (
            f"<tr><th>{name.replace('_', ' ')}</th>"
            f"<td>{escape(number_text(value) if type(value) is int else str(value))}</td></tr>"
            for name, value in figures.items()
            if value is not None
        )
        return f"<table>{''.join(rows)}</table>"


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class OrderResult:
    """One row of a comparison of variable orders. A figure that a limit prevented is None."""

    name: str
    levels: int | None = None
    sum_of_spans: int | None = None
    sum_of_tops: int | None = None
    shared_spans: int | None = None
    peak_nodes: int | None = None
    final_nodes: int | None = None
    seconds: float | None = None  # of processor time, spent on the diagram
    ordering_seconds: float | None = None  # spent on making the order
    states: int | None = None
    nodes_when_stopped: int | None = None  # the peak so far, of a diagram that was not finished
    reason: str | None = None  # why it was not
    model: str | None = None
    constants: dict[str, float] | None = field(default=None, hash=False)
    grouping: str | None = None  # None for an order that brings its own levels
    seed: int | None = None  # if several were asked for, and they matter to this order
    formula_peak_nodes: int | None = None  # the peak once the formulas' sets are computed too
    formula_seconds: float | None = None
    satisfying: tuple[int, ...] | None = field(default=None, repr=False)  # states, by formula
    order: list[list[str]] | None = field(default=None, hash=False, repr=False)  # ids, by level

    @property
    def label(self) -> str:
        return self.name if self.seed is None else f"{self.name}, seed {self.seed}"

    @property
    def cost(self) -> int | None:
        """The most nodes that it had, with the formulas, whether or not it finished."""
        peaks = self.nodes_when_stopped, self.formula_peak_nodes, self.peak_nodes
        return next((peak for peak in peaks if peak is not None), None)

    def __bool__(self) -> bool:
        """Whether the diagram was finished, and the formulas too."""
        return self.states is not None and self.nodes_when_stopped is None

    def __repr__(self) -> str:
        return brief(self)


def brief(result: Any) -> str:
    """The `repr` of a result: the fields that have a value."""
    shown = (
        f"{part.name}={digits(value) if type(value) is int else repr(value)}"
        for part in fields(result)
        if part.repr and (value := getattr(result, part.name)) is not None
    )
    return f"{type(result).__name__}({', '.join(shown)})"


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """The answer to one property: a `verdict`, a `value`, or the `reason` why there is neither."""

    name: str
    verdict: bool | None = None
    value: float | None = None  # of a numeric query; a whole number is an int
    error: float | None = None  # of a probability or reward: the most by which `value` can be off
    engine: str | None = None
    confirmed_by: str | None = None  # the second engine of a cross-check
    trace: Trace | None = None  # a witness if the verdict is true, else a counterexample
    reason: str | None = None
    note: str | None = None  # what is missing of the trace and why, or that it may not be shortest
    unreached: tuple[str, ...] = ()  # of `all-reached`: the statements, with their positions
    # The subformulas that play no part. It is None if the time did not suffice to tell.
    vacuous: tuple[str, ...] | None = field(default=None, compare=False)
    why: Why | None = field(default=None, repr=False)
    # Of a question about deadlock: how many states are, if there are some and they were counted.
    deadlocks: int | None = field(default=None, compare=False, repr=False)

    @property
    def decided(self) -> bool:
        return self.verdict is not None or self.value is not None

    def __bool__(self) -> bool:
        """False if it is false or undecided. A number counts as true, even 0."""
        return self.value is not None if self.verdict is None else self.verdict


@dataclass(frozen=True, slots=True, kw_only=True)
class TraceCheck:
    """What became of a trace when it was replayed."""

    valid: bool
    fired: int  # how many of its events fired
    reason: str | None = None  # why it is not valid
    shows: bool | None = None  # whether evidence shows its verdict; None for a bare trace
    trusted: tuple[str, ...] = ()  # the claims of the evidence that could not be checked

    def __bool__(self) -> bool:
        return self.valid
