"""The wall clock as whole frames of 1/60 s, so that every display shows the same speed."""

from gpusim.look import FRAME_RATE

STEPPING_BUDGET = 0.02  # seconds between two pictures; with less power, the run slows instead
MOST_FRAMES = 4  # between two pictures
SLACK = 0.75  # frames by which a steady rhythm may stray before a frame is added or left out


class Pace:
    """Frames are whole, because a rule that alternates flickers when their step counts vary."""

    def __init__(self) -> None:
        self._owed = 0.0  # frames
        self._cost = 0.0  # seconds that one frame's steps take
        self._period = 1 / FRAME_RATE

    @property
    def pictures_per_second(self) -> float:
        return 1 / self._period

    def frames_due(self, seconds: float) -> int:
        """The frames to play now that `seconds` more have passed."""
        self._owed += seconds * FRAME_RATE
        frames = round(seconds * FRAME_RATE)
        if abs(self._owed - frames) > SLACK:
            frames = max(round(self._owed), 0)
        self._owed -= frames  # those that can't be afforded are forgiven, or the debt would spiral
        affordable = int(STEPPING_BUDGET / max(self._cost, STEPPING_BUDGET / MOST_FRAMES))
        return min(frames, max(affordable, 1))

    def rest(self, seconds: float) -> float:
        """How long until another frame is due, `seconds` after the last call of `frames_due`."""
        return (1 - self._owed) / FRAME_RATE - seconds

    def played(self, frames: int, stepping: float, period: float) -> None:
        """`frames` took `stepping` seconds, and came `period` seconds after the ones before."""
        self._cost += (stepping / frames - self._cost) * 0.5
        self._period += (period - self._period) * min(2 * period, 1)
