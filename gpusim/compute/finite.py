"""Finding the step at which a run blew up, without waiting for the GPU after each one."""

from typing import Any

import numpy as np

from gpusim.errors import NotFiniteError
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device

NONE = 0xFFFFFFFF


class FiniteWatch:
    """The other half of `lib/finite.glsl`, for a run that has taken `steps` so far."""

    def __init__(self, device: Device, steps: int) -> None:
        self._first_bad = Buffer.of(device, np.array([NONE]), np.uint32)
        self._checked, self._unchecked = steps, 0

    def over(self, steps: int) -> dict[str, Any]:
        """The bindings of the dispatch that completes the next `steps` steps."""
        bindings = {"first_bad": self._first_bad, "unchecked_steps": self._unchecked}
        self._unchecked += steps
        return bindings

    def check(self) -> None:
        if self._unchecked and (first_bad := int(self._first_bad.read()[0])) != NONE:
            raise NotFiniteError(self._checked + first_bad + 1)
        self._checked, self._unchecked = self._checked + self._unchecked, 0
