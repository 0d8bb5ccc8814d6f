"""Everything that lies over the picture, built anew for each frame."""

import time
from contextlib import nullcontext
from functools import partial

from imgui_bundle import imgui

from gpusim.model.interaction import Line
from gpusim.render.theme import Theme, theme_for
from gpusim.viewer import hud, inspector_card
from gpusim.viewer.explorer import Explorer
from gpusim.viewer.gui import Gui
from gpusim.viewer.keys import press
from gpusim.viewer.library_page import LibraryPage
from gpusim.viewer.panel import Panel
from gpusim.viewer.shapes import draw_shapes, within_picture
from gpusim.viewer.timeline import Timeline
from gpusim.viewer.twin_controls import TwinControls
from gpusim.viewer.workspace import Workspace

INTRODUCTION = 7.0  # seconds
POINTER_REST = 2.0  # seconds after which the timeline hides, and in fullscreen the pointer


class Overlay:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._gui = workspace, Gui(workspace.window)
        self.panel, self._timeline = Panel(workspace), Timeline(workspace.player)
        self._twin = TwinControls(workspace.player, workspace.canvas)
        self._library = LibraryPage(workspace)
        self._opened, self._opened_at = workspace.player.opened, time.perf_counter()
        self._pointer_moved_at = -POINTER_REST

    @property
    def typing(self) -> bool:
        return imgui.get_io().want_text_input

    def close(self) -> None:
        self._gui.close()

    def close_popup(self) -> bool:
        """Whether a list of choices was open."""
        if is_open := imgui.is_popup_open("", imgui.PopupFlags_.any_popup):
            imgui.internal.close_popup_to_level(0, True)
        return is_open

    def draw(self) -> None:
        """Fill the window: the picture, and all this on it."""
        workspace = self._workspace
        theme = theme_for(workspace.player.sim.look)
        with self._gui.frame(theme, workspace.text_size):
            if workspace.library is not None:
                self._library.draw(workspace.library, theme)
                hud.message(workspace.player, theme, 0, run_shown=False)
                return
            if workspace.explorer is not None:
                self._explorer(workspace.explorer, theme)
                return
            density = imgui.get_io().display_framebuffer_scale.x
            workspace.canvas.covered = round(self.panel.covered * density)
            workspace.canvas.show(workspace.window.pixels)
            with within_picture(workspace.canvas):
                self._shapes(theme)
                workspace.pointer.read(theme)
            if workspace.panel_open:
                self.panel.draw(theme)
            twin = workspace.player.playback.twin
            if twin is not None:
                self._twin.charts(twin)
            if self._shows_timeline():
                self._timeline.draw(theme, self.panel.covered)
                if twin is not None:
                    self._twin.card(twin, self.panel.covered)
            self._cards(theme)
            self._hide_resting_pointer()

    def _explorer(self, explorer: Explorer, theme: Theme) -> None:
        workspace, player = self._workspace, self._workspace.player
        rate = "paused" if player.paused else f"{workspace.pace.pictures_per_second:.0f} fps"
        explorer.show(workspace.window.pixels, theme, rate, partial(press, workspace))
        if workspace.help_open:
            hud.explorer_help()
        hud.message(player, theme, 0, run_shown=False)

    def _shows_timeline(self) -> bool:
        """A tour has its caption in that place."""
        workspace = self._workspace
        if (
            workspace.panel_open
            or self._timeline.active
            or imgui.get_io().want_capture_mouse
            or self.typing
        ):
            return True
        pointing = time.perf_counter() - self._pointer_moved_at < POINTER_REST
        return workspace.tour is None and (
            pointing or workspace.player.still or bool(workspace.player.failure)
        )

    def _shapes(self, theme: Theme) -> None:
        """An arrow of the inspector gives way to annotations of its color, which show the same."""
        workspace = self._workspace
        annotations = workspace.aids.shapes
        shown = {shape.tone for shape in annotations if isinstance(shape, Line)}
        inspected = [
            shape
            for shape in workspace.selection.shapes
            if not (isinstance(shape, Line) and shape.tone in shown)
        ]
        if annotations or inspected:
            draw_shapes([*annotations, *inspected], workspace.canvas, theme)

    def _cards(self, theme: Theme) -> None:
        workspace = self._workspace
        player = self._workspace.player
        selection = self._workspace.selection
        preset, covered = player.run.preset, self.panel.covered
        if player.opened is not self._opened:
            self._opened, self._opened_at = player.opened, time.perf_counter()
        introduction_left = self._opened_at + INTRODUCTION - time.perf_counter()
        if selection.active and preset.model.inspector is not None:
            # Text wraps, but a row of fields can't.
            fitted = self._gui.shrunk_to_fit("inspection", covered)
            with fitted if selection.values else nullcontext():
                inspector_card.draw(workspace, preset.model.inspector, theme)
        elif introduction_left > 0 and not (
            workspace.tour
            or workspace.panel_open
            or workspace.help_open
            or workspace.offered
            or player.playback.twin
        ):
            hud.introduction(preset, min(introduction_left / hud.FADE_OUT, 1), theme)
        if workspace.tour is None or workspace.panel_open or workspace.canvas.recording is not None:
            hud.status(player, workspace.canvas, workspace.pace.pictures_per_second, theme, covered)
        else:
            shown = workspace.tour.captioned(preset)
            hud.caption(shown, workspace.canvas.picture, workspace.tour.dim, theme, covered)
        if workspace.help_open:
            with self._gui.shrunk_to_fit("help", covered):
                hud.help_card(preset, covered)
        elif workspace.offered:
            hud.offer(workspace, covered)
        else:
            workspace.aids.draw_readout(covered)
        hud.message(player, theme, covered, at_top=workspace.tour is not None)

    def _hide_resting_pointer(self) -> None:
        workspace, now = self._workspace, time.perf_counter()
        if any(imgui.get_io().mouse_delta):
            self._pointer_moved_at = now
        presenting = workspace.window.fullscreen and not (
            workspace.panel_open or workspace.selection.active
        )
        if presenting and now - self._pointer_moved_at > POINTER_REST:
            imgui.set_mouse_cursor(imgui.MouseCursor_.none)
