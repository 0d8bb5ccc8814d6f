"""The panel, made from what the model, its brush and the look declare."""

from collections.abc import Callable
from functools import partial
from typing import Any

from imgui_bundle import ImVec2, imgui

from gpusim.model.look import AIDS, CAMERA, Look
from gpusim.model.palettes import SUGGESTED_PALETTES, hex_color
from gpusim.render.theme import Theme
from gpusim.viewer import commands, controls
from gpusim.viewer.commands import view_from
from gpusim.viewer.gui import FIXED_WINDOW, em, heading, paragraph, tooltip
from gpusim.viewer.keys import BY_NAME, press
from gpusim.viewer.plots import Plots
from gpusim.viewer.tables import TableEditor
from gpusim.viewer.workspace import Workspace

WIDTH = 21.5  # font sizes
CRAMPED = 35  # font sizes of height; with less, large text hides the description and Measures
MIN_PAGE_HEIGHT = 5  # font sizes of height; where that doesn't fit, the whole panel scrolls

AT_REST = "at rest"


class Panel:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._player = workspace, workspace.player
        self.plotting = self._picking = False  # the latter: a drag in the color picker
        self.plots = Plots(workspace.player)
        self._controls, self._tables = controls.Controls(), TableEditor(self._change_entry)
        self._foot = 0.0  # the height of what lies under the tabs, as of the last frame
        self._cramped = False

    @property
    def covered(self) -> float:
        """The width of the window that the panel hides."""
        return round(em(WIDTH)) if self._workspace.panel_open else 0

    def draw(self, theme: Theme) -> None:
        room = imgui.get_io().display_size
        imgui.set_next_window_pos(ImVec2(room.x - self.covered, -1))  # only its left border shows
        imgui.set_next_window_size(ImVec2(self.covered + 1, room.y + 2))
        imgui.set_next_window_bg_alpha(1)
        imgui.push_style_var(imgui.StyleVar_.window_rounding, 0)
        imgui.begin("panel", flags=FIXED_WINDOW)
        imgui.pop_style_var()
        is_enlarged = imgui.get_style().font_scale_main > 1
        was_cramped, self._cramped = self._cramped, is_enlarged and room.y < em(CRAMPED)
        self._head()
        if imgui.begin_tab_bar("tabs"):
            for title, page in {
                "Rule": self._rule,
                "Look": self._look,
                "Tools": self._tools,
            }.items():
                if imgui.begin_tab_item(title)[0]:
                    height = max(
                        imgui.get_content_region_avail().y - self._foot, em(MIN_PAGE_HEIGHT)
                    )
                    imgui.begin_child(title, ImVec2(0, height), 0, imgui.WindowFlags_.no_nav)
                    page(theme)
                    imgui.end_child()
                    imgui.end_tab_item()
            imgui.end_tab_bar()
        top = imgui.get_cursor_pos_y()
        if self._cramped != was_cramped:
            imgui.set_next_item_open(was_cramped)
        self.plotting = imgui.tree_node_ex("Measures", _SECTION_FLAGS)
        if self.plotting:
            self.plots.draw(theme)
        self._foot = imgui.get_cursor_pos_y() - top
        imgui.end()

    def _head(self) -> None:
        preset = self._player.run.preset
        imgui.set_next_item_width(-1)
        if (name := controls.choice("preset", preset.name, self._workspace.presets)) is not None:
            self._player.actions.add(partial(self._workspace.open, name), anytime=True)
        heading(preset.title or preset.name, 1.25)
        if preset.description and not self._cramped:
            paragraph(preset.description, size=0.94)
        pause = "Play" if self._player.paused else "Pause"
        self._buttons({pause: "Space", "Restart": "R", "Reseed": "N", "Mutate": "M", "Undo": "Z"})
        imgui.spacing()

    def _rule(self, theme: Theme) -> None:
        sim = self._player.sim
        if tables := sim.run.tables:
            self._tables.draw(sim.run.preset, tables, theme)
        declared = sim.params.declared()
        live = [name for name in declared if not declared[name].restarts]
        self._controls.rows(sim.params, live, self._change_rule)
        imgui.separator_text("Start")
        self._controls.rows(sim.params, [n for n in declared if n not in live], self._change_rule)
        controls.label("seed", "Fixes the start and every random choice.")
        if (seed := controls.entry("seed", str(sim.seed))) is not None:
            self._player.actions.add(partial(self._player.restart, seed))

    def _look(self, theme: Theme) -> None:
        sim, change = self._player.sim, self._change_look
        if imgui.checkbox("Light look for projectors", self._player.projector)[0]:
            press(self._workspace, "L")
        tooltip("Ink on white, in colors that color-blind eyes tell apart (L).")
        self._controls.row(sim.look, "palette", change, SUGGESTED_PALETTES)
        self._controls.row(sim.look, "color_by", change, sim.run.preset.model.colorings)
        self._background()
        shown = ("palette", "color_by", "background", *CAMERA, *AIDS)
        self._controls.rows(sim.look, [n for n in Look.declared() if n not in shown], change)
        imgui.separator_text("Camera")
        self._controls.rows(sim.look, CAMERA, change)

    def _background(self) -> None:
        """A swatch that opens a color picker, and a field for a name or #rrggbb."""
        look = self._player.sim.look
        controls.label("background", f"{Look.declared()['background'].meaning}.")
        flags = imgui.ColorEditFlags_.no_inputs | imgui.ColorEditFlags_.no_options
        picked, rgb = imgui.color_edit3("##background swatch", [*look.background_color], flags)
        # The picker reports a change in every frame for as long as a text in it is unfinished.
        if picked and (color := hex_color(rgb)) != look.background:
            self._change_look("background", color, not self._picking)
            self._picking = True
        self._picking &= imgui.is_any_item_active()
        imgui.same_line()
        if (typed := controls.entry("background", look.background)) is not None:
            self._change_look("background", typed, True)

    def _tools(self, theme: Theme) -> None:
        workspace = self._workspace
        model = self._player.run.preset.model
        actions = self._player.actions
        if (brush := self._player.run.preset.brush) is not None:
            imgui.separator_text("Brush")
            paragraph(f"{brush.help}.")
            stamps(workspace, theme, self._buttons)
            setter = partial(workspace.pointer.set_setting, brush.settings)
            settings = workspace.pointer.settings(brush.settings)
            self._controls.rows(
                settings,
                settings.declared(),
                lambda name, value, _: actions.add(partial(setter, name, value), anytime=True),
            )
        aids(workspace, self._controls, self._change_look)
        if model.inspector is not None:
            imgui.separator_text("Inspector")
            paragraph(f"{model.inspector.help}.")
            if imgui.checkbox("Inspect", workspace.selection.active)[0]:
                press(workspace, "I")
            imgui.same_line(spacing=em())
            _, workspace.selection.following = imgui.checkbox(
                "Follow", workspace.selection.following
            )
        imgui.separator_text("Save in the current folder")
        if imgui.button("Preset", ImVec2(-1, 0)):
            actions.add(partial(workspace.save, ".toml"))
        tooltip("The rule, seed, look, framing and keys as they are now.")
        video = "Video" if workspace.canvas.recording is None else "Stop video"
        self._buttons({"Snapshot": "S", "Picture": "P", video: "V"})
        imgui.separator_text("Library")
        self._buttons({"Open": "O", "Save as": "Shift+S"})

    def _buttons(self, keys: dict[str, str]) -> None:
        """A row of buttons that press keys."""
        gap = imgui.get_style().item_spacing.x
        width = (imgui.get_content_region_avail().x + gap) / len(keys) - gap
        imgui.push_style_var_x(imgui.StyleVar_.frame_padding, 0)
        for index, (title, key) in enumerate(keys.items()):
            if index:
                imgui.same_line()
            if imgui.button(title, ImVec2(width, 0)):
                press(self._workspace, key)
            tooltip(f"{key}: {BY_NAME[key].help}")
        imgui.pop_style_var()

    def _change_rule(self, name: str, value: Any, first: bool) -> None:
        self._player.actions.add(partial(self._player.set_rule, {name: value}, first=first))

    def _change_look(self, name: str, value: Any, first: bool) -> None:
        self._player.actions.add(
            partial(self._player.set_look, first=first, is_work=True, **{name: value}), anytime=True
        )

    def _change_entry(self, name: str, cell: tuple[int, int], value: Any, first: bool) -> None:
        self._player.actions.add(
            partial(commands.set_entry, self._player, name, cell, value, first=first)
        )


_SECTION_FLAGS = (
    imgui.TreeNodeFlags_.default_open
    | imgui.TreeNodeFlags_.no_tree_push_on_open
    | imgui.TreeNodeFlags_.span_avail_width
)


def stamps(workspace: Workspace, theme: Theme, buttons: Callable[[dict[str, str]], None]) -> None:
    """Draw the rows for the brush's stamps. `buttons` makes a row of buttons that press keys."""
    brush, keys = workspace.player.run.preset.brush, {}
    if workspace.pointer.stamps.offered:
        workspace.pointer.stamps.draw_palette(theme)
        keys = {"Turn": "U", "Flip": "Y"}
    if brush is not None and brush.clear is not None:
        keys["Clear"] = "X"
    if keys:
        buttons(keys)


def aids(workspace: Workspace, rows: controls.Controls, change: controls.Change) -> None:
    sim, model = workspace.player.sim, workspace.player.run.preset.model
    if model.teaching.look_keys:
        imgui.separator_text("Show")
    for name in model.teaching.look_keys:
        if name != "view_from" or model.teaching.viewpoints is None:
            choices = {"cells_by": model.cell_colorings, "cell_palette": SUGGESTED_PALETTES}
            rows.row(sim.look, name, change, choices.get(name, ()))
            continue
        controls.label(name, f"{Look.declared()[name].meaning}.")
        imgui.set_next_item_width(-1)
        listed = list(dict.fromkeys([AT_REST, *model.teaching.viewpoints.listed(sim.params)]))
        if (chosen := controls.choice(name, sim.look.view_from or AT_REST, listed)) is not None:
            viewpoint = "" if chosen == AT_REST else chosen
            workspace.player.actions.add(partial(view_from, workspace.player, viewpoint))
