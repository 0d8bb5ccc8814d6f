"""`gpusim compare`."""

import json
import math
from pathlib import Path
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.compare import Comparison
from gpusim.compare import compare as compare_steps
from gpusim.models import MODELS
from gpusim.plots import check_plot


def compare(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help=options.SOURCE_HELP)
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Steps to check.")] = 20,
    as_json: Annotated[bool, typer.Option("--json", help="Print the reports as JSON.")] = False,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw both, and the errors: .png, .svg, .pdf."),
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Check the GPU against the float64 reference, step by step. With no source: every model."""
    if plot is not None:
        check_plot(plot, overwrite=overwrite)
    sources = list(MODELS) if source is None else [source]
    sims = [options.open_simulation(name, settings, seed, backend, device) for name in sources]
    reports = []
    for sim in sims:
        reports.append(compare_steps(sim, steps))
        if not as_json:
            print(_line(reports[-1]), flush=True)
    if as_json:
        records = [_record(report) for report in reports]
        print(json.dumps(records if source is None else records[0], indent=2))
    if plot is not None:
        from gpusim.plots.comparison import plot_comparisons

        plot_comparisons(list(zip(sims, reports, strict=True)), plot)
    if not all(report.passed for report in reports):
        raise typer.Exit(1)


def _line(report: Comparison) -> str:
    return (
        f"{'pass' if report.passed else 'FAIL'}  {report.source}: {len(report.by_step)} steps, "
        f"error {report.max_error:.2g} (tolerance {report.tolerance:.2g}), "
        f"{report.borderline} borderline, on {report.device}"
    )


def _record(report: Comparison) -> dict[str, object]:
    return {
        "source": report.source,
        "device": report.device,
        "steps": len(report.by_step),
        "passed": report.passed,
        "max_error": report.max_error if math.isfinite(report.max_error) else None,
        "tolerance": report.tolerance,
        "borderline": report.borderline,
    }
