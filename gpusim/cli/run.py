"""`gpusim run`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import progress_bar, tell
from gpusim.errors import GpusimError
from gpusim.files.table import csv_line
from gpusim.run import MEASURE_EVERY, Outputs
from gpusim.run import run as run_steps


def run(
    source: options.Source,
    steps: Annotated[
        int | None, typer.Option(min=0, help="Steps to take. Unset: until growth ends.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="END.npz", help="The last state.")
    ] = None,
    measures: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="The measures over time.")
    ] = None,
    every: Annotated[
        int | None,
        typer.Option(min=1, metavar="K", help=f"Steps between rows; {MEASURE_EVERY} if unset."),
    ] = None,
    checkpoint: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Also save the state every K steps.")
    ] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Run with no picture, and print the last measures. Ctrl-C stops and saves."""
    if every and not measures:
        raise GpusimError("--every needs a table to write to; add --measures FILE.csv")
    if checkpoint and not output:
        raise GpusimError("--checkpoint needs a snapshot to write to; add -o END.npz")
    outputs = Outputs(output, checkpoint, measures, every or MEASURE_EVERY)
    outputs.check(overwrite=overwrite)
    sim = options.open_simulation(source, settings, seed, backend, device)
    with sim, _deferred_signals() as signals, progress_bar(sim.preset.name, steps) as show:

        def go_on(steps_taken: int) -> bool:
            show(steps_taken)
            return not signals

        last = run_steps(sim, steps, outputs, go_on)
    print(csv_line(last) + csv_line(last.values()), end="")
    if signals:
        saved = f"; give {output} as the source to go on" if output else ""
        tell(f"stopped at step {last['step']}{saved}")
        raise typer.Exit(128 + signals[0])


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Notes Ctrl-C, or a job queue's SIGTERM, so that no step is cut in half. A second one acts."""
    received: list[int] = []

    def note(number: int, _: object) -> None:
        received.append(number)
        signal.signal(number, usual[number])

    usual: dict[int, signal._HANDLER] = {}
    for number in (signal.SIGINT, signal.SIGTERM):
        usual[number] = signal.signal(number, note)
    try:
        yield received
    finally:
        for each, handler in usual.items():
            signal.signal(each, handler)
