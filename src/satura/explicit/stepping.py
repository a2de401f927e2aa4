"""Single steps of a Model, from Python."""

from satura.kernel.meter import Meter
from satura.kernel.stepper import Stepper
from satura.model.budget import Budget
from satura.model.system import Model, State


def make_stepper(model: Model, meter: Meter) -> Stepper:
    return Stepper(model.initial_state, model.factors, meter)


class Simulator:
    """Steps from any state. Events are indexes in `Model.events`. For one thread at a time."""

    def __init__(self, model: Model) -> None:
        self._stepper = make_stepper(model, Meter(Budget()))

    def enabled(self, state: State) -> list[int]:
        """In increasing order."""
        self._stepper.load(state)
        return self._stepper.enabled_events()

    def fire(self, state: State, event: int) -> State:
        """Raises ValueError if the event is not enabled, and TokenOverflowError."""
        self._stepper.load(state)
        self._stepper.fire(event)
        return self._stepper.state()
