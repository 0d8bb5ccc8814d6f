"""A model's annotations and its readout, kept up with the picture."""

import time
from weakref import ref

from imgui_bundle import imgui

from gpusim.model.arrays import State
from gpusim.model.interaction import Shape, relative_to
from gpusim.model.picture import Picture
from gpusim.model.work import Work
from gpusim.viewer.canvas import Canvas
from gpusim.viewer.gui import card, em, heading
from gpusim.viewer.player import Player
from gpusim.viewer.plots import TIME_SHARE

READOUT_SIZE = 1.6  # font sizes


class Aids:
    def __init__(self, player: Player, canvas: Canvas) -> None:
        self._player, self._canvas = player, canvas
        self.shapes: list[Shape] = []
        self.readings: dict[str, str] = {}
        self._annotated: Picture | None = None
        self._first: tuple[object, State] = None, {}  # and what it is the first state of
        self._counts: dict[str, str] = {}
        self._counted: tuple[object, int, int] | None = None  # the playback, revision and step
        self._count_due = 0.0

    def update(self) -> Work[None]:
        """Right after the canvas has drawn."""
        if self._canvas.picture is not self._annotated:
            self._annotated, self.shapes = self._canvas.picture, self._shapes(self._canvas.picture)
        sim, readings = self._player.sim, {}
        if (readout := sim.run.preset.model.teaching.readout) is not None and sim.look.readout:
            yield from self._count(readout.counts)
            readings = {**readout.clock(sim.params, sim.steps, sim.time), **self._counts}
        if viewpoint := self._canvas.picture.viewpoint:
            readings["seen from"] = viewpoint
        self.readings = readings

    def _shapes(self, picture: Picture) -> list[Shape]:
        sim = self._player.sim
        annotations, look = sim.run.preset.model.teaching.annotations, sim.look
        if annotations is None or not annotations.wanted(sim.params, look):
            self._first = None, {}
            return []
        state = sim.run.checked_stepper().read()
        state = relative_to(sim.run.preset.origin(state), state)
        drawn = picture.positions()  # in slow motion, they lie between two steps
        if drawn is not None and drawn.shape == state["position"].shape:
            state["position"] = drawn
        scene = ref(self._player.playback), len(state["position"]), bool(look.force_arrows)
        if scene != self._first[0]:
            self._first = scene, state
        return list(annotations.shapes(sim.params, look, state, self._first[1]))

    def _count(self, measures: tuple[str, ...]) -> Work[None]:
        """Take the readout's counts for each picture, unless that would slow a playing run."""
        player, started = self._player, time.perf_counter()
        moment = ref(player.playback), player.run.revision, player.sim.steps
        is_new = self._counted is None or self._counted[0] != moment[0]
        if moment == self._counted or not (is_new or player.still or started > self._count_due):
            return
        measured = (yield from player.run.measuring()) if measures else {}
        self._counted, self._counts = moment, {name: f"{measured[name]:,.0f}" for name in measures}
        self._count_due = started + (time.perf_counter() - started) / TIME_SHARE

    def draw_readout(self, covered: float) -> None:
        """Draw the readout at the top right, under a twin's charts."""
        if not self.readings:
            return
        top = self._canvas.corner[1] / imgui.get_io().display_framebuffer_scale.y
        with card("readout", (1, 0), covered=covered, raised=-top / em()):
            for name, text in self.readings.items():
                imgui.text_disabled(name)
                heading(text, READOUT_SIZE)
