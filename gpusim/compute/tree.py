"""The field of many point masses in N log N time: Barnes and Hut (1986), with quadrupoles."""

from typing import Any

import numpy as np

from gpusim.compute.sort import Sort
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

DEFAULT_THETA = 0.7
# One node's error may be TOLERANCE theta^6 of a body's gross pull. The factor is fitted so that
# the default theta gives a little less error than the classic method at that opening angle.
TOLERANCE = 0.006
WIDEST = 1.5  # times theta: a limit on radius / distance for the nodes too light to exceed that
GROSS_SHARE = 1 / 3  # see error_bounds

ORIGIN_SAMPLES = 64
BODIES_PER_WALKER = 4
WALKERS_PER_GROUP = 64
# One dispatch takes a batch of walkers through this many nodes: at the default theta, all the way.
TURNS = 2048
BATCH, SOFTWARE_BATCH = 2**17, 2**14


def error_bounds(theta: float) -> tuple[float, float]:
    """Bounds on the median and on the 99th percentile of the relative force error.

    Pulls can cancel, as along an evenly spaced line, and errors don't. So an error is relative to
    the body's net force or to GROSS_SHARE of its gross pull, sum m |d| / R^3, whichever is larger.
    """
    return 1e-4 + 0.03 * theta**4, 1e-3 + 0.2 * theta**4


class Tree:
    """Builds a tree over the first `count` bodies and walks it, anew at each `run`."""

    def __init__(self, device: Device, count: int) -> None:
        centers = Buffer(device, np.float32, 2 * count, 4)  # the largest first: it may be refused
        self._device, self._count = device, count
        self._walkers = -(-count // BODIES_PER_WALKER)
        self._sort = Sort(device, count)
        self._unfinished = Buffer(device, np.uint32, 1)
        self._bindings = {
            "count": count,
            "origin": Buffer(device, np.float32, 1, 4),
            "items": self._sort.items,
            "centers": centers,
            "squares": Buffer(device, np.float32, 2 * count, 4),
            "products": Buffer(device, np.float32, 2 * count, 4),
            "boxes": Buffer(device, np.float32, 2 * count, 4),
            "links": Buffer(device, np.int32, 2 * count, 2),
            "meetings": Buffer(device, np.int32, count),
            "allowances": Buffer(device, np.float32, self._walkers, 4),
            "cursors": Buffer(device, np.int32, self._walkers, 2),
            "unfinished": self._unfinished,
        }
        self._origin = Kernel(device, "compute/tree_origin", GROUP_SIZE=ORIGIN_SAMPLES)
        self._keys = Kernel(device, "compute/tree_keys")
        self._leaves = Kernel(device, "compute/tree_leaves")
        self._branches = Kernel(device, "compute/tree_branches")
        self._start = Kernel(device, "compute/tree_start", GROUP_SIZE=WALKERS_PER_GROUP)
        self._walk = Kernel(device, "compute/tree_walk", GROUP_SIZE=WALKERS_PER_GROUP)

    def run(self, bodies: Buffer, field: Buffer, *, theta: float, softening: float) -> None:
        """From vec4s (x, y, z, mass), fill the same rows of `field` with sums over the others.

        They are (m d / R^3, m / R), where d points to the other body and R^2 = d^2 + softening^2.
        A pair with R = 0 adds nothing. No mass may be negative.
        """
        if self._count:
            self._build(bodies)
            self._sum(field, theta, softening)

    def _build(self, bodies: Buffer) -> None:
        self._origin.run(ORIGIN_SAMPLES, bodies=bodies, **self._bindings)
        self._keys.run(self._count, bodies=bodies, **self._bindings)
        self._sort.run()
        self._leaves.run(self._count, bodies=bodies, **self._bindings)
        self._branches.run(self._count, **self._bindings)

    def _sum(self, field: Buffer, theta: float, softening: float) -> None:
        values = {
            "field": field,
            "softening_squared": softening**2,
            "tolerance": TOLERANCE * theta**6,
            "widest_squared": min(WIDEST * theta, 1) ** 2,  # past 1, the series diverges
            **self._bindings,
        }
        self._start.run(self._walkers, **values)
        batch = SOFTWARE_BATCH if self._device.software else BATCH
        for first in range(0, self._walkers, batch):
            if first:
                self._device.breathe()
            self._finish_walks(min(batch, self._walkers - first), first_walker=first, **values)

    def _finish_walks(self, walkers: int, **values: Any) -> None:
        """Dispatch as often as the longest of these walks needs."""
        for nodes_left in range(2 * self._count - 1, 0, -TURNS):
            self._unfinished.clear()
            self._walk.run(walkers, turns=TURNS, **values)
            if nodes_left <= TURNS or not self._unfinished.read()[0]:
                return
            self._device.breathe()
