"""The real window, under Xvfb: its frame rate, its start, and its memory over long use.

GPUSIM_TOUR_SECONDS is the length of the tour (default 120), and GPUSIM_SWITCHES the number of
switches (500).
"""

import os
import statistics
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Result
from gpusim.viewer.tour import tour_stops
from tests.viewer.desktop import User, desktop

FLAT = 0.05  # growth of the memory, from the first half of a trial to the second


def run() -> Iterator[Result]:
    with desktop((1400, 900)) as display, tempfile.TemporaryDirectory() as folder:
        launch = partial(User, display, Path(folder))
        yield first_frame(launch)
        yield frame_rate(launch)
    with desktop((800, 600)) as display, tempfile.TemporaryDirectory() as folder:
        launch = partial(User, display, Path(folder))
        yield switching(launch, int(os.environ.get("GPUSIM_SWITCHES", 500)))
        yield touring(launch, float(os.environ.get("GPUSIM_TOUR_SECONDS", 120)))


def first_frame(launch: Any) -> Result:
    times = []
    for _ in range(5):
        started = time.perf_counter()
        with launch():
            times.append(time.perf_counter() - started)
    seconds = statistics.median(times)
    return Result("Command to first frame", f"{seconds:.2f} s", "", "target under 2 s", seconds < 2)


def frame_rate(launch: Any) -> Result:
    with launch("play", "--size", "1280x720") as user:
        first, started = user.wait(lambda now: now.steps > 300), time.perf_counter()
        time.sleep(5)
        last, seconds = user.now, time.perf_counter() - started
    rate = (last.moved - first.moved) / seconds
    ours = f"{rate:.1f} frames/s, {(last.steps - first.steps) / seconds:.0f} steps/s"
    return Result(f"{last.name} in a 1280 x 720 window", ours, "", "target 25", rate >= 25)


def switching(launch: Any, switches: int) -> Result:
    stops, memory = tour_stops(), []
    with launch("demo", "--seconds", 10_000) as user:
        user.do("Escape", "Tab")
        for switch in range(1, switches + 1):
            user.press("Right")
            user.resize(500 + switch % 7 * 40, 400 + switch % 5 * 30)
            name = stops[switch % len(stops)]
            user.wait(lambda now, name=name: now.name == name and now.steps > 0)
            memory.append(resident(user))
    return flatness(f"Memory over {switches} preset switches and resizes", memory)


def touring(launch: Any, seconds: float) -> Result:
    """At least four laps, so that each half of the trial has seen every preset."""
    memory = []
    with launch("demo", "--seconds", max(seconds / len(tour_stops()) / 4, 1)) as user:
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            time.sleep(0.5)
            memory.append(resident(user))
    return flatness(f"Memory over a tour of {seconds:g} s", memory)


def resident(user: User) -> float:
    """In MiB. A software driver's buffers and textures count toward it."""
    pages = int(Path(f"/proc/{user.process.pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


def flatness(work: str, memory: list[float]) -> Result:
    early, late = max(memory[: len(memory) // 2]), max(memory[len(memory) // 2 :])
    ours = f"peak {early:.0f} MiB in the first half, {late:.0f} MiB in the second"
    growth = late / early - 1
    return Result(work, ours, "", f"{growth:+.1%}; target under {FLAT:.0%}", growth < FLAT)
