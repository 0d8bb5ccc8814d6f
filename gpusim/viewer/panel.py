"""The panel, made from what the model, its brush and the look declare."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

from imgui_bundle import ImVec2, imgui

from gpusim.look import Look
from gpusim.palettes import PALETTES, srgb_color
from gpusim.viewer import controls
from gpusim.viewer.gui import Theme, em, heading, paragraph, tooltip
from gpusim.viewer.keys import BY_NAME
from gpusim.viewer.plots import Plots
from gpusim.viewer.tables import TableEditor

if TYPE_CHECKING:
    from gpusim.viewer.app import Viewer

WIDTH = 21.5  # font sizes
CAMERA = ("center", "zoom", "yaw", "pitch", "spin", "follow")
_FLAGS = imgui.WindowFlags_.no_decoration | imgui.WindowFlags_.no_move | imgui.WindowFlags_.no_nav


class Panel:
    def __init__(self, viewer: Viewer) -> None:
        self._viewer, self._player = viewer, viewer.player
        self.open = self.plotting = False
        self.plots = Plots(viewer.player)
        self._controls, self._tables = controls.Controls(), TableEditor(self._change_entry)
        self._foot = 0.0  # the height of what lies under the tabs, as of the last frame

    @property
    def covered(self) -> float:
        """The width of the window that the panel hides."""
        return round(em(WIDTH)) if self.open else 0

    def toggle(self) -> None:
        self.open = not self.open

    def draw(self, theme: Theme) -> None:
        room = imgui.get_io().display_size
        imgui.set_next_window_pos(ImVec2(room.x - self.covered, -1))  # only its left border shows
        imgui.set_next_window_size(ImVec2(self.covered + 1, room.y + 2))
        imgui.set_next_window_bg_alpha(1)
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        imgui.begin("panel", flags=_FLAGS)
        imgui.pop_style_var()
        self._head()
        if imgui.begin_tab_bar("tabs"):
            for title, page in {
                "Rule": self._rule,
                "Look": self._look,
                "Tools": self._tools,
            }.items():
                if imgui.begin_tab_item(title)[0]:
                    imgui.begin_child(title, ImVec2(0, -self._foot), 0, imgui.WindowFlags_.no_nav)
                    page(theme)
                    imgui.end_child()
                    imgui.end_tab_item()
            imgui.end_tab_bar()
        top = imgui.get_cursor_pos_y()
        self.plotting = imgui.tree_node_ex("Measures", _SECTION_FLAGS)
        if self.plotting:
            self.plots.draw(theme)
        self._foot = imgui.get_cursor_pos_y() - top
        imgui.end()

    def _head(self) -> None:
        preset = self._player.sim.preset
        imgui.set_next_item_width(-1)
        if (name := controls.choice("preset", preset.name, self._viewer.presets)) is not None:
            self._player.desk.ask(partial(self._viewer.open, name), anytime=True)
        heading(preset.title or preset.name, 1.25)
        if preset.description:
            paragraph(preset.description, size=0.94)
        pause = "Play" if self._player.paused else "Pause"
        self._buttons({pause: "Space", "Restart": "R", "Reseed": "N", "Mutate": "M", "Undo": "Z"})
        imgui.spacing()

    def _rule(self, theme: Theme) -> None:
        sim = self._player.sim
        if self._player.tables:
            self._tables.draw(sim.preset, self._player.tables, theme)
        declared = sim.params.declared()
        live = [name for name in declared if not declared[name].restarts]
        self._controls.rows(sim.params, live, self._change_rule)
        imgui.separator_text("Start")
        self._controls.rows(sim.params, [n for n in declared if n not in live], self._change_rule)
        controls.label("seed", "Fixes the start and every random choice.")
        if (seed := controls.entry("seed", str(sim.seed))) is not None:
            self._player.desk.ask(partial(self._player.restart, seed))

    def _look(self, theme: Theme) -> None:
        sim, change = self._player.sim, self._change_look
        if imgui.checkbox("Light look for projectors", self._player.projector)[0]:
            self._viewer.press("L")
        tooltip("Ink on white, in colors that color-blind eyes tell apart (L).")
        self._controls.row(sim.look, "palette", change, [*PALETTES, "viridis", "magma", "turbo"])
        self._controls.row(sim.look, "color_by", change, sim.preset.model.colorings)
        controls.label("background", f"{Look.declared()['background'].help}.")
        imgui.set_next_item_width(-1)
        flags = imgui.ColorEditFlags_.display_hex | imgui.ColorEditFlags_.no_options
        picked, rgb = imgui.color_edit3("##background", [*srgb_color(sim.look.background)], flags)
        if picked:
            change("background", "#" + bytes(round(255 * part) for part in rgb).hex(), True)
        shown = ("palette", "color_by", "background", *CAMERA)
        self._controls.rows(sim.look, [n for n in Look.declared() if n not in shown], change)
        imgui.separator_text("Camera")
        self._controls.rows(sim.look, CAMERA, change)

    def _tools(self, theme: Theme) -> None:
        viewer, model, desk = self._viewer, self._player.sim.preset.model, self._player.desk
        if model.brush is not None:
            imgui.separator_text("Brush")
            paragraph(f"{model.brush.help}.")
            setter = partial(viewer.pointer.set_setting, model.brush.settings)
            settings = viewer.pointer.settings(model.brush.settings)
            self._controls.rows(
                settings,
                settings.declared(),
                lambda name, value, _: desk.ask(partial(setter, name, value), anytime=True),
            )
        if model.inspector is not None:
            imgui.separator_text("Inspector")
            paragraph(f"{model.inspector.help}.")
            if imgui.checkbox("Inspect", viewer.lens.active)[0]:
                viewer.press("I")
            imgui.same_line(spacing=em())
            _, viewer.lens.following = imgui.checkbox("Follow", viewer.lens.following)
        imgui.separator_text("Save in the current folder")
        if imgui.button("Preset", ImVec2(-1, 0)):
            desk.ask(partial(viewer.save, ".toml"))
        tooltip("The rule, seed, look and framing as they are now.")
        video = "Video" if viewer.canvas.recording is None else "Stop video"
        self._buttons({"Snapshot": "S", "Picture": "P", video: "V"})

    def _buttons(self, keys: dict[str, str]) -> None:
        """A row of buttons that press keys."""
        gap = imgui.get_style().item_spacing.x
        width = (imgui.get_content_region_avail().x + gap) / len(keys) - gap
        imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
        for index, (title, key) in enumerate(keys.items()):
            if index:
                imgui.same_line()
            if imgui.button(title, ImVec2(width, 0)):
                self._viewer.press(key)
            tooltip(f"{key}: {BY_NAME[key].help}")
        imgui.pop_style_var()

    def _change_rule(self, name: str, value: Any, first: bool) -> None:
        self._player.desk.ask(partial(self._player.set_rule, undoable=first, **{name: value}))

    def _change_look(self, name: str, value: Any, first: bool) -> None:
        self._player.desk.ask(partial(self._player.set_look, **{name: value}), anytime=True)

    def _change_entry(self, name: str, cell: tuple[int, int], value: Any, first: bool) -> None:
        self._player.desk.ask(partial(self._player.set_entry, name, cell, value, undoable=first))


_SECTION_FLAGS = (
    imgui.TreeNodeFlags_.default_open
    | imgui.TreeNodeFlags_.no_tree_push_on_open
    | imgui.TreeNodeFlags_.span_avail_width
)
