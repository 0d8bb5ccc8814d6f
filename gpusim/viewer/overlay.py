"""Everything that lies over the picture, built anew for each frame."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from imgui_bundle import imgui

from gpusim.palettes import linear_light, srgb_color
from gpusim.render.renderer import LIGHT_BACKGROUND
from gpusim.viewer import hud
from gpusim.viewer.gui import DARK, LIGHT, Gui, Theme
from gpusim.viewer.shapes import draw_shapes

if TYPE_CHECKING:
    from gpusim.viewer.app import Viewer

INTRODUCTION = 7.0  # seconds
POINTER_REST = 2.0  # seconds after which the pointer hides, in fullscreen


class Overlay:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._gui = viewer, Gui(viewer.window)
        self.helping = False
        self._opened, self._opened_at = viewer.player.opened, time.perf_counter()
        self._pointer_moved_at = -POINTER_REST

    @property
    def typing(self) -> bool:
        return imgui.get_io().want_text_input

    def toggle_help(self) -> None:
        self.helping = not self.helping

    def draw(self) -> None:
        """Fill the window: the picture, and all this on it."""
        viewer = self._viewer
        brightness = linear_light(srgb_color(viewer.player.sim.look.background)).mean()
        theme = LIGHT if brightness > LIGHT_BACKGROUND else DARK
        with self._gui.frame(theme):
            density = imgui.get_io().display_framebuffer_scale.x
            viewer.canvas.shift = round(viewer.panel.covered * density / 2)
            viewer.canvas.show(viewer.window.pixels)
            viewer.pointer.read(theme)
            if viewer.panel.open:
                viewer.panel.draw(theme)
            self._cards(theme)
            self._hide_resting_pointer()

    def _cards(self, theme: Theme) -> None:
        viewer, player, lens = self._viewer, self._viewer.player, self._viewer.lens
        preset, covered = player.sim.preset, viewer.panel.covered
        if player.opened is not self._opened:
            self._opened, self._opened_at = player.opened, time.perf_counter()
        introduction_left = self._opened_at + INTRODUCTION - time.perf_counter()
        if lens.active and preset.model.inspector is not None:
            hud.inspection(preset.model.inspector, lens.inspection, theme)
            if lens.inspection is not None:
                draw_shapes(lens.inspection.shapes, viewer.canvas, theme)
        elif introduction_left > 0 and not (viewer.tour or viewer.panel.open or self.helping):
            hud.introduction(preset, min(introduction_left / hud.FADE_OUT, 1), theme)
        if viewer.tour is None or viewer.panel.open or viewer.canvas.recording is not None:
            hud.status(player, viewer.canvas, viewer.pace.pictures_per_second, theme, covered)
        else:
            hud.caption(preset, viewer.tour.dim, theme, covered)
        if self.helping:
            hud.help_card(preset, covered)
        hud.message(player, theme, covered)

    def _hide_resting_pointer(self) -> None:
        viewer, now = self._viewer, time.perf_counter()
        if any(imgui.get_io().mouse_delta):
            self._pointer_moved_at = now
        presenting = viewer.window.fullscreen and not (viewer.panel.open or viewer.lens.active)
        if presenting and now - self._pointer_moved_at > POINTER_REST:
            imgui.set_mouse_cursor(imgui.MouseCursor_.none)
