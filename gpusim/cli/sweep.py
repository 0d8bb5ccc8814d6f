"""`gpusim sweep`."""

import logging
from pathlib import Path
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import progress_bar, tell
from gpusim.errors import GpusimError, RunError, about
from gpusim.plots import check_plot
from gpusim.sweep import complete
from gpusim.sweep.ledger import Ledger
from gpusim.sweep.plan import Failure, Plan
from gpusim.sweep.sidecar import signature

INTERRUPTED = 130  # as a shell reports Ctrl-C


def sweep(
    source: options.Source,
    steps: Annotated[int, typer.Option(min=0, help="Steps in each run.", show_default=False)],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE.csv", help="The table: a row a run.")
    ],
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FROM:TO:STEP", help="TO included; or NAME=A,B,C. Repeatable."),
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs at each point, from the seed up.")] = 1,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw curves or maps: .png, .svg or .pdf.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure a grid of runs. The same command, given again, does only what is missing."""
    params, look = options.parse_settings(settings)
    plan = Plan.make(
        source,
        _parse_vary(vary or []),
        steps=steps,
        seeds=seeds,
        seed=seed,
        backend=backend,
        device=device,
        look=look,
        params=params,
    )
    ledger = Ledger(plan, output, overwrite=overwrite)
    if plot is not None:
        check_plot(plot, overwrite=overwrite or ledger.resumes)
        from gpusim.plots.sweep import plot_sweep, plotted_axes

        plotted_axes(plan)
        if ledger.resumes:
            _require_own_plot(plan, plot)

    _complete_with_progress(ledger, scheduler)
    rows, total = ledger.rows(), len(plan.runs())
    if plot is not None and rows:
        plot_sweep(plan, rows, plot)
    if len(rows) < total:
        raise RunError(f"{total - len(rows):,} of {total:,} runs failed, and have no row")


def _parse_vary(texts: list[str]) -> dict[str, str]:
    vary = {}
    for text in texts:
        name, equals, values = text.partition("=")
        name = name.strip().lower()
        if not equals or not name:
            raise GpusimError(f"--vary {text}: write it as NAME=FROM:TO:STEP or NAME=A,B,C")
        if name == "seed":
            raise GpusimError(f"--vary {text}: use --seeds for how many, and --seed for the first")
        if name in vary:
            raise GpusimError(f"--vary {text}: {name} is varied twice")
        vary[name] = values
    return vary


def _require_own_plot(plan: Plan, plot: Path) -> None:
    with about(plot):
        if plot.exists() and signature(plan).encode() not in plot.read_bytes():
            raise GpusimError("it exists, and this sweep did not draw it; choose another name")


def _complete_with_progress(ledger: Ledger, scheduler: str | None) -> None:
    earlier, total = len(ledger.rows()), len(ledger.plan.runs())
    logging.getLogger("distributed.client").disabled = True  # a lost scheduler gets one line
    if ledger.resumes:
        tell(f"resuming: {earlier:,} of {total:,} runs are done")
    try:
        with progress_bar(ledger.plan.preset.name, total) as show:
            for done, outcome in enumerate(complete(ledger, scheduler), earlier + 1):
                if isinstance(outcome, Failure):
                    tell(str(outcome))
                show(done)
    except KeyboardInterrupt:
        tell(f"stopped with {len(ledger.rows()):,} of {total:,} runs done; run it again to go on")
        raise typer.Exit(INTERRUPTED) from None
