"""What the history costs, and how quickly it goes back."""

import time
from collections.abc import Iterator

import numpy as np
import psutil

import gpusim
from benchmarks.harness import Result, median_seconds
from gpusim.model.work import finish
from gpusim.models import pps_at_size as at_size

STEPS, SEEKS, SETS = 10_000, 50, 10_000


def run() -> Iterator[Result]:
    yield overhead("pps/cells", 400)
    yield overhead("pps/million", 5)
    yield seeks()
    yield heavy_edits()


def overhead(source: str, steps: int) -> Result:
    """Two copies take the same steps: one through its history, and one on its bare stepper."""
    sim = gpusim.Simulation(source, backend="gpu")
    bare = sim.copy()

    def recorded() -> None:
        sim.step(steps)
        sim.run.backend.wait()

    def unrecorded() -> None:
        with bare.run.backend.active():
            finish(bare.run.stepper.step(steps))
        bare.run.backend.wait()

    with_history, without = median_seconds(recorded, unrecorded, rounds=25)
    added = with_history / without - 1
    work = f"What history adds to the steps of `{source}`"
    return Result(work, f"{added:.1%}", "", "target under 5%", added < 0.05)


def seeks() -> Result:
    sim, times = gpusim.Simulation("pps", backend="gpu"), []
    sim.step(STEPS)
    for step in np.random.default_rng(0).integers(STEPS, size=SEEKS):
        started = time.perf_counter()
        sim.seek(step)
        sim.run.backend.wait()
        times.append(time.perf_counter() - started)
    ours = f"{np.median(times):.2f} s; the slowest of {SEEKS}, {max(times):.2f} s"
    return Result(f"A seek in {STEPS:,} steps", ours, "", "target under 0.5 s", max(times) < 0.5)


def heavy_edits() -> Result:
    sim = gpusim.Simulation("pps/paper", backend="gpu", **at_size(50_000))
    state, process, sizes = sim.state, psutil.Process(), []
    for done in range(1, SETS + 1):
        sim.set(state=state)
        if done % 10 == 0:
            sim.step()
            sizes.append(process.memory_info().rss / 2**20)
    first, second = (max(half) for half in np.array_split(sizes, 2))
    work = f"Peak memory in each half of {SETS:,} settings of 50,000 particles"
    ours = f"{first:.0f} and {second:.0f} MiB; steps {sim.step_range[0]} to {sim.steps} in reach"
    return Result(work, ours, "", "flat", second < 1.05 * first)
