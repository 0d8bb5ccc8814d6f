"""Births and deaths beside Mesa, and their memory over a long run."""

import time
from collections.abc import Iterator
from typing import Any

import mesa
import numpy as np
import psutil
from mesa.discrete_space import CellAgent, OrthogonalMooreGrid

import gpusim
from benchmarks.harness import Result, median_seconds, speedup, stepping

LARGE = {"count": 150_000, "width": 1000, "height": 1000}
SEEDS, SWEPT_STEPS, LARGE_STEPS = 100, 100, 10
TIMED_SEEDS = 5  # of Mesa, which runs one after another


class Animal(CellAgent):
    def __init__(self, model: mesa.Model, cell: Any, *, is_wolf: bool, energy: float) -> None:
        super().__init__(model)
        self.cell, self.is_wolf, self.energy, self.is_eaten = cell, is_wolf, energy, False

    def move(self) -> None:
        self.cell, self.energy = self.cell.neighborhood.select_random_cell(), self.energy - 1

    def feed(self) -> None:
        wait, place = self.model.wait, self.cell.coordinate
        if not self.is_wolf and not wait[place]:
            wait[place], self.energy = 11, self.energy + 5
        elif self.is_wolf:
            sheep = (a for a in self.cell.agents if not (a.is_wolf or a.is_eaten))
            if (prey := next(sheep, None)) is not None:
                prey.is_eaten, self.energy = True, self.energy + 13

    def die_or_split(self) -> None:
        if self.is_eaten or self.energy < 0:
            self.remove()
        elif self.random.random() < (0.2 if self.is_wolf else 0.4):
            self.energy /= 2
            Animal(self.model, self.cell, is_wolf=self.is_wolf, energy=self.energy)


class Meadow(mesa.Model):
    """The same rule in Mesa. Its grass is a numpy array, which is faster than a patch's agent."""

    def __init__(self, count: int, width: int, height: int, seed: int) -> None:
        super().__init__(seed=seed)
        self.grid = OrthogonalMooreGrid((width, height), torus=True, random=self.random)
        self.wait = self.rng.integers(0, 11, (width, height))
        for cell in self.random.choices(self.grid.all_cells.cells, k=count):
            Animal(self, cell, is_wolf=self.random.random() < 1 / 3, energy=10)

    def step(self) -> None:
        self.agents.do("move")
        self.agents.shuffle_do("feed")
        self.agents.do("die_or_split")
        np.maximum(self.wait - 1, 0, out=self.wait)


def run() -> Iterator[Result]:
    yield large_world()
    yield many_seeds()
    yield memory()


def large_world() -> Result:
    gpusim.Simulation("wolves/small", backend="gpu", **LARGE).step()  # compiles the shaders
    sim, meadow = gpusim.Simulation("wolves/small", backend="gpu", **LARGE), Meadow(**LARGE, seed=1)
    ours, peer = median_seconds(stepping(sim, 1), meadow.step, rounds=LARGE_STEPS - 1)
    assert abs(len(sim.state["id"]) / len(meadow.agents) - 1) < 0.03, "the rules differ"
    return speedup("Wolves, from 150,000 on 1,000 x 1,000", ours, "Mesa", peer, 30)


def many_seeds() -> Result:
    gpusim.sweep("wolves/small", {}, seeds=2, steps=1)
    started = time.perf_counter()
    gpusim.sweep("wolves/small", {}, seeds=SEEDS, steps=SWEPT_STEPS)
    ours, started = time.perf_counter() - started, time.perf_counter()
    for seed in range(TIMED_SEEDS):
        meadow = Meadow(1500, 100, 100, seed)
        for _ in range(SWEPT_STEPS):
            meadow.step()
    peer = (time.perf_counter() - started) * SEEDS / TIMED_SEEDS
    return speedup("100 seeds of 100 steps, as a sweep", ours, "Mesa, from 5 seeds", peer, 20)


class Turnover(gpusim.ParticleModel):
    """In each step, a tenth of the particles die and leave a child."""

    count = 200

    def step(self, me: Any, near: Any) -> dict[str, Any]:
        is_replaced = me.random() < 0.1
        return {"dies": is_replaced, "splits": is_replaced}


def memory() -> Result:
    sim, sizes = gpusim.Simulation(Turnover, backend="gpu"), []
    for _ in range(10):
        sim.step(100_000)
        sizes.append(psutil.Process().memory_info().rss / 2**20)
    work, growth = "A million steps of births and deaths", sizes[-1] - sizes[0]
    ours = f"{sizes[0]:.0f} MiB after a tenth, {sizes[-1]:.0f} MiB at the end"
    return Result(work, ours, "", "target flat", growth < 0.05 * sizes[0])
