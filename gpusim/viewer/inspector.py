"""Holding on to picked particles, and following them with the camera."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.interaction import Inspection, Line
from gpusim.render.camera import Camera
from gpusim.viewer.camera_moves import framing, scaled
from gpusim.viewer.player import Player

GLIDE = 0.15  # seconds in which the camera covers most of its way
WANTED_REACH = 0.14  # of the window's height, from the focus to the farthest line
MOST_MAGNIFIED = 6.0


class Lens:
    def __init__(self, player: Player) -> None:
        self._player = player
        self.active = self.following = False
        self.inspection: Inspection | None = None
        self._picks: list[Any] = []
        self._start, self._opened = player.starts, player.opened
        self._explained: object = None  # the moment that `inspection` is of
        self._framing: dict[str, Any] = {}  # to return to
        self._magnify = 1.0  # what is left of the zoom that a pick began

    def toggle(self) -> None:
        model = self._player.sim.preset.model
        if model.inspector is None:
            raise GpusimError(f"{model.name} has no inspector")
        self.active = not self.active
        self._let_go()

    def pick(self, camera: Camera, pixel: NDArray[np.float64]) -> None:
        """Take the particle nearest to `pixel`. With all picks made, the camera goes to them."""
        sim = self._player.sim
        inspector, state = sim.preset.model.inspector, sim.state
        if inspector is None or not len(state["position"]):
            return
        distance = np.linalg.norm(camera.to_pixels(state["position"]) - pixel, axis=1)
        identity = inspector.identities(state)[np.nan_to_num(distance, nan=np.inf).argmin()]
        self._picks = [*self._picks[: len(self._picks) % inspector.picks], identity]
        self.following = len(self._picks) == inspector.picks
        self._explain()
        if self.following and self.inspection is not None:
            self._framing = self._framing or framing(sim.look)
            self._magnify = _magnification(self.inspection, camera)

    def update(self, camera: Camera, seconds: float) -> None:
        """Explain the present state, and glide toward it."""
        player = self._player
        if player.starts != self._start:
            if player.opened is not self._opened:
                self._framing = {}
            self._start, self._opened = player.starts, player.opened
            self.active &= player.sim.preset.model.inspector is not None
            self._let_go()
        if self._picks and self._explained != (player.sim.steps, player.edits):
            self._explain()
        if self.following and self.inspection is not None:
            share = 1 - np.exp(-seconds / GLIDE)
            way = np.append(self.inspection.focus, 0)[:3] - camera.center
            if np.abs(way).max() * camera.pixels_per_unit > 0.5 or self._magnify > 1.01:
                zoom = scaled(player.sim.look, "zoom", self._magnify**share)
                self._magnify **= 1 - share
                player.set_look(center=camera.center + share * way, zoom=zoom)

    def _explain(self) -> None:
        sim = self._player.sim
        inspector, state = sim.preset.model.inspector, sim.state
        assert inspector is not None
        self._explained = sim.steps, self._player.edits
        identities = inspector.identities(state)
        rows = [int(row) for pick in self._picks for row in np.flatnonzero(identities == pick)]
        if len(rows) == len(self._picks):
            self.inspection = inspector.explain(sim.params, state, rows)
        else:
            self._player.desk.tell("The picked particle is gone")
            self._let_go()

    def _let_go(self) -> None:
        self._player.set_look(**self._framing)
        self._picks, self._framing, self.inspection, self.following = [], {}, None, False


def _magnification(inspection: Inspection, camera: Camera) -> float:
    """The zoom that makes an inspection's lines large enough to read."""
    lines = [shape.points for shape in inspection.shapes if isinstance(shape, Line)]
    focus = camera.to_pixels(inspection.focus[None])
    reaches = [np.nan_to_num(camera.to_pixels(line) - focus) for line in lines]
    reach = max((np.abs(offsets).max(initial=1) for offsets in reaches), default=np.inf)
    return float(np.clip(WANTED_REACH * camera.size[1] / reach, 1, MOST_MAGNIFIED))
