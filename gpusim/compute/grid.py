"""The neighbor grid: a counting sort into cells, and a loop over each particle's surroundings."""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from gpusim.compute.scan import Scan
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

MOST_PARTICLES = 2**24  # a particle carries its row as a float
CELLS_PER_PARTICLE = 2  # at most; in a sparse world, cells grow instead
MOST_SLICES = 8  # of a cell, side by side
MOST_TURNS = 30_000  # of a thread's loops in one dispatch: llvmpipe stops them at 65,535

NeighborKernel = Callable[..., Kernel]  # compiles the form that is asked for, on first use


class NeighborGrid:
    """Sorts `particles`, vec4s of x, y and two values of the model's own, into `sorted`.

    A step is `sort`, then `visit` with a kernel built on `lib/neighbors.glsl`. That kernel writes
    the moved particles back in sorted order and enrolls them, which counts them for the next sort.
    Whatever sorts without moving them calls `count` afterwards.
    """

    def __init__(
        self,
        device: Device,
        particles: Buffer,
        world: tuple[float, float],
        reach: float,
        wrap: bool,
    ) -> None:
        self._device, self._particles, self._wrap = device, particles, wrap
        most_cells = CELLS_PER_PARTICLE * particles.rows + 1024
        side = max(reach, math.sqrt(world[0] * world[1] / most_cells))
        columns, rows = (min(max(int(length / side), 1), most_cells) for length in world)
        self._tight = min(columns, rows) < 3
        # Slicing crowded cells costs no further range of particles, and trims the ends of each.
        slices = min(max(particles.rows // (2 * columns * rows), 1), MOST_SLICES)
        columns *= slices
        self._scan = Scan(device, columns * rows)
        self.sorted = Buffer(device, np.float32, particles.rows, 4)
        self._partial = Buffer(device, np.int32, 0, 4)
        self._unfinished = Buffer(device, np.uint32, 1)
        self._count = Kernel(device, "compute/grid_count", WRAP=wrap)
        self._scatter = Kernel(device, "compute/grid_scatter", WRAP=wrap)
        self._bindings = {
            "world": world,
            "around": (slices, 1),
            "cells": (columns, rows),
            "cells_per_unit": (columns / world[0], rows / world[1]),
            "particles": particles,
            "sorted": self.sorted,
            "cell_counts": self._scan.items,
            "cell_start": self._scan.sums,
            "unfinished": self._unfinished,
        }
        self.count()

    def kernel(self, name: str, **defines: int | float | str) -> NeighborKernel:
        return cache(
            partial(Kernel, self._device, name, WRAP=self._wrap, TIGHT=self._tight, **defines)
        )

    def count(self) -> None:
        self._scan.items.clear()
        self._count.run(self._particles.rows, **self._bindings)

    def sort(self) -> None:
        self._scan.run()
        self._scatter.run(self._particles.rows, **self._bindings)

    def visit(self, kernel: NeighborKernel, queries: int, /, **values: Any) -> None:
        """Run the neighbor loop, in as many dispatches as the most crowded query needs."""
        pairs_per_dispatch = 2**27 if self._device.software else 2**31
        turns = min(max(pairs_per_dispatch // max(queries, 1), 128), MOST_TURNS)
        values |= self._bindings | {"turns": turns}
        kernel(CROWDED=False).run(queries, done=0, **values)
        if self._particles.rows <= turns:
            return
        for done in range(0, self._particles.rows, turns):
            if not self._unfinished.read()[0]:
                return
            self._unfinished.clear()
            if self._partial.rows < queries:
                self._partial = Buffer(self._device, np.int32, queries, 4)
            self._device.breathe()
            kernel(CROWDED=True).run(queries, done=done, partial=self._partial, **values)
