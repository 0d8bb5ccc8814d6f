"""Merging on the GPU. The living are moved up at once, so a run equals its own snapshot."""

import numpy as np

from gpusim.compute.all_pairs import MOST_SOURCES, AllPairs
from gpusim.compute.scan import Scan
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.models.gravity.bodies import Bodies


class Merger:
    """Serves `bodies` up to their first merge."""

    def __init__(self, device: Device, bodies: Bodies, reach: float) -> None:
        self._device, self._bodies, self._reach = device, bodies, reach
        self._choose = AllPairs(device, "gravity/merge_choose", bodies.bodies)
        self._claim = self._kernel("claim")
        self._scan = Scan(device, bodies.rows)
        self._buffers = bodies._asdict() | {
            "choices": Buffer(device, bodies.bodies.dtype, bodies.rows, 4),
            "hosts": Buffer(device, np.uint32, bodies.rows),
            "guests": Buffer(device, np.uint32, bodies.rows),
            "absorbed": Buffer(device, np.uint32, 1),
            "living": self._scan.items,
            "new_rows": self._scan.sums,
        }

    def run(self) -> Bodies | None:
        """The bodies that are left, or None if no two are near. This reads one counter."""
        rows, buffers = self._bodies.rows, self._buffers
        self._choose.run(buffers["choices"], ids=buffers["ids"], reach_squared=self._reach**2)
        self._claim.run(rows, **buffers)
        absorbed = int(buffers["absorbed"].read()[0])
        if not absorbed:
            return None

        for first in range(0, rows, MOST_SOURCES):
            end = min(first + MOST_SOURCES, rows)
            self._kernel("absorb").run(rows, first_row=first, end_row=end, **buffers)
            self._device.breathe()
        self._scan.run()
        left = Bodies(
            *(Buffer(self._device, old.dtype, rows - absorbed, old.width) for old in self._bodies)
        )
        targets = {f"new_{name}": buffer for name, buffer in left._asdict().items()}
        self._kernel("compact").run(rows, **buffers, **targets)
        return left

    def _kernel(self, name: str) -> Kernel:
        return Kernel(self._device, f"gravity/merge_{name}", DOUBLE=self._bodies.double)
