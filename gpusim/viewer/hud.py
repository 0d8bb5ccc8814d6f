"""The cards over the picture: status, caption, messages, inspection and help."""

import time

import numpy as np
from imgui_bundle import imgui

from gpusim.files.preset import Preset
from gpusim.interaction import Inspection, Inspector
from gpusim.look import FRAME_RATE
from gpusim.picture import Cells, Picture, Points
from gpusim.viewer.canvas import Canvas
from gpusim.viewer.gui import Theme, card, color, em, heading, paragraph
from gpusim.viewer.keys import KEYS
from gpusim.viewer.player import Player

FADE_OUT = 0.5  # seconds


def status(player: Player, canvas: Canvas, rate: float, theme: Theme, covered: float) -> None:
    sim = player.sim
    pace = "paused" if player.paused else "stopped" if player.failure else f"{rate:.0f} fps"
    facts = [*_amount(canvas.picture), f"step {sim.steps:,}", pace]
    if sim.backend.gpu is None:
        facts.append("on the CPU")
    with card("status", (0, 1), covered=covered):
        heading(sim.preset.name)
        imgui.same_line(spacing=em(0.8))
        imgui.text_disabled("  \u00b7  ".join(facts))
        if canvas.recording is not None:
            imgui.same_line(spacing=em(0.8))
            seconds = canvas.recording.frames / FRAME_RATE
            imgui.text_colored(color(theme.alarm), f"recording {seconds:.1f} s")


def introduction(preset: Preset, opacity: float, theme: Theme) -> None:
    """What a newcomer needs, for the first seconds of a preset."""
    with card("introduction", (0, 0), opacity):
        heading(preset.title or preset.name, 1.3)
        if preset.description:
            paragraph(preset.description, 26, color(theme.text))
        paragraph("H for the keys, Tab for the panel")


def caption(preset: Preset, opacity: float, theme: Theme, covered: float) -> None:
    """Large enough for the back of a room."""
    with card("caption", (0, 1), opacity, covered):
        imgui.text_colored(color(theme.accent), preset.model.name)
        heading(preset.title or preset.name, 2)
        paragraph(preset.description, 36, color(theme.text), 1.25)


def message(player: Player, theme: Theme, covered: float) -> None:
    text, alarm, until = player.desk.message
    opacity = min((until - time.perf_counter()) / FADE_OUT, 1)
    if opacity <= 0 and player.failure:
        text, alarm, opacity = f"{player.failure}\nR restarts, Z undoes the last change", True, 1
    if opacity > 0:
        with card("message", (0.5, 0.9), opacity, covered):
            paragraph(text, 34, color(theme.alarm if alarm else theme.text))


def inspection(inspector: Inspector, found: Inspection | None, theme: Theme) -> None:
    with card("inspection", (0, 0)):
        heading("Inspector")
        if found is not None:
            paragraph(found.text, 32, color(theme.text), 1.15)
        paragraph(f"{inspector.help}. I to leave.", 32)


def help_card(preset: Preset, covered: float) -> None:
    groups = {title: [(key.names, key.help) for key in keys] for title, keys in KEYS.items()}
    groups["Picture"] += [(("Wheel",), "zoom"), (("Right drag",), "pan; in 3D, orbit")]
    with card("help", (0.5, 0.45), covered=covered):
        if imgui.begin_table("keys", 2, imgui.TableFlags_.sizing_fixed_fit):
            for title, rows in groups.items():
                imgui.table_next_column()
                _key_list(title, rows)
            imgui.end_table()
        if preset.model.brush is not None:
            paragraph(f"Brush: {preset.model.brush.help}.", 34)


def _key_list(title: str, rows: list[tuple[tuple[str, ...], str]]) -> None:
    imgui.begin_group()
    heading(title, 1.15)
    for names, action in rows:
        for name in names:
            imgui.button(name, (max(imgui.calc_text_size(name).x + em(0.9), em(1.5)), 0))
            imgui.same_line()
        imgui.same_line(em(9.2))
        imgui.text(action)
    imgui.dummy((em(19), em(0.2)))
    imgui.end_group()


def _amount(picture: Picture) -> list[str]:
    for layer in picture.layers:
        if isinstance(layer, Points):
            return [f"{len(layer.position):,} particles"]
        if isinstance(layer, Cells):
            return ["{:,.0f} \u00d7 {:,.0f} cells".format(*np.multiply(picture.frame.half_size, 2))]
    return []
