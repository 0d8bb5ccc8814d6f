"""A stable radix sort by 64-bit keys."""

import numpy as np

from gpusim.compute.scan import Scan
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel

KEY_BITS = 64
DIGIT_BITS = 4
RUN = 64  # items that one thread sorts; it counts them in bytes, so at most 255
GROUP_SIZE = 64


class Sort:
    """`run` sorts `items`, uvec4s of a key's low word, its high word and two words of cargo.

    Items with equal keys keep their order.
    """

    def __init__(self, device: Device, count: int) -> None:
        self.items = Buffer(device, np.uint32, count, 4)
        self._spare = Buffer(device, np.uint32, count, 4)
        self._runs = -(-count // RUN)
        self._scan = Scan(device, self._runs << DIGIT_BITS)
        self._count = Kernel(device, "compute/sort_count", GROUP_SIZE=GROUP_SIZE, RUN=RUN)
        self._scatter = Kernel(device, "compute/sort_scatter", GROUP_SIZE=GROUP_SIZE, RUN=RUN)

    def run(self) -> None:
        source, target = self.items, self._spare
        for shift in range(0, KEY_BITS, DIGIT_BITS):  # an even number, so the last fills `items`
            digit = {"source": source, "count": source.rows, "shift": shift}
            self._count.run(self._runs, counts=self._scan.items, **digit)
            self._scan.run()
            self._scatter.run(self._runs, starts=self._scan.sums, target=target, **digit)
            source, target = target, source
