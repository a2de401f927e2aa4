"""Models whose commands make no sense in some reachable state."""

from typing import Any

from satura.ctl.space import StateSpace
from satura.model.errors import InputError
from satura.model.printing import state_text
from satura.model.system import Model, State


def invalid_step(model: Model, signal: int, state: State) -> InputError:
    fault = model.signals[signal]
    return InputError(f"{fault.message}, in the state {state_text(model, state)}", fault.position)


def require_valid(space: StateSpace[Any]) -> None:
    model = space.model
    signals = [index for index, signal in enumerate(model.signals) if signal.kind == "invalid"]
    space.meter.allow(None)
    if signals and space.raising(signals):
        signal = next(signal for signal in signals if space.raising([signal]))
        raise invalid_step(model, signal, space.pick(space.raising([signal])))
