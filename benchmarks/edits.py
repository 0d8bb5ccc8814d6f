"""What an edit adds to the step that follows it."""

from collections.abc import Callable, Iterator
from itertools import cycle

import numpy as np

import gpusim
from benchmarks.harness import Result, median_seconds, stepping
from gpusim.model.edits import Stroke
from gpusim.models import particle_life_at_size as at_size

ROUNDS = 15


def run() -> Iterator[Result]:
    with gpusim.Simulation("pps/million", backend="gpu") as sim:
        sim.step(30)
        yield setting(sim, "beta", 17, 16.5)
        yield stroke(sim, "adding", inverted=False)
        yield stroke(sim, "erasing", inverted=True)
    with gpusim.Simulation("particle-life/ocean", backend="gpu") as sim:
        sim.step(30)
        yield setting(sim, "friction", sim.params.friction, sim.params.friction * 1.01)
    with gpusim.Simulation("particle-life/serpents", backend="gpu", **at_size(10**6)) as sim:
        sim.step(3)
        yield stroke(sim, "attracting", inverted=False)


def setting(sim: gpusim.Simulation, name: str, *values: float) -> Result:
    turns = cycle(values)
    work = f"Setting `{name}` in `{sim.run.preset.name}`"
    return cost(work, sim, lambda: sim.set(**{name: next(turns)}), target=0.15)


def stroke(sim: gpusim.Simulation, kind: str, *, inverted: bool) -> Result:
    random = np.random.default_rng(0)

    def brush() -> None:
        point = np.append(random.uniform(0, (sim.params.width, sim.params.height)), 0)
        sim.run.apply(Stroke(point, point, inverted))

    work = f"A brush stroke, {kind}, among a million particles of {sim.run.preset.model.name}"
    return cost(work, sim, brush, target=1)


def cost(work: str, sim: gpusim.Simulation, edit: Callable[[], None], target: float) -> Result:
    step = stepping(sim, 1)
    alone, edited = median_seconds(step, lambda: (edit(), step()), rounds=ROUNDS)
    added = edited / alone - 1
    ours = f"{added:.2f} of a step of {alone * 1e3:.0f} ms"
    return Result(work, ours, "", f"target at most {target:g}", added <= target)
