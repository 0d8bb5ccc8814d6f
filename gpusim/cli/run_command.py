"""`gpusim run`."""

from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.options import whole_option
from gpusim.cli.printing import progress_bar, tell
from gpusim.cli.stopping import noted_signals
from gpusim.files.output import file_path
from gpusim.files.table import csv_line
from gpusim.jobs.data_run import MEASURE_EVERY, Outputs
from gpusim.jobs.data_run import run as run_steps
from gpusim.model.errors import GpusimError


def run(
    source: options.Source,
    steps: Annotated[
        int | None, whole_option("--steps", "Steps to take. Unset: until growth ends.", least=0)
    ] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="END.npz", help="The last state.")
    ] = None,
    measures: Annotated[
        str | None, typer.Option(metavar="FILE.csv", help="The measures over time.")
    ] = None,
    trajectory: Annotated[
        str | None, typer.Option(metavar="FILE", help="The state over time: .gsd or .csv.")
    ] = None,
    plot: Annotated[
        str | None, typer.Option(metavar="FILE", help="Draw the measures: .png, .svg or .pdf.")
    ] = None,
    every: Annotated[
        int | None,
        whole_option(
            "--every", f"Steps between samples; {MEASURE_EVERY} if unset.", least=1, metavar="K"
        ),
    ] = None,
    checkpoint: Annotated[
        int | None,
        whole_option("--checkpoint", "Also save the state every K steps.", least=1, metavar="K"),
    ] = None,
    state: options.StateFile = None,
    model: options.ModelFile = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run with no picture, and print the last measures. Ctrl-C stops and saves."""
    if every and not (measures or trajectory or plot):
        raise GpusimError(
            "--every needs a file to write to; add --measures, --trajectory or --plot"
        )
    if checkpoint and not output:
        raise GpusimError("--checkpoint needs a snapshot to write to; add -o END.npz")
    snapshot, table, frames, figure = (
        None if name is None else file_path(name) for name in (output, measures, trajectory, plot)
    )
    outputs = Outputs(snapshot, checkpoint, table, every or MEASURE_EVERY, frames, figure)
    with (
        outputs.locked(overwrite=overwrite),
        options.open_simulation(source, settings, seed, backend, device, model, state) as sim,
        noted_signals() as signals,
    ):
        with progress_bar(sim.run.preset.name, steps) as show:

            def go_on(steps_taken: int) -> bool:
                show(steps_taken)
                return not signals

            last = run_steps(sim, steps, outputs, go_on)
        if signals:
            saved = f"; give {output} as the source to go on" if output else ""
            tell(f"stopped at step {last['step']}{saved}")
        print(csv_line(last) + csv_line(last.values()), end="")
