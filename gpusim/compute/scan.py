"""Exclusive prefix sums, in two dispatches at any length."""

import numpy as np

from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

GROUP_SIZE = 128
QUADS_PER_THREAD = 8
BLOCK = GROUP_SIZE * QUADS_PER_THREAD * 4  # items that one group scans


class Scan:
    """`run` sets `sums[i]` to the total of `items[:i]`, up to and including i = `length`.

    Both are arrays of uint in a shader. Past `length`, `items` is padding that stays zero.
    """

    def __init__(self, device: Device, length: int) -> None:
        self._blocks = length // BLOCK + 1
        self.items = Buffer(device, np.uint32, self._blocks * BLOCK)
        self.sums = Buffer(device, np.uint32, self._blocks * BLOCK)
        self._totals = Buffer(device, np.uint32, self._blocks)
        shape = {"GROUP_SIZE": GROUP_SIZE, "QUADS_PER_THREAD": QUADS_PER_THREAD}
        self._total = Kernel(device, "compute/scan_totals", **shape)
        self._scan = Kernel(device, "compute/scan", **shape)

    def run(self) -> None:
        buffers = {"items": self.items, "sums": self.sums, "totals": self._totals}
        self._total.run((self._blocks - 1) * GROUP_SIZE, **buffers)  # the last has no successor
        self._scan.run(self._blocks * GROUP_SIZE, **buffers)
