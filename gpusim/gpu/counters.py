"""The few integers that passes keep on the GPU, and that the CPU reads late."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.device import Device
from gpusim.model.errors import RunError

CANARY = 0x5EED_CAFE  # no pass writes it. A driver may erase video memory and report no error
WORDS = 16  # of each world, as in `lib/counters.glsl`


class Counters:
    """The counters of each world.

    `counters[name]` is the first world's value as last seen, which was `age` steps ago.
    """

    def __init__(self, device: Device, worlds: Sequence[Mapping[str, int]]) -> None:
        self.names = (*worlds[0], "canary")
        words = np.zeros((len(worlds), WORDS), np.int32)
        words[:, : len(self.names)] = [[*values.values(), CANARY] for values in worlds]
        self.buffer = Buffer.of(device, words.ravel(), np.int32)
        self.worlds = self.named(words)  # as last seen
        self._readback = device.new_readback()
        self.age = 0
        self._age_at_request: int | None = None

    def __getitem__(self, name: str) -> int:
        return self.worlds[0][name]

    def __setitem__(self, name: str, value: int) -> None:
        self.set(0, name, value)

    def set(self, world: int, name: str, value: int) -> None:
        self.buffer.fill(value, first_row=world * WORDS + self.names.index(name), rows=1)
        self.worlds[world][name], self._age_at_request = value, None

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
        self.worlds = self.named(self.buffer.read())
        self.age, self._age_at_request = 0, None

    def require_intact(self) -> None:
        """Refuse to go on if the GPU's memory was lost. This waits for the GPU."""
        self.named(self.buffer.read())

    def named(self, words: NDArray[Any]) -> list[dict[str, int]]:
        """Give each world's counters from the buffer's words, unless those were lost."""
        rows = words.reshape(-1, WORDS).tolist()
        worlds = [dict(zip(self.names, row, strict=False)) for row in rows]
        if worlds[0]["canary"] != CANARY:
            raise RunError(
                f"{self.buffer.device.name} has lost what its memory held, as after a suspend or "
                "a driver's reset; reset the run, or open a snapshot"
            )
        return worlds

    def _receive(self) -> None:
        if self._age_at_request is not None:
            words = np.empty(self.buffer.rows, np.int32)
            self._readback.read_into(words)
            self.worlds = self.named(words)
            self.age, self._age_at_request = self.age - self._age_at_request, None
