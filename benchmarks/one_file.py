"""Rules beside Taichi and beside our direct sum, and the time to swap one live."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import gpusim
from benchmarks.harness import Result, median_seconds, speedup, stepping, taichi
from gpusim.models import file_of
from gpusim.models import pps_at_size as at_size
from tests.viewer.desktop import User, desktop

COUNT, SETTLE, STEPS = 100_000, 300, 20
BODIES = 16_384


class Gravity(gpusim.ParticleModel):
    """Gravity's force over all pairs, as a user would write it."""

    depth, radius, boundary = 100, None, "open"
    softening, dt = gpusim.Param(1.0, 0, 10), gpusim.Param(0.01, 0, 1)

    def start(self, rng: np.random.Generator) -> dict[str, Any]:
        return {"velocity": np.zeros((self.count, 3)), "mass": 1.0}

    def step(self, me: Any, near: Any) -> dict[str, Any]:
        squared = np.dot(near.offset, near.offset) + self.softening**2
        pull = near.sum(near.mass / (squared * np.sqrt(squared)) * near.offset)
        velocity = me.velocity + self.dt * pull
        return {"position": me.position + self.dt * velocity, "velocity": velocity}


def run() -> Iterator[Result]:
    yield beside_the_direct_sum()
    with tempfile.TemporaryDirectory() as folder:
        yield from beside_taichi(Path(folder, "start.npz"))
        yield swapping(Path(folder, "pps.py"))


def beside_the_direct_sum() -> Result:
    sims = [gpusim.Simulation(s, backend="gpu", count=BODIES) for s in (Gravity, "gravity/cluster")]
    ours, direct = median_seconds(*(stepping(sim, 1) for sim in sims))
    return speedup(f"Gravity as a rule, {BODIES:,}", ours, "our direct sum", direct, 0.6)


def beside_taichi(start: Path) -> Iterator[Result]:
    sim = gpusim.Simulation("pps/paper", backend="gpu", **at_size(COUNT))
    sim.step(SETTLE)
    params, state = sim.params, sim.state
    rule = params.width, params.radius, *np.radians([params.alpha, params.beta]), params.speed
    np.savez(start, rule=rule, particles=np.column_stack([state["position"], state["heading"]]))

    with ExitStack() as processes:
        peers = [taichi(processes, "pps", backend, start) for backend in ("cpu", "vulkan")]
        sim.step()
        headings = [np.median(sim.state["heading"]), *(peer(1) for peer in peers)]
        assert np.ptp(headings) < 1e-3, "the rules differ"
        ours, *others = median_seconds(stepping(sim, STEPS), *(partial(p, STEPS) for p in peers))
    names = "Taichi on the CPU", "Taichi on Vulkan"
    for name, seconds, target in zip(names, others, (1.2, 3), strict=True):
        yield speedup("PPS, 100,000", ours / STEPS, name, seconds / STEPS, target)


def swapping(file: Path) -> Result:
    """Each save holds a rule that no cache of compiled shaders has seen."""
    times, rule = [], file_of("pps").read_text()
    file.write_text(rule)
    arguments = "play", file, "--size", "1280x720"
    with desktop((1400, 900)) as display, User(display, file.parent, *arguments) as user:
        user.wait(lambda now: now.steps > 30)
        for save in range(1, 6):
            text = rule.replace("1e-18", f"{time.time_ns() % 10**9}e-27")
            file.write_text(text.replace("17.0,", f"{17 + save}.0,"))
            started = time.perf_counter()
            swapped = user.wait(lambda now, beta=17 + save: now.params["beta"] == beta)
            user.wait(lambda now, then=swapped: now.moved > then.moved)
            times.append(time.perf_counter() - started)
    seconds, work = statistics.median(times), "From saving that file to the new rule on screen"
    return Result(work, f"{seconds:.2f} s", "", "target under 1 s", seconds < 1)
