"""`python probe.py REPORT ARGUMENT...` is the real command line, watched.

After each picture it writes to REPORT what the window holds and where its widgets lie, so that a
test can aim the real pointer and wait for the outcome. It changes nothing.
"""

import json
import sys
import weakref
from pathlib import Path

from gpusim.cli import main
from gpusim.viewer.app import Viewer

from imgui_bundle import imgui  # isort: skip

REPORT = Path(sys.argv[1])
widgets = {}
tally = {"shown": 0, "moved": 0, "steps": 0}  # pictures; those with new steps in them; the step
alive = weakref.WeakSet()  # the runs and renderers that have not been freed


def locate(function_name):
    """Note each such widget's box, under its label."""
    build = getattr(imgui, function_name)

    def located(label, *arguments, **options):
        corner = imgui.get_cursor_screen_pos()
        outcome = build(label, *arguments, **options)
        if function_name == "begin_combo" and outcome:  # the last item is now its list
            box = [*corner, corner.x + 20, corner.y + 10]
        else:
            box = [*imgui.get_item_rect_min(), *imgui.get_item_rect_max()]
        widgets[label.removeprefix("##")] = box
        return outcome

    setattr(imgui, function_name, located)


def present(viewer, build=Viewer._present):
    widgets.clear()
    build(viewer)
    player, sim, lens, io = viewer.player, viewer.player.sim, viewer.lens, imgui.get_io()
    moved = sim.steps != tally["steps"] and not viewer._attending
    tally.update(shown=tally["shown"] + 1, moved=tally["moved"] + moved, steps=sim.steps)
    alive.update([sim, viewer.canvas.renderer])
    report = {
        "alive": len(alive),
        **tally,
        "name": sim.preset.name,
        "seed": sim.seed,
        "params": dict(sim.params),
        "look": dict(sim.look),
        "tables": {name: table.tolist() for name, table in player.tables.items()},
        "backend": sim.backend.name,
        "paused": player.paused,
        "edits": player.edits,
        "failure": player.failure,
        "message": player.desk.message.text,
        "idle": not player.desk.waiting,
        "mid_step": viewer._attending,
        "size": viewer.canvas.renderer.size,
        "fullscreen": viewer.window.fullscreen,
        "recorded": viewer.canvas.recording and viewer.canvas.recording.frames,
        "helping": viewer.overlay.helping,
        "typing": viewer.overlay.typing,
        "panel": viewer.panel.open,
        "plotted": viewer.panel.plots.steps,
        "inspecting": lens.active,
        "inspection": lens.inspection and lens.inspection.text,
        "focus": lens.inspection and lens.inspection.focus.tolist(),
        "dim": viewer.tour and viewer.tour.dim,
        "pointer": [*io.mouse_pos],
        "pointer_hidden": imgui.get_mouse_cursor() == imgui.MouseCursor_.none,
        "buttons": [number + 1 for number, key in enumerate((0, 2, 1)) if imgui.is_mouse_down(key)],
        "widgets": widgets,
    }
    draft = REPORT.with_suffix(".part")
    draft.write_text(json.dumps(report))
    draft.replace(REPORT)


for name in [
    "begin_combo",
    "begin_tab_item",
    "button",
    "checkbox",
    "input_text",
    "invisible_button",
    "selectable",
    "slider_float",
    "tree_node_ex",
]:
    locate(name)
Viewer._present = present
main(sys.argv[2:])
