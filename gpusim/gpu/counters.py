"""The few integers that passes keep on the GPU, and that the CPU reads late."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.device import Device
from gpusim.model.errors import RunError

CANARY = 0x5EED_CAFE  # no pass writes it. A driver may erase video memory and report no error


class Counters:
    """The few integers that passes keep on the GPU, and that the CPU reads late.

    `counters[name]` is the value as last seen, which was `age` steps ago.
    """

    def __init__(self, device: Device, values: Mapping[str, int]) -> None:
        values = {**values, "canary": CANARY}
        self._seen, self.names = dict(values), tuple(values)
        words = np.pad(list(values.values()), (0, -len(values) % 4))  # as a uniform block needs
        self.buffer = Buffer.of(device, words, np.int32)
        self._readback = device.new_readback()
        self.age = 0
        self._age_at_request: int | None = None

    def __getitem__(self, name: str) -> int:
        return self._seen[name]

    def __setitem__(self, name: str, value: int) -> None:
        self.buffer.fill(value, first_row=self.names.index(name), rows=1)
        self._seen[name], self._age_at_request = value, None

    def clear_on_gpu(self, name: str) -> None:
        """Zero a counter for a pass that is about to count it anew.

        The value as last seen stays.
        """
        self.buffer.fill(0, first_row=self.names.index(name), rows=1)

    @property
    def steps_since_request(self) -> int:
        return self.age - (self._age_at_request or 0)

    def request(self) -> None:
        """Ask for the present values. Those of the last request are taken first."""
        self._receive()
        self._readback.request(self.buffer.gl, self.buffer.gl.size)
        self._age_at_request = self.age

    def poll(self) -> bool:
        """Take the requested values if they have come. True if no request is left open."""
        if self._age_at_request is not None and self._readback.ready:
            self._receive()
        return self._age_at_request is None

    def read(self) -> None:
        """Take the present values. This waits for the GPU."""
        self._seen = self._checked(self.buffer.read())
        self.age, self._age_at_request = 0, None

    def require_intact(self) -> None:
        """Refuse to go on if the GPU's memory was lost. This waits for the GPU."""
        self._checked(self.buffer.read())

    def _checked(self, words: NDArray[Any]) -> dict[str, int]:
        values = dict(zip(self.names, words.tolist(), strict=False))
        if values["canary"] != CANARY:
            raise RunError(
                f"{self.buffer.device.name} has lost what its memory held, as after a suspend or "
                "a driver's reset; reset the run, or open a snapshot"
            )
        return values

    def _receive(self) -> None:
        if self._age_at_request is not None:
            words = np.empty(len(self._seen), np.int32)
            self._readback.read_into(words)
            self._seen = self._checked(words)
            self.age, self._age_at_request = self.age - self._age_at_request, None
