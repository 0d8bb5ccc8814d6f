"""The step that the window has been asked to go to."""

import math
import time
from collections.abc import Sequence
from typing import Any

from gpusim.model.history import Entry, HistoryPoint
from gpusim.model.work import Work
from gpusim.render.renderer import Renderer
from gpusim.run.playback import Playback

# Seconds that drawing the trails again may take: while the user is still looking for a step, and
# once they have rested there.
QUICK_TRAILS, FULL_TRAILS = 0.02, 1.5
REST = 0.3  # seconds
MIN_FRAME_COST = 0.001  # seconds


class Seeker:
    def __init__(self) -> None:
        self.goal: int | None = None
        self.held = False  # by the timeline or a key, so the run doesn't play
        self.look: dict[str, Any] = {}  # changes of the look that are kept through a seek
        self._look_entry: Entry | None = None
        self._trails_due = math.inf
        self._full_trails = False

    def go_to(self, step: int | None) -> None:
        self.goal, self._trails_due, self._full_trails = step, math.inf, False

    def finish_trails_if_due(self, step: int, *, still: bool) -> None:
        if self.goal is None and time.perf_counter() > self._trails_due:
            self.go_to(step if still else None)
            self._full_trails = True

    def forget_look(self) -> None:
        self.look, self._look_entry = {}, None

    def work(
        self, playback: Playback, renderers: Sequence[Renderer], frame_cost: float, *, still: bool
    ) -> Work[None]:
        sim, goal, quick = playback.sim, self.goal, still and not self._full_trails
        assert goal is not None
        if self._look_entry is not None:
            sim.run.history.remove(self._look_entry)
        seconds = QUICK_TRAILS if quick else FULL_TRAILS
        yield from playback.seek(goal, renderers, seconds / max(frame_cost, MIN_FRAME_COST))
        number = sim.run.history.last_number
        sim.set(look=self.look)
        made = sim.run.history.between(HistoryPoint(sim.steps, number), HistoryPoint(sim.steps))
        self._look_entry = made[0] if made else None
        self.go_to(None)
        if quick and sim.look.fade < 1:
            self._trails_due = time.perf_counter() + REST
