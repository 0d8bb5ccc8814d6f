"""This device's speed on each model's workloads, with every timed run checked."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gpusim.compare import compare
from gpusim.errors import GpusimError
from gpusim.look import FRAME_RATE
from gpusim.model import Workload
from gpusim.simulation import Simulation

TIMED_SECONDS = 0.5
CHECKED_GROWTH = 2  # steps of growth


@dataclass(frozen=True)
class Timing:
    size: int
    seconds: float  # of one step, or of the whole growth
    correct: bool


def time_workload(workload: Workload, device: int | None, budget: float) -> Iterator[Timing]:
    """Time rising sizes, until one would take more than `budget` seconds or doesn't fit."""
    seconds_per_item = 0.0
    for size in workload.sizes:
        if seconds_per_item * size > budget:
            return
        try:
            sim = Simulation(workload.source, backend="gpu", device=device, **workload.params(size))
        except GpusimError:
            if size == workload.sizes[0]:
                raise
            return
        with sim:
            _timed(sim, 1)  # compiles the shaders
            timing = _growth(sim, size) if workload.grows else _steady(sim, size, workload.settle)
        seconds_per_item = timing.seconds * (1 if workload.grows else workload.settle + 3) / size
        yield timing


def size_at_frame_rate(timings: list[Timing]) -> tuple[int, bool]:
    """The size whose step takes 1/60 s, and whether that lies among the sizes timed.

    Between two sizes, time is taken as a power of size. Beyond them all, this is the nearest.
    """
    sizes = np.log([timing.size for timing in timings])
    seconds = np.maximum.accumulate(np.log([timing.seconds for timing in timings]))
    frame = np.log(1 / FRAME_RATE)
    return round(np.exp(np.interp(frame, seconds, sizes))), bool(seconds[0] <= frame <= seconds[-1])


def _steady(sim: Simulation, size: int, settle: int) -> Timing:
    sim.step(settle)
    steps = max(int(TIMED_SECONDS / _timed(sim, 1)), 1)
    return Timing(size, _timed(sim, steps) / steps, compare(sim, steps=1).passed)


def _growth(sim: Simulation, size: int) -> Timing:
    """Growth has no steady state, so a second run is checked just before its end."""
    sim.reset()
    seconds = _timed(sim, 2**62)
    last_step = sim.steps
    sim.reset()
    sim.step(max(last_step - CHECKED_GROWTH, 0))
    return Timing(size, seconds, compare(sim, steps=CHECKED_GROWTH).passed)


def _timed(sim: Simulation, steps: int) -> float:
    sim.backend.wait()
    start = time.perf_counter()
    sim.step(steps)
    sim.backend.wait()
    return time.perf_counter() - start
