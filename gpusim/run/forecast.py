"""The path that a particle will take once it is added, from a copy of the run that goes ahead."""

import math
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from gpusim.model.arrays import State, checked_arrays
from gpusim.model.edits import Stroke
from gpusim.model.errors import RunError
from gpusim.model.interaction import relative_to, row_numbers
from gpusim.model.look import FRAME_RATE
from gpusim.model.work import Work
from gpusim.run.editing import apply_edit
from gpusim.run.simulation import Simulation

MAX_PARTICLES = 1000  # with more, reading the state for each point would take too long
FRAMES_PER_POINT = 3


class Forecast:
    """The copy has the run's backend and rule, so it computes the very bits that the run will.

    `points` grows as `work` goes on. Run that inside `backend.active()`.
    """

    def __init__(self, sim: Simulation, stroke: Stroke, seconds: float) -> None:
        """Look that many seconds of play past a stroke that adds a particle."""
        self.points: list[NDArray[np.float64]] = []  # as seen from the look's viewpoint
        self.ends = False  # the particle is absorbed, or the run blows up, after the last point
        self.stride = math.ceil(FRAMES_PER_POINT * sim.look.steps_per_frame)  # steps
        self._preset = sim.run.preset
        self.work = self._work(sim, stroke, seconds * FRAME_RATE * sim.look.steps_per_frame)

    def _work(self, sim: Simulation, stroke: Stroke, steps: float) -> Work[None]:
        preset, model, clock, backend = (
            self._preset,
            self._preset.model,
            sim.run.clock,
            sim.run.backend,
        )
        before = checked_arrays(model.arrays, sim.run.checked_stepper().read())
        stepper = backend.stepper(model, preset.params, before, clock)
        if (edited := apply_edit(preset, lambda: stepper, stroke, None).state) is not None:
            stepper = backend.stepper(model, preset.params, edited, clock)
        if stepper.particle_count <= len(before["position"]):
            return
        identities = row_numbers if model.inspector is None else model.inspector.identities
        state = stepper.read()
        added = identities(state)[-1]
        with suppress(RunError):
            while len(rows := np.flatnonzero(identities(state) == added)):
                self.points.append(self._seen(state)[rows[0]])
                if stepper.steps - clock.steps >= steps:
                    return
                yield
                yield from stepper.step(self.stride)
                stepper.check()
                state = stepper.read()
        self.ends = True

    def _seen(self, state: State) -> NDArray[np.float64]:
        return relative_to(self._preset.origin(state), state)["position"].astype(np.float64)
