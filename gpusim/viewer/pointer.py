"""The pointer over the picture: the camera, the model's brush and the inspector's picks."""

from functools import partial

import numpy as np
from imgui_bundle import imgui
from numpy.typing import NDArray

from gpusim.interaction import Line, Point, Stroke
from gpusim.params import Params
from gpusim.viewer import camera_moves
from gpusim.viewer.canvas import Canvas
from gpusim.viewer.gui import Theme
from gpusim.viewer.inspector import Lens
from gpusim.viewer.player import Player
from gpusim.viewer.shapes import draw_shapes

LEFT, RIGHT, MIDDLE = range(3)
ZOOM_PER_NOTCH = 1.2


class Pointer:
    def __init__(self, player: Player, canvas: Canvas, lens: Lens) -> None:
        self._player, self._canvas, self._lens = player, canvas, lens
        self._settings: dict[type[Params], Params] = {}  # of each brush that has been used
        self._pixel = np.zeros(2)
        self._stroke_start: Point | None = None

    def settings(self, kind: type[Params]) -> Params:
        return self._settings.get(kind) or self._settings.setdefault(kind, kind())

    def set_setting(self, kind: type[Params], name: str, value: object) -> None:
        self._settings[kind] = self.settings(kind).changed({name: value})

    def read(self, theme: Theme) -> None:
        """Turn this frame's input into requests."""
        io, ask = imgui.get_io(), self._player.desk.ask
        before = self._pixel
        if imgui.is_mouse_pos_valid():
            self._pixel = np.multiply(tuple(io.mouse_pos), tuple(io.display_framebuffer_scale))
            self._pixel[0] += self._canvas.shift
        if io.want_capture_mouse:
            return
        if io.mouse_wheel:
            ask(partial(self._zoom, self._pixel, ZOOM_PER_NOTCH**io.mouse_wheel), anytime=True)
        for button in RIGHT, MIDDLE:
            held = imgui.is_mouse_down(button) or imgui.is_mouse_released(button)
            if held and not imgui.is_mouse_clicked(button) and (self._pixel != before).any():
                may_orbit = button == RIGHT and not io.key_shift
                ask(partial(self._drag, self._pixel - before, may_orbit), anytime=True)
        if not self._lens.active:
            self._read_brush(theme, io.key_shift)
        elif imgui.is_mouse_clicked(LEFT):
            ask(partial(self._lens.pick, self._canvas.camera, self._pixel))

    def _read_brush(self, theme: Theme, inverted: bool) -> None:
        brush, desk = self._player.sim.preset.model.brush, self._player.desk
        pressed, held = imgui.is_mouse_clicked(LEFT), imgui.is_mouse_down(LEFT)
        if brush is None or (self._stroke_start is None and not pressed):
            self._stroke_start = None
            return
        end = self._canvas.camera.to_world((self._pixel[0], self._pixel[1]))
        start = end if pressed or self._stroke_start is None else self._stroke_start
        if brush.aimed:
            due = not held
            draw_shapes([Line(np.array([start, end]), "first", arrow=True)], self._canvas, theme)
        elif held:
            due = pressed or not desk.waiting  # strokes must not pile up behind a slow step
        else:
            due = bool((start != end).any())
        if due:
            desk.ask(partial(self._paint, Stroke(start, end, inverted, self._player.random)))
        self._stroke_start = (end if due else start) if held else None

    def _paint(self, stroke: Stroke) -> None:
        sim = self._player.sim
        if (brush := sim.preset.model.brush) is not None:
            settings = self.settings(brush.settings)
            self._player.paint(brush.apply(sim.params, sim.state, settings, stroke))

    def _zoom(self, pixel: NDArray[np.float64], factor: float) -> None:
        camera, look = self._canvas.camera, self._player.sim.look
        if self._lens.following or look.follow:  # something else decides on the center
            self._player.set_look(zoom=camera_moves.scaled(look, "zoom", factor))
        else:
            self._player.set_look(**camera_moves.zoomed(camera, look, pixel, factor))

    def _drag(self, pixels: NDArray[np.float64], may_orbit: bool) -> None:
        camera = self._canvas.camera
        if may_orbit and camera.frame.deep:
            self._player.set_look(**camera_moves.orbited(camera, self._player.sim.look, pixels))
        else:
            self._lens.following = False
            self._player.set_look(**camera_moves.panned(camera, pixels))
