"""Timing gpusim beside a peer. Each other module here has `run()`, which yields `Result`s."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple

import gpusim


class Result(NamedTuple):
    work: str
    ours: str
    peer: str
    verdict: str  # the ratio and the target that it is held against
    met: bool


def median_seconds(*contenders: Callable[[], object], rounds: int = 5) -> list[float]:
    """Time each in turn, so that a busy moment costs all alike. The first call is a warm-up."""
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds + 1):
        for contender, taken in zip(contenders, times, strict=True):
            start = time.perf_counter()
            contender()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def stepping(sim: gpusim.Simulation, steps: int) -> Callable[[], None]:
    """A contender that takes `steps` and waits for the GPU to finish them."""

    def run() -> None:
        sim.step(steps)
        sim.backend.wait()

    return run


def speedup(work: str, ours: float, peer_name: str, peer: float, target: float) -> Result:
    """From the seconds that each took."""
    verdict = f"{peer / ours:.2f} times as fast; target {target:g}"
    met = peer / ours >= target
    return Result(work, f"{ours * 1e3:.1f} ms", f"{peer_name}, {peer * 1e3:.1f} ms", verdict, met)
