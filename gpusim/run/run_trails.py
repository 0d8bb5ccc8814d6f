"""The trails of a run, which outlast any one window or recording and go into its snapshots."""

from gpusim.gpu.device import Device
from gpusim.model.arrays import State
from gpusim.render.trail_history import TrailHistory


class RunTrails:
    """A run's trails, which hold for the step of their last drawing, and any earlier one."""

    def __init__(self, stored: State | None = None, step: int = 0) -> None:
        self._stored, self._step = stored or {}, step  # until there is a device to put them on
        self._history: TrailHistory | None = None

    def at(self, step: int, device: Device) -> TrailHistory | None:
        """Give the trails that lead to that step, unless some steps were taken without drawing."""
        if self._stored:
            self._history = TrailHistory(device, self._step)
            self._history.restore(self._stored)
        history, self._stored = self._history, {}
        if history is None or history.device is not device or history.step < step:
            self._history = None
        elif history.step > step:
            history.rewind(step)
            self._history = history if history.tracks else None
        return self._history

    def keep(self, history: TrailHistory | None) -> None:
        self._history, self._stored = history, {}

    def arrays(self, step: int) -> State:
        history = self._history
        if history is None or history.step != step or history.device.closed:
            return self._stored if step == self._step else {}
        with history.device:
            return history.arrays()
