"""One run as a panel for each measure, over the steps."""

import math
import textwrap
from pathlib import Path

from gpusim.jobs.plots.figure import INK, MAX_MARKED_POINTS, add_title, panel_grid, saved_figure
from gpusim.model.preset import Preset


def plot_run(preset: Preset, rows: list[dict[str, float]], path: Path) -> None:
    meanings, steps = preset.model.measures, [row["step"] for row in rows]
    down, across, inches = panel_grid(len(meanings))
    with saved_figure(path, inches) as figure:
        add_title(figure, preset.title or preset.name, f"seed {preset.seed}")
        for place, (name, meaning) in enumerate(meanings.items(), start=1):
            panel = figure.add_subplot(down, across, place, xlabel="step", ylabel=name)
            panel.set_title(textwrap.fill(meaning, 48), fontsize="small")
            values = [row[name] if math.isfinite(row[name]) else math.nan for row in rows]
            marker = "o" if len(rows) <= MAX_MARKED_POINTS else ""
            panel.plot(steps, values, color=INK, marker=marker, markersize=3.5)
            panel.xaxis.set_major_formatter("{x:,.0f}")
            panel.locator_params("x", nbins=5, integer=True)
            panel.grid(alpha=0.25)
