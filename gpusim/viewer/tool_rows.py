"""The panel's rows for stamps, and for the aids that a model declares."""

from collections.abc import Callable
from functools import partial

from imgui_bundle import imgui

from gpusim.model.look import Look
from gpusim.render.theme import Theme
from gpusim.viewer import controls
from gpusim.viewer.aid_commands import view_from
from gpusim.viewer.workspace import Workspace

AT_REST = "at rest"


def stamps(workspace: Workspace, theme: Theme, buttons: Callable[[dict[str, str]], None]) -> None:
    """`buttons` makes a row of buttons that press keys."""
    brush, keys = workspace.player.sim.preset.brush, {}
    if workspace.pointer.stamps.offered:
        workspace.pointer.stamps.draw_palette(theme)
        keys = {"Turn": "U", "Flip": "Y"}
    if brush is not None and brush.clear is not None:
        keys["Clear"] = "X"
    if keys:
        buttons(keys)


def aids(workspace: Workspace, rows: controls.Controls, change: controls.Change) -> None:
    sim, model = workspace.player.sim, workspace.player.sim.preset.model
    if model.aids:
        imgui.separator_text("Show")
    for name in model.aids:
        if name != "view_from" or model.viewpoints is None:
            rows.row(sim.look, name, change)
            continue
        controls.label(name, f"{Look.declared()[name].meaning}.")
        imgui.set_next_item_width(-1)
        listed = list(dict.fromkeys([AT_REST, *model.viewpoints.listed(sim.params)]))
        if (chosen := controls.choice(name, sim.look.view_from or AT_REST, listed)) is not None:
            viewpoint = "" if chosen == AT_REST else chosen
            workspace.player.actions.add(partial(view_from, workspace.player, viewpoint))
