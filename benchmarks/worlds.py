"""Many worlds at once: a sweep and the explorer, each beside one world of as many particles."""

import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gpusim
from benchmarks.harness import Result, median_seconds
from gpusim.run.exploration import WORLDS
from tests.viewer.desktop import User, desktop

EXPLORED = {  # each with as many particles, or cells, as the explorer's worlds have together
    "pps/cells": {"count": 16_000, "width": 541, "height": 304},
    "particle-life/creatures": {"count": 16_000, "width": 4763, "height": 2679},
    "life/soup": {"look.steps_per_frame": 1},
}
TIMED_SECONDS = 8


def run() -> Iterator[Result]:
    yield sweep_beside_one_world()
    with desktop((1400, 900)) as display, tempfile.TemporaryDirectory() as folder:
        for source, params in EXPLORED.items():
            yield explorer_beside_one_world(partial(User, display, Path(folder)), source, params)


def sweep_beside_one_world() -> Result:
    def sweep() -> None:
        small = {"count": 300, "width": 50, "height": 50}
        gpusim.sweep("pps/paper", {"beta": range(1, 33)}, steps=200, seeds=8, **small)

    def one_world() -> None:
        with gpusim.Simulation("pps/paper", count=76_800, width=800, height=800) as sim:
            sim.step(200)
            sim.measure()

    ours, one = median_seconds(sweep, one_world)
    verdict = f"{ours / one:.2f} times as long; target at most 1.5"
    work = "A sweep of 256 PPS worlds of 300, 200 steps"
    return Result(work, f"{ours:.2f} s", f"one world, {one:.2f} s", verdict, ours <= 1.5 * one)


def explorer_beside_one_world(launch: Any, source: str, params: dict[str, int]) -> Result:
    settings = [f"--set={name}={value}" for name, value in params.items()]
    with launch("play", source, "--size", "1280x720", *settings) as user:
        one = _frame_rate(user)
        user.press("e")
        user.wait(lambda now: now.exploring)
        many = _frame_rate(user)
    work, verdict = f"The explorer's {WORLDS} worlds of {source}", f"{many / one:.2f}; target 0.5"
    return Result(work, f"{many:.1f} frames/s", f"one world, {one:.1f}", verdict, many >= one / 2)


def _frame_rate(user: User) -> float:
    time.sleep(2)
    first, started = user.now, time.perf_counter()
    time.sleep(TIMED_SECONDS)
    return (user.now.moved - first.moved) / (time.perf_counter() - started)
