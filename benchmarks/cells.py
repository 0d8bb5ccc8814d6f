"""Rules with cells, beside Taichi and scipy."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import scipy.ndimage

import gpusim
from benchmarks.harness import (
    Result,
    gpu_bytes,
    median_seconds,
    scaling,
    speedup,
    stepping,
    taichi,
)
from tests.rules.examples import Slime

SQUARE: dict[str, Any] = {"width": 1024, "height": 1024, "backend": "gpu"}
STEPS = 10


def run() -> Iterator[Result]:
    sim = gpusim.Simulation("gray-scott/pearson", patches=100, **SQUARE)
    yield from beside_taichi("Gray-Scott, 1024 x 1024", sim, ("u", "v"), targets=(1, 3))
    sim = gpusim.Simulation(Slime, count=1_000_000, **SQUARE)
    yield from beside_taichi("Slime, a million on 1024 x 1024", sim, ("trail",), targets=(1, 2))
    yield beside_scipy()
    sims = [gpusim.Simulation("gray-scott", **SQUARE | {"height": rows}) for rows in (200, 2000)]
    seconds = median_seconds(*(stepping(sim, STEPS) for sim in sims))
    yield scaling("Gray-Scott, ten times the cells", seconds, list(map(gpu_bytes, sims)), 13)


def beside_taichi(
    work: str, sim: gpusim.Simulation, arrays: tuple[str, ...], targets: tuple[float, float]
) -> Iterator[Result]:
    def cells() -> np.ndarray:
        return np.stack([sim.state[name] for name in arrays], axis=-1).astype(np.float32)

    sim.step(100)
    start = {"cells": cells()}
    if "position" in (state := sim.state):
        start["particles"] = np.column_stack([state["position"], state["heading"]]).astype("f4")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as processes:
        np.savez(path := Path(folder, "start.npz"), **start)
        peers = [taichi(processes, "cells", backend, path) for backend in ("cpu", "vulkan")]
        sim.step()
        np.testing.assert_allclose([peer(1) for peer in peers], np.square(cells()).mean(), 1e-4)
        ours, *others = median_seconds(stepping(sim, STEPS), *(partial(p, STEPS) for p in peers))
    names = "Taichi on the CPU", "Taichi on Vulkan"
    for name, seconds, target in zip(names, others, targets, strict=True):
        yield speedup(work, ours / STEPS, name, seconds / STEPS, target)


def beside_scipy() -> Result:
    sim = gpusim.Simulation("lenia/broth", width=256, height=256, radius=13, backend="gpu")
    r = np.hypot(*np.ogrid[-13:14, -13:14]) / 13
    weights = np.where(r < 1, (4 * r * (1 - r)) ** 4, 0).astype(np.float32)
    values = sim.state["value"].astype(np.float32)
    ours, peer = median_seconds(
        stepping(sim, 1), partial(scipy.ndimage.convolve, values, weights, mode="wrap"), rounds=15
    )
    return speedup("Lenia, 256 x 256 at radius 13", ours, "scipy's convolution alone", peer, 1)
