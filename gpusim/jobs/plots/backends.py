"""GPU and reference side by side, the error of each step, and how fast free runs diverge."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from gpusim.jobs.comparison import Comparison
from gpusim.jobs.plots.figure import ACCENT, INK, add_title, saved_figure
from gpusim.model.errors import StepError
from gpusim.run.simulation import Simulation

PICTURE_SIZE = 560, 420
ROW_INCHES = 15, 3.9


def plot_comparisons(checks: Sequence[tuple[Simulation, Comparison]], path: Path) -> None:
    """A row of four panels for each run and its report. The runs are left as they are."""
    with saved_figure(path, (ROW_INCHES[0], ROW_INCHES[1] * len(checks))) as figure:
        rows = figure.subfigures(len(checks), squeeze=False)[:, 0]
        for row, (sim, report) in zip(rows, checks, strict=True):
            verdict = "pass" if report.passed else "FAIL"
            add_title(row, report.source, f"{verdict} on {report.device}")
            gpu_panel, reference_panel, error_panel, divergence_panel = row.subplots(1, 4)
            with sim.copy("gpu", plain=True) as gpu, gpu.copy("cpu") as reference:
                _divergence(
                    divergence_panel,
                    free_differences(gpu, reference, len(report.by_step)),
                    sim.steps,
                )
                _picture(gpu_panel, gpu, "GPU")
                _picture(reference_panel, reference, "float64 reference")
            _errors(error_panel, report, sim.steps)


def free_differences(gpu: Simulation, reference: Simulation, steps: int) -> dict[str, list[float]]:
    """Step both, and give each array's relative difference after each step, until one blows up."""
    tables = gpu.run.tables
    gaps: dict[str, list[float]] = {name: [] for name in gpu.state if name not in tables}
    for _ in range(steps):
        try:
            gpu.step()
            reference.step()
        except StepError:
            break
        ours, theirs = gpu.state, reference.state
        for name, by_step in gaps.items():
            by_step.append(_relative_difference(ours[name], theirs[name]))
    return gaps


def _relative_difference(actual: NDArray[np.generic], expected: NDArray[np.generic]) -> float:
    """|a - e| / max(|a|, |e|) over the whole array; 1 once the two differ even in size."""
    if actual.shape != expected.shape:
        return 1.0
    first, second = actual.astype(np.float64), expected.astype(np.float64)
    size = max(np.linalg.norm(first), np.linalg.norm(second))
    return float(np.linalg.norm(first - second) / size) if size else 0.0


def _picture(panel: Axes, sim: Simulation, label: str) -> None:
    panel.set_axis_off()
    panel.set_title(f"{label}, step {sim.steps:,}")
    try:
        panel.imshow(sim.render(PICTURE_SIZE))
    except StepError:
        _note(panel, "no longer finite")


def _errors(panel: Axes, report: Comparison, first_step: int) -> None:
    steps = first_step + 1 + np.arange(len(report.by_step))
    error, tolerance, _ = np.array(report.by_step).T
    drawn = _log_line(panel, steps, error, "error", color=INK, marker=".")
    if tolerance.any():
        _log_line(panel, steps, tolerance, "tolerance", color=ACCENT, linestyle="--")
    if math.isinf(error[-1]):
        panel.axvline(steps[-1], color=ACCENT, label="a wrong outcome")
    elif not drawn:
        _note(panel, "exact on every step")
    _finish(panel, "Error of each step, from the same state", first_step, len(steps))


def _divergence(panel: Axes, gaps: dict[str, list[float]], first_step: int) -> None:
    count = max(map(len, gaps.values()))
    steps = first_step + 1 + np.arange(count)
    drawn = [_log_line(panel, steps, np.array(gap), name, marker=".") for name, gap in gaps.items()]
    if count and not any(drawn):
        _note(panel, "identical on every step")
    _finish(panel, "Relative difference of two free runs", first_step, count)


def _log_line(
    panel: Axes, steps: NDArray[np.int64], values: NDArray[np.float64], label: str, **style: str
) -> bool:
    """Draw the values that a log scale can show, and say whether there were any."""
    shown = np.isfinite(values) & (values > 0)
    if shown.any():
        panel.semilogy(steps, np.where(shown, values, np.nan), label=label, **style)
    return bool(shown.any())


def _note(panel: Axes, text: str) -> None:
    panel.text(0.5, 0.5, text, ha="center", color=INK, transform=panel.transAxes)


def _finish(panel: Axes, title: str, first_step: int, count: int) -> None:
    panel.set(title=title, xlabel="step", xlim=(first_step, first_step + count + 1))
    panel.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    panel.grid(alpha=0.25)
    if panel.get_yscale() != "log":
        panel.set_yticks([])
    if panel.lines:
        panel.legend()
