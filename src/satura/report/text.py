"""Results as lines of plain text. Pass each through `printable` on its way out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from decimal import Decimal

from satura.model.results import Count, Result
from satura.model.system import Event, Model, Variable
from satura.model.trace import Pump

Step = tuple[Event, Sequence[tuple[Variable, int, int]]]  # with each value before and after

_LONGEST_EXACT = 10**18
_WIDEST_COLUMN = 40
_STEPS_AT_EACH_END = 25  # of an abridged trace
_MOST_LISTED = 12  # changes of one step, or names in a list, when abridged


def printable(text: str) -> str:
    """Escape what a terminal would act on or hide, since names come from the user's files."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def number_text(number: int) -> str:
    if abs(number) < _LONGEST_EXACT:
        return f"{number:,}"
    return f"{Decimal(number):.2e}".replace("e+", "e")


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class Names:
    """The user's names for a Model's elements, with the id wherever a name is shared."""

    def __init__(self, model: Model) -> None:
        self.places = _distinct([(variable.id, variable.name) for variable in model.variables])
        self.events = _distinct([(event.id, event.label) for event in model.events])


def _distinct(named: list[tuple[str, str]]) -> dict[str, str]:
    uses = Counter(name for _, name in named)
    return {id_: name if uses[name] == 1 else f"{name} (id {id_})" for id_, name in named}


def count_lines(count: Count, *, full: bool) -> list[str]:
    if count.infinite:
        return ["states: infinite"]
    figures = {"states": count.states}
    if full:
        figures |= {
            "edges": count.edges,
            "deadlock": count.deadlock,
            "most tokens in a place": count.max_tokens_in_place,
            "most tokens in a marking": count.max_tokens_per_marking,
        }

    def shown(figure: int | None) -> str:
        if figure is None:
            return f"undecided ({count.reason})"
        return ("yes" if figure else "no") if isinstance(figure, bool) else number_text(figure)

    return [f"{name}: {shown(figure)}" for name, figure in figures.items()]


def pump_lines(pump: Pump, names: Names) -> list[str]:
    lines = [f"  growing without limit: {_listed(names.places[p] for p in pump.growing)}"]
    if pump.prefix:
        lines.append(f"  first fire: {_listed(names.events[event] for event in pump.prefix)}")
    return [*lines, f"  repeat for ever: {_listed(names.events[event] for event in pump.cycle)}"]


def result_line(result: Result) -> str:
    if result.value is not None:
        return f"{result.name}: {result.value:,}"
    if result.verdict is not None:
        return f"{result.name}: {'true' if result.verdict else 'false'}"
    return f"{result.name}: undecided ({result.reason})"


def trace_heading(result: Result, length: int) -> str:
    kind = "witness" if result.verdict else "counterexample"
    return f"  {kind}, {plural(length, 'step')}:" if length else f"  {kind}: the initial state"


def step_lines(steps: Sequence[Step], names: Names, *, abridged: bool) -> list[str]:
    """One line a step: its number, its event, and each value that it changes."""
    hidden = range(_STEPS_AT_EACH_END, len(steps) - _STEPS_AT_EACH_END)
    if not abridged or len(hidden) < _STEPS_AT_EACH_END:
        hidden = range(len(steps), len(steps))
    shown = [*range(hidden.start), *range(hidden.stop, len(steps))]
    labels = {index: names.events[steps[index][0].id] for index in shown}
    width = min(max(map(len, labels.values()), default=0), _WIDEST_COLUMN)
    margin = 4 + len(str(len(steps)))
    lines = []
    for index, label in labels.items():
        if hidden and index == hidden.stop:
            lines.append(f"{'':{margin}}  ... {len(hidden):,} more steps ...")
        changes = [f"{names.places[v.id]}: {old} -> {new}" for v, old, new in steps[index][1]]
        effect = (_listed(changes) if abridged else ", ".join(changes)) or "no change"
        lines.append(f"{index + 1:{margin}}  {label:{width}}  {effect}")
    return lines


def _listed(items: Iterable[str]) -> str:
    items = list(items)
    hidden = len(items) - _MOST_LISTED
    return ", ".join(items[:_MOST_LISTED]) + (f" and {hidden:,} more" if hidden > 0 else "")
