"""The field of many point masses in N log N time: Barnes and Hut (1986), with quadrupoles."""

import numpy as np

from gpusim.compute.sort import Sort
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

DEFAULT_THETA = 0.5
WIDEST_THETA = 1.0  # nearer than its radius, a node's series diverges
ORIGIN_SAMPLES = 64
BODIES_PER_THREAD = 4
FEWEST_TURNS = 256
MOST_TURNS = 30_000  # of a walk in one dispatch: llvmpipe stops loops at 65,535


def error_bounds(theta: float) -> tuple[float, float]:
    """The median and the 99th percentile of the relative force error that `theta` allows."""
    theta = min(theta, WIDEST_THETA)
    return 1e-5 + 0.08 * theta**3, 1e-3 + 0.8 * theta**3


class Tree:
    """Builds a tree over the first `count` bodies and walks it, anew at each `run`."""

    def __init__(self, device: Device, count: int) -> None:
        centers = Buffer(device, np.float32, 2 * count, 4)  # the largest first: it may be refused
        self._device, self._count = device, count
        self._walkers = -(-count // BODIES_PER_THREAD)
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
            "cursors": Buffer(device, np.int32, self._walkers, 2),
            "unfinished": self._unfinished,
        }
        self._origin = Kernel(device, "compute/tree_origin", GROUP_SIZE=ORIGIN_SAMPLES)
        self._keys = Kernel(device, "compute/tree_keys")
        self._leaves = Kernel(device, "compute/tree_leaves")
        self._branches = Kernel(device, "compute/tree_branches")
        self._walk = Kernel(device, "compute/tree_walk", GROUP_SIZE=64)

    def run(self, bodies: Buffer, field: Buffer, *, theta: float, softening: float) -> None:
        """From vec4s (x, y, z, mass), fill the same rows of `field` with sums over the others.

        They are (m d / R^3, m / R), where d points to the other body and R^2 = d^2 + softening^2.
        A pair with R = 0 adds nothing. No mass may be negative.
        """
        if self._count:
            self._build(bodies)
            self._sum(field, min(theta, WIDEST_THETA), softening)

    def _build(self, bodies: Buffer) -> None:
        self._origin.run(ORIGIN_SAMPLES, bodies=bodies, **self._bindings)
        self._keys.run(self._count, bodies=bodies, **self._bindings)
        self._sort.run()
        self._leaves.run(self._count, bodies=bodies, **self._bindings)
        self._branches.run(self._count, **self._bindings)

    def _sum(self, field: Buffer, theta: float, softening: float) -> None:
        """Walk, in as many dispatches as the longest walk needs."""
        pairs_per_dispatch = 2**28 if self._device.software else 2**31
        turns = min(max(pairs_per_dispatch // self._count, FEWEST_TURNS), MOST_TURNS)
        values = {"theta_squared": theta**2, "softening_squared": softening**2, **self._bindings}
        nodes = 2 * self._count - 1
        for done in range(0, nodes, turns):
            self._unfinished.clear()
            self._walk.run(self._walkers, field=field, resume=done > 0, turns=turns, **values)
            if done + turns >= nodes or not self._unfinished.read()[0]:
                return
            self._device.breathe()
