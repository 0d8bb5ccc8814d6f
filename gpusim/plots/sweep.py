"""A sweep as a panel for each measure: a curve over one parameter, or a map over two."""

import math
import textwrap
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.files.table import plain_text
from gpusim.model import endless
from gpusim.plots.figure import INK, add_title, saved_figure
from gpusim.sweep.plan import Plan
from gpusim.sweep.sidecar import signature

PANEL_INCHES = 4.6, 3.7
MOST_MARKED_POINTS = 60
MOST_LABELED_VALUES = 12
DECADES_FOR_LOG = 2


def plotted_axes(plan: Plan) -> list[str]:
    """The one or two parameters that a figure can show."""
    names = [name for name, values in plan.axes.items() if len(values) > 1] or list(plan.axes)[:1]
    if len(names) not in (1, 2):
        raise GpusimError(f"--plot draws one or two varied parameters, and there are {len(names)}")
    return names


def plot_sweep(
    plan: Plan, rows: list[dict[str, Any]], path: Path, measures: Sequence[str] = ()
) -> None:
    """Draw `measures`, by default all. A point with no finished run is left blank."""
    names, meanings = plotted_axes(plan), plan.preset.model.measures
    measures = measures or list(meanings)
    down = math.ceil(len(measures) / 4)
    across = math.ceil(len(measures) / down)
    inches = max(PANEL_INCHES[0] * across, 7), max(PANEL_INCHES[1] * down + 0.6, 4.8)
    with saved_figure(path, inches, signature(plan)) as figure:
        add_title(figure, _heading(plan), _details(plan, len(names)))
        for place, measure in enumerate(measures, start=1):
            panel = figure.add_subplot(down, across, place)
            panel.set_title(textwrap.fill(meanings[measure], 48), fontsize="small")
            draw = _curve if len(names) == 1 else _phase_map
            draw(panel, plan, names, measure, _summary(plan, rows, names, measure))


def _heading(plan: Plan) -> str:
    preset = plan.preset
    changed = [name for name in preset.params.declared() if name in plan.recipe.overrides]
    settings = [f"{name} {plain_text(getattr(preset.params, name))}" for name in changed]
    return ", ".join([preset.title or preset.name, *settings])


def _details(plan: Plan, dimensions: int) -> str:
    step = plan.recipe.steps + (plan.progress.steps if plan.progress else 0)
    when = f"at step {step:,}"
    if plan.preset.model.finished is not endless:
        when += " or when growth ended"
    if len(plan.seeds) == 1:
        return f"{when}, seed {plan.seeds[0]}"
    spread = " and range" if dimensions == 1 else ""
    return f"{when}, median{spread} of {len(plan.seeds):,} seeds"


def _ordered(plan: Plan, name: str) -> list[Any]:
    return sorted(plan.axes[name]) if _is_number(plan, name) else plan.axes[name]


def _is_number(plan: Plan, name: str) -> bool:
    return plan.preset.params.declared()[name].kind in (int, float)


def _summary(
    plan: Plan, rows: list[dict[str, Any]], names: list[str], measure: str
) -> NDArray[np.float64]:
    """The least, median and greatest over the seeds, each with an axis for every name."""
    places = [{value: at for at, value in enumerate(_ordered(plan, name))} for name in names]
    samples = defaultdict(list)
    for row in rows:
        if math.isfinite(row[measure]):
            point = tuple(place[row[name]] for name, place in zip(names, places, strict=True))
            samples[point].append(row[measure])
    summary = np.full((*map(len, places), 3), np.nan)
    for point, values in samples.items():
        summary[point] = min(values), np.median(values), max(values)
    return np.moveaxis(summary, -1, 0)


def _curve(
    panel: Axes, plan: Plan, names: list[str], measure: str, summary: NDArray[np.float64]
) -> None:
    (name,), (least, median, greatest) = names, summary
    values = _ordered(plan, name)
    if _is_number(plan, name) and len(values) > 1:
        marker = "o" if len(values) <= MOST_MARKED_POINTS else ""
        panel.fill_between(values, least, greatest, color=INK, alpha=0.2, linewidth=0)
        panel.plot(values, median, color=INK, marker=marker, markersize=3.5)
        if values[0] > 0 and values[-1] / values[0] >= 10**DECADES_FOR_LOG and not _is_even(values):
            panel.set_xscale("log")
    else:
        places = _labeled_places(panel.xaxis, values)
        panel.errorbar(places, median, [median - least, greatest - median], fmt="o", color=INK)
        panel.set_xlim(-0.5, len(values) - 0.5)
    panel.set(xlabel=_label(plan, name), ylabel=measure)
    panel.grid(alpha=0.25)


def _phase_map(
    panel: Axes, plan: Plan, names: list[str], measure: str, summary: NDArray[np.float64]
) -> None:
    centers = []
    for name, axis in zip(names, (panel.xaxis, panel.yaxis), strict=True):
        values = _ordered(plan, name)
        to_scale = _is_number(plan, name) and len(values) > MOST_LABELED_VALUES and _is_even(values)
        centers.append(values if to_scale else _labeled_places(axis, values))
        axis.set_label_text(_label(plan, name))
    panel.set_facecolor("0.85")
    cells = panel.pcolormesh(*centers, summary[1].T, cmap="magma", rasterized=True)
    panel.figure.colorbar(cells, ax=panel, label=measure)


def _is_even(values: list[float]) -> bool:
    return np.allclose(np.diff(values), values[1] - values[0], atol=0)


def _labeled_places(axis: Axis, values: list[Any]) -> list[int]:
    """Give each value the same room, and label as many as fit."""
    places, stride = list(range(len(values))), math.ceil(len(values) / MOST_LABELED_VALUES)
    labels = [f"{v:.4g}" if isinstance(v, float) else plain_text(v) for v in values[::stride]]
    crowded = axis.axes.xaxis is axis and sum(len(label) + 1 for label in labels) > 36
    axis.set_ticks(places[::stride], labels, parse_math=False, rotation=45 if crowded else 0)
    return places


def _label(plan: Plan, name: str) -> str:
    unit = plan.preset.params.declared()[name].unit
    return f"{name} ({unit})" if unit else name
