"""Plots of measures: one run over its steps, and a sweep over its parameters."""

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

from gpusim.files.table import plain_text
from gpusim.jobs.plots.figure import INK, MAX_MARKED_POINTS, add_title, panel_grid, saved_figure
from gpusim.jobs.sweeps.plan import FINISHED, Plan
from gpusim.model.errors import GpusimError
from gpusim.model.preset import Preset
from gpusim.model.text import counted

MAX_LABELED_VALUES = 12
DECADES_FOR_LOG = 2


def plotted_axes(plan: Plan) -> list[str]:
    """The one or two parameters that a figure can show."""
    names = [name for name, values in plan.axes.items() if len(values) > 1] or list(plan.axes)[:1]
    if len(names) not in (1, 2):
        raise GpusimError(f"--plot draws one or two varied parameters, and there are {len(names)}")
    return names


def plot_sweep(
    plan: Plan,
    rows: list[dict[str, Any]],
    path: Path,
    measures: Sequence[str] = (),
    signature: str = "gpusim",
) -> None:
    """Draw `measures`, by default all. A point with no run, or only NaN, is left blank."""
    names = plotted_axes(plan)
    meanings = dict(zip(plan.outcomes, plan.preset.model.measures.values(), strict=False))
    measures = measures or list(meanings)
    down, across, inches = panel_grid(len(measures))
    with saved_figure(path, inches, signature) as figure:
        add_title(figure, heading(plan), _details(plan, rows, len(names)))
        for place, measure in enumerate(measures, start=1):
            panel = figure.add_subplot(down, across, place)
            panel.set_title(textwrap.fill(meanings[measure], 48), fontsize="small")
            draw = _curve if len(names) == 1 else _phase_map
            summary = _summary(plan, rows, names, measure)
            if np.isnan(summary).all():
                panel.text(0.5, 0.5, f"no run has a value of {measure}", ha="center")
                panel.set(xticks=[], yticks=[])
            else:
                draw(panel, plan, names, measure, summary)


def heading(plan: Plan) -> str:
    preset = plan.preset
    changed = [name for name in preset.params.declared() if name in plan.spec.overrides]
    settings = [f"{name} {plain_text(getattr(preset.params, name))}" for name in changed]
    return ", ".join([preset.title or preset.name, *settings])


def when(plan: Plan, rows: list[dict[str, Any]]) -> str:
    step = plan.spec.stops[-1]
    text = f"at step {step:,}"
    if FINISHED in plan.outcomes:
        text += " or when growth ended"
        ended = [row.get(FINISHED) for row in rows]
        if set(ended) == {0, 1}:
            text += f" (in {ended.count(1):,} of {counted(len(rows), 'run')})"
    return text


def _details(plan: Plan, rows: list[dict[str, Any]], dimensions: int) -> str:
    if len(plan.seeds) == 1:
        return f"{when(plan, rows)}, seed {plan.seeds[0]}"
    spread = " and range" if dimensions == 1 else ""
    return f"{when(plan, rows)}, median{spread} of {counted(len(plan.seeds), 'seed')}"


def ordered(plan: Plan, name: str) -> list[Any]:
    return sorted(plan.axes[name]) if _is_number(plan, name) else plan.axes[name]


def _is_number(plan: Plan, name: str) -> bool:
    return plan.preset.params.declared()[name].kind in (int, float) and None not in plan.axes[name]


def _summary(
    plan: Plan, rows: list[dict[str, Any]], names: list[str], measure: str
) -> NDArray[np.float64]:
    """The least, median and greatest over the seeds, each with an axis for every name."""
    places = [{value: at for at, value in enumerate(ordered(plan, name))} for name in names]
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
    values = ordered(plan, name)
    if _is_number(plan, name) and len(values) > 1:
        # A point between two gaps has no line to show it.
        marker = "o" if len(values) <= MAX_MARKED_POINTS or np.isnan(median).any() else ""
        panel.fill_between(values, least, greatest, color=INK, alpha=0.2, linewidth=0)
        panel.plot(values, median, color=INK, marker=marker, markersize=3.5)
        panel.update_datalim([(values[0], 0), (values[-1], 0)], updatey=False)  # gaps at the ends
        if values[0] > 0 and values[-1] / values[0] >= 10**DECADES_FOR_LOG and not _is_even(values):
            panel.set_xscale("log")
    else:
        places = _labeled_places(panel.xaxis, values)
        panel.errorbar(places, median, [median - least, greatest - median], fmt="o", color=INK)
        panel.set_xlim(-0.5, len(values) - 0.5)
    panel.set(xlabel=axis_label(plan, name), ylabel=measure)
    panel.grid(alpha=0.25)


def _phase_map(
    panel: Axes, plan: Plan, names: list[str], measure: str, summary: NDArray[np.float64]
) -> None:
    centers = []
    for name, axis in zip(names, (panel.xaxis, panel.yaxis), strict=True):
        values = ordered(plan, name)
        to_scale = _is_number(plan, name) and len(values) > MAX_LABELED_VALUES and _is_even(values)
        centers.append(values if to_scale else _labeled_places(axis, values))
        axis.set_label_text(axis_label(plan, name))
    panel.set_facecolor("0.85")
    cells = panel.pcolormesh(*centers, summary[1].T, cmap="magma", rasterized=True)
    panel.figure.colorbar(cells, ax=panel, label=measure)


def _is_even(values: list[float]) -> bool:
    return np.allclose(np.diff(values), values[1] - values[0], atol=0)


def _labeled_places(axis: Axis, values: list[Any]) -> list[int]:
    """Give each value the same room, and label as many as fit."""
    places, stride = list(range(len(values))), math.ceil(len(values) / MAX_LABELED_VALUES)
    labels = list(map(value_label, values[::stride]))
    crowded = axis.axes.xaxis is axis and sum(len(label) + 1 for label in labels) > 36
    axis.set_ticks(places[::stride], labels, parse_math=False, rotation=45 if crowded else 0)
    return places


def value_label(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else plain_text(value)


def axis_label(plan: Plan, name: str) -> str:
    unit = plan.preset.params.declared()[name].unit
    return f"{name} ({unit})" if unit else name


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
