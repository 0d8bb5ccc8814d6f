"""Running a simulation into data: a table of measures, and snapshots."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from gpusim.errors import GpusimError
from gpusim.files.output import check_output
from gpusim.files.table import Table
from gpusim.model import endless
from gpusim.simulation import Simulation

BATCH_SECONDS = 0.1  # about how long a request to stop may have to wait
MEASURE_EVERY = 100


@dataclass(frozen=True)
class Outputs:
    """What a run writes. Intervals count from step 0, so a continued run keeps the rhythm."""

    snapshot: Path | None = None
    checkpoint_every: int | None = None
    measures: Path | None = None
    measure_every: int = MEASURE_EVERY

    def check(self, *, overwrite: bool) -> None:
        for path, suffix in ((self.snapshot, ".npz"), (self.measures, ".csv")):
            if path is not None:
                check_output(path, [suffix], overwrite=overwrite)


def run(
    sim: Simulation,
    steps: int | None,
    outputs: Outputs,
    go_on: Callable[[int], bool] = lambda steps_taken: True,
) -> dict[str, float]:
    """Take `steps` more steps, or fewer if growth ends or `go_on` says no. Gives the last row.

    A run that blows up raises, and leaves the last checkpoint and the rows so far.
    """
    model, first = sim.preset.model, sim.steps
    if steps is None and model.finished is endless:
        raise GpusimError(f"a run of {model.name} never ends by itself; say how many --steps")
    end = None if steps is None else first + steps
    measure_every = outputs.measure_every if outputs.measures else None
    table = outputs.measures and Table.create(outputs.measures, ["step", *model.measures])

    batch = 1
    while go_on(sim.steps - first) and sim.steps != end and not sim.finished:
        if table and (sim.steps == first or _is_due(sim.steps, measure_every)):
            table.add(_row(sim))
        if outputs.snapshot and sim.steps > first and _is_due(sim.steps, outputs.checkpoint_every):
            sim.save(outputs.snapshot)
        stops = [
            _next_due(sim.steps, measure_every),
            _next_due(sim.steps, outputs.checkpoint_every),
        ]
        room = [stop - sim.steps for stop in (*stops, end) if stop is not None]
        batch = _timed_steps(sim, min([batch, *room]), batch)

    if outputs.snapshot:
        sim.save(outputs.snapshot)
    last = _row(sim)
    if table:
        table.add(last)
    return last


def _row(sim: Simulation) -> dict[str, float]:
    return {"step": sim.steps, **sim.measure()}


def _is_due(step: int, every: int | None) -> bool:
    return every is not None and step % every == 0


def _next_due(step: int, every: int | None) -> int | None:
    return None if every is None else step + every - step % every


def _timed_steps(sim: Simulation, count: int, batch: int) -> int:
    """Take `count` steps. Gives the size of the next batch, at most twice that of this one."""
    start = time.perf_counter()
    sim.step(count)
    sim.backend.wait()
    seconds = max(time.perf_counter() - start, 1e-9)
    return max(min(int(count * BATCH_SECONDS / seconds), 2 * batch), 1)
