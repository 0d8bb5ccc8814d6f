"""The wall clock as whole frames of 1/60 s, so that every display shows the same speed."""

from collections import deque

from gpusim.look import FRAME_RATE

# Seconds of stepping between two pictures; with less power, the run slows instead. Where pictures
# come more slowly than on a 30 Hz display, catching up would make them jerkier still.
BUDGET, JERKY_BUDGET = 0.02, 0.005
SMOOTH_BEAT = 2.1  # frames between two pictures
MOST_FRAMES = 4  # between two pictures
SLACK = 0.75  # frames by which a steady rhythm may stray before a frame is added or left out


class Pace:
    """Frames are whole, because a rule that alternates flickers when their step counts vary."""

    def __init__(self) -> None:
        self._owed = 0.0  # frames
        self._beat = 1.0  # frames between two pictures, smoothed
        self._cost = 0.0  # seconds that one frame's steps take, smoothed
        self._idle = False
        self._clock = 0.0
        self._played_at: deque[float] = deque([0.0], maxlen=FRAME_RATE)

    @property
    def pictures_per_second(self) -> float:
        """Those that showed something new, over about the last second."""
        times = self._played_at
        return (len(times) - 1) / (times[-1] - times[0] or 1)

    def frames_due(self, seconds: float) -> int:
        """The frames to play now that `seconds` more have passed."""
        self._clock += seconds
        self._owed += seconds * FRAME_RATE
        self._beat += (min(seconds * FRAME_RATE, MOST_FRAMES) - self._beat) / 8
        frames = round(self._beat)
        if abs(self._owed - frames) > SLACK:
            frames = max(round(self._owed), 0)
        self._owed -= frames  # those that can't be afforded are forgiven, or the debt would spiral
        self._idle = frames == 0
        budget = BUDGET if self._beat < SMOOTH_BEAT else JERKY_BUDGET
        affordable = int(budget / max(self._cost, budget / MOST_FRAMES))
        return min(frames, max(affordable, 1))

    def rest(self, seconds: float) -> float:
        """How long to wait, `seconds` after `frames_due`. A 60 Hz display sets the beat itself."""
        return (1 - self._owed) / FRAME_RATE - seconds if self._idle else 0

    def played(self, frames: int, seconds: float) -> None:
        """Learn from the time that the steps of `frames` took."""
        self._cost += (seconds / frames - self._cost) / 2
        self._played_at.append(self._clock)
        while len(self._played_at) > 2 and self._played_at[0] < self._clock - 1:
            self._played_at.popleft()
