"""All that the keyboard does, in one table, which is also the help."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from gpusim.models import MODELS
from gpusim.palettes import PALETTES
from gpusim.viewer.camera_moves import fitted, scaled

if TYPE_CHECKING:
    from gpusim.viewer.app import Viewer

TRAIL_FADE = 0.05  # for a preset that has no trails of its own


class Key(NamedTuple):
    names: tuple[str, ...]
    help: str
    action: Callable[[Viewer], object]
    anytime: bool = True  # it leaves the run's state alone, so it works during a slow step
    repeats: bool = False  # while held


def _change_speed(factor: float, viewer: Viewer) -> None:
    speed = scaled(viewer.player.sim.look, "steps_per_frame", factor)
    viewer.player.set_look(steps_per_frame=speed)
    viewer.player.desk.tell(f"Steps per frame: {speed:g}")


def _toggle_trails(viewer: Viewer) -> None:
    player = viewer.player
    own = player.opened.look.fade
    player.set_look(fade=1 if player.sim.look.fade < 1 else own if own < 1 else TRAIL_FADE)
    player.desk.tell("Trails on" if player.sim.look.fade < 1 else "Trails off")


def _next_palette(viewer: Viewer) -> None:
    player = viewer.player
    palettes = list(dict.fromkeys([*PALETTES, player.opened.look.palette, player.sim.look.palette]))
    palette = palettes[(palettes.index(player.sim.look.palette) + 1) % len(palettes)]
    player.set_look(palette=palette)
    player.desk.tell(f"Palette: {palette}")


def _fit(viewer: Viewer) -> None:
    viewer.lens.following = False
    viewer.player.set_look(**fitted(viewer.player.sim.look, viewer.player.opened.look))


def _escape(viewer: Viewer) -> None:
    if viewer.window.fullscreen:
        viewer.window.toggle_fullscreen()
    else:
        viewer.window.close()


def _open_model(name: str, viewer: Viewer) -> None:
    viewer.open(next(preset for preset in viewer.presets if preset.startswith(f"{name}/")))


KEYS = {
    "Presets": [
        *(Key((str(m.hotkey),), m.name, partial(_open_model, m.name)) for m in MODELS.values()),
        Key(("Left", "PageUp"), "previous preset", lambda v: v.turn(-1)),
        Key(("Right", "PageDown"), "next preset", lambda v: v.turn(1)),
    ],
    "Run": [
        Key(("Space",), "pause", lambda v: v.player.toggle_pause()),
        Key((".",), "one step", lambda v: v.step_once(), anytime=False, repeats=True),
        Key(("+", "="), "faster", partial(_change_speed, 2)),
        Key(("-",), "slower", partial(_change_speed, 0.5)),
        Key(("R",), "restart", lambda v: v.player.restart(), anytime=False),
        Key(("N",), "restart with a new seed", lambda v: v.player.reseed(), anytime=False),
        Key(("M",), "mutate the rule", lambda v: v.player.mutate(), anytime=False),
        Key(("Z",), "undo a change to the rule", lambda v: v.player.undo(), anytime=False),
    ],
    "Picture": [
        Key(("T",), "trails on and off", _toggle_trails),
        Key(("C",), "next palette", _next_palette),
        Key(("L",), "light look for projectors", lambda v: v.player.toggle_projector()),
        Key(("0",), "fit the view", _fit),
        Key(("S",), "save a snapshot", lambda v: v.save(".npz"), anytime=False),
        Key(("P",), "save a picture", lambda v: v.save_picture(), anytime=False),
        Key(("V",), "start and stop a video", lambda v: v.toggle_video(), anytime=False),
    ],
    "Window": [
        Key(("Tab",), "panel", lambda v: v.panel.toggle()),
        Key(("I",), "inspector", lambda v: v.lens.toggle()),
        Key(("H", "F1"), "this help", lambda v: v.overlay.toggle_help()),
        Key(("F", "F11"), "fullscreen", lambda v: v.window.toggle_fullscreen()),
        Key(("Esc",), "leave fullscreen, else quit", _escape),
        Key(("Q",), "quit", lambda v: v.window.close()),
    ],
}
BY_NAME = {name: key for group in KEYS.values() for key in group for name in key.names}
