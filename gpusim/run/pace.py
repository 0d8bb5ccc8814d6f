"""When each step of a run is shown, as its edits and keys set the steps per frame."""

import numpy as np

from gpusim.model.history import History, HistoryPoint

PACE = "look", "steps_per_frame"
MAX_PACE_SAMPLES = 4096  # of one glide


class Pace:
    """Tells in which frame each step of a history is shown, up to the step `last`."""

    def __init__(self, history: History, last: int) -> None:
        first = history.start.place.step
        changes = {first, *(e.step for e in history.entries if PACE[1] in e.look_changes)}
        for glide in history.keys.glides.get(PACE, []):
            stride = max((glide.end - glide.start) // MAX_PACE_SAMPLES, 1)
            changes |= {*range(glide.start, glide.end, stride), glide.end}
        self._steps = [*sorted(step for step in changes if first <= step < last), max(last, first)]
        paces, pace, after = [], history.start.preset.look.steps_per_frame, history.start.place
        for step in self._steps[:-1]:
            pace, after = (
                history.changes(after, HistoryPoint(step), "look").get(PACE, pace),
                HistoryPoint(step),
            )
            paces.append(pace)
        self._frames = np.append(0, np.cumsum(np.diff(self._steps) / paces))

    def frame_of(self, step: int) -> float:
        return float(np.interp(step, self._steps, self._frames))

    def step_of(self, frame: float) -> float:
        return float(np.interp(frame, self._frames, self._steps))
