"""Sums over all rows, in double precision and in a fixed order."""

from typing import Any

import numpy as np

from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

GROUP_SIZE = 64
ROWS_PER_GROUP = 2048  # until there are MOST_GROUPS
MOST_GROUPS = 2048


class Reduce:
    """Adds up the `term` of `shaders/<name>.comp`, which is built on `lib/reduce.glsl`."""

    def __init__(self, device: Device, name: str, **defines: int | str) -> None:
        self._terms = Kernel(device, name, GROUP_SIZE=GROUP_SIZE, **defines)
        self._join = Kernel(device, "compute/reduce_totals", GROUP_SIZE=GROUP_SIZE)
        self._parts = Buffer(device, np.float64, MOST_GROUPS, 4)
        self._total = Buffer(device, np.float64, 1, 4)

    def run(self, count: int, /, **values: Any) -> Buffer:
        """The sum over `count` rows, as one dvec4 that stays on the GPU until the next run."""
        groups = min(count // ROWS_PER_GROUP + 1, MOST_GROUPS)
        totals = self._parts if groups > 1 else self._total
        self._terms.run(groups * GROUP_SIZE, count=count, totals=totals, **values)
        if groups > 1:
            self._join.run(GROUP_SIZE, count=groups, parts=self._parts, totals=self._total)
        return self._total
