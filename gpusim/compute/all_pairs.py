"""Every body against every other, with the pair's term plugged in."""

from typing import Any

import numpy as np

from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

UNIFORM_BLOCK_BYTES = 16_384  # all that OpenGL 4.3 promises
MOST_SOURCES = 32_768  # in one dispatch: llvmpipe stops a thread's loops at 65,535 turns
FULL_GPU = 2**17  # bodies that keep a large GPU busy even at two a thread


class AllPairs:
    """Runs `shaders/<name>.comp`, which is built on `lib/all_pairs.glsl`, over `bodies`.

    Their rows are four floats or four doubles, whose meaning is up to that kernel.
    """

    def __init__(self, device: Device, name: str, bodies: Buffer, **defines: int) -> None:
        self._device, self._bodies = device, bodies
        double = bodies.dtype == np.float64
        if device.software:
            self._pairs_per_breath = 2**28
            group_size, per_thread = 16, 16  # each load of a source serves that many bodies
            tile = self._slice = UNIFORM_BLOCK_BYTES // bodies.stride
        else:
            self._pairs_per_breath = 2**28 if double else 2**32  # under 1 s on a weak laptop
            group_size, per_thread = 128, 2 if bodies.rows >= FULL_GPU else 1
            tile = group_size
            tiles = self._pairs_per_breath // max(bodies.rows * tile, 1)
            self._slice = min(max(tiles, 1) * tile, MOST_SOURCES)
        shape = {"GROUP_SIZE": group_size, "BODIES_PER_THREAD": per_thread, "TILE": tile}
        self._kernel = Kernel(device, name, DOUBLE=double, **shape, **defines)
        self._threads = -(-bodies.rows // (group_size * per_thread)) * group_size
        self._pairs_in_flight = 0

    def run(self, sums: Buffer, /, **values: Any) -> None:
        """Fill `sums`, which has the shape and type of the bodies."""
        count = self._bodies.rows
        for first in range(0, count, self._slice):
            if self._pairs_in_flight >= self._pairs_per_breath:
                self._device.breathe()
                self._pairs_in_flight = 0
            size = min(self._slice, count - first)
            self._kernel.run(
                self._threads,
                count=count,
                first_source=first,
                end_source=first + size,
                bodies=self._bodies,
                tile=(self._bodies, first, size),
                sums=sums,
                **values,
            )
            self._pairs_in_flight += size * count
