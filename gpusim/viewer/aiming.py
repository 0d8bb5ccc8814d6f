"""The path ahead of a particle that is being aimed."""

import time
from dataclasses import replace

import numpy as np

from gpusim.model.edits import Stroke
from gpusim.model.interaction import Circle, Line, Shape
from gpusim.run.forecast import MAX_PARTICLES, Forecast
from gpusim.run.simulation import Simulation
from gpusim.viewer.player import Player

WORK_SECONDS = 0.04  # for each picture; a longer path grows while the pointer rests


class Aim:
    """The run waits while a path is shown, so that the path is the one that will be taken."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._stroke: Stroke | None = None
        self._seconds = 0.0
        self.forecast: Forecast | None = None
        self._forecast_of: object = None

    def hold(self, stroke: Stroke | None, seconds: float = 0) -> None:
        """The stroke that letting go would make, and for how long to look ahead."""
        self._stroke, self._seconds = stroke, seconds
        if stroke is None or not seconds:
            self._stroke = self.forecast = self._forecast_of = None
        self._player.aiming = self.forecast is not None

    def update(self) -> None:
        player, stroke, sim = self._player, self._stroke, self._player.sim
        if stroke is None or sim.run.stepper.particle_count >= MAX_PARTICLES:
            self.forecast = None
            return
        aimed = *stroke.start, *stroke.end, self._seconds, sim.steps, player.edits
        if aimed != self._forecast_of:
            self._forecast_of = aimed
            self.forecast = Forecast(sim, in_the_world(sim, stroke), self._seconds)
        player.aiming, deadline = True, time.perf_counter() + WORK_SECONDS
        with player.actions.reporting():
            for _ in self.forecast.work if self.forecast else ():
                if time.perf_counter() > deadline:
                    break

    @property
    def shapes(self) -> list[Shape]:
        if self.forecast is None or not (points := self.forecast.points):
            return []
        end = [Circle(points[-1], 0, crossed=True)] * self.forecast.ends
        return [Line(np.array(points)), *end]


def in_the_world(sim: Simulation, stroke: Stroke) -> Stroke:
    """A stroke in a picture that is seen from a moving point."""
    if not (sim.look.view_from and (origin := sim.run.preset.origin(sim.state))):
        return stroke
    start, end = (point + origin["position"] for point in (stroke.start, stroke.end))
    return replace(stroke, start=start, end=end, view_velocity=origin["velocity"])
