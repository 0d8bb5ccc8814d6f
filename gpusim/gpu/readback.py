"""Knowing how far the GPU has come, and reading from it without waiting."""

import time
from collections import deque
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.raw import RawFunctions
from gpusim.model.errors import RunError

SYNC_GPU_COMMANDS_COMPLETE, SYNC_FLUSH_COMMANDS_BIT = 0x9117, 1
TIMEOUT_EXPIRED, WAIT_FAILED = 0x911B, 0x911D
WAIT_NANOSECONDS = 10**9
SUBMISSIONS_AHEAD = 2  # enough to keep the GPU busy, and few enough to stop soon when asked to


class Fences:
    """Numbered fences between the commands."""

    def __init__(self, raw: RawFunctions) -> None:
        self._raw = raw
        self._fences: deque[int] = deque()  # those that the GPU was not yet seen to pass
        self._passed = 0
        self._submissions: deque[int] = deque()
        self.unsent_seconds = 0.0  # an estimate of the work since the last submission
        self.waited_seconds = 0.0

    def mark(self) -> int:
        """Put a fence after the commands so far, and send them."""
        self._fences.append(self._raw.glFenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0))
        self._raw.glFlush()
        return self._passed + len(self._fences)

    def has_passed(self, mark: int, nanoseconds: int = 0) -> bool:
        while self._passed < mark:
            fence = self._fences[0]
            outcome = self._raw.glClientWaitSync(fence, SYNC_FLUSH_COMMANDS_BIT, nanoseconds)
            if outcome == TIMEOUT_EXPIRED:
                return False
            if outcome == WAIT_FAILED:
                raise RunError("the graphics driver stopped answering; start gpusim again")
            self._raw.glDeleteSync(self._fences.popleft())
            self._passed += 1
        return True

    def wait_for(self, mark: int) -> None:
        started = time.perf_counter()
        while not self.has_passed(mark, WAIT_NANOSECONDS):
            pass
        self.waited_seconds += time.perf_counter() - started

    def submit(self) -> None:
        """End a submission. This waits for an earlier one if the CPU is too far ahead."""
        self.unsent_seconds = 0.0
        self._submissions.append(self.mark())
        if len(self._submissions) > SUBMISSIONS_AHEAD:
            self.wait_for(self._submissions.popleft())


class Readback:
    """A staging buffer that is filled now and read later, any number of times over."""

    def __init__(self, context: moderngl.Context, raw: RawFunctions, fences: Fences) -> None:
        self._context, self._raw, self._fences = context, raw, fences
        self._staging: moderngl.Buffer | None = None
        self._mark = 0
        self._pixels = np.empty((0, 0, 4), np.uint8)  # reused: new memory is slow to write first

    def request(self, source: moderngl.Buffer, size: int, offset: int = 0) -> None:
        self._context.copy_buffer(self._with_room(size), source, size, read_offset=offset)
        self._mark = self._fences.mark()

    def request_pixels(self, source: moderngl.Framebuffer) -> None:
        if self._pixels.shape[:2] != (source.height, source.width):
            self._pixels = np.empty((source.height, source.width, 4), np.uint8)
        source.read_into(self._with_room(self._pixels.nbytes), components=4)
        self._mark = self._fences.mark()

    @property
    def ready(self) -> bool:
        return self._fences.has_passed(self._mark)

    def read_into(self, values: NDArray[Any]) -> None:
        """Fill an array from the copy, waiting until that is ready."""
        assert self._staging is not None
        self._fences.wait_for(self._mark)
        self._staging.read_into(values, values.nbytes)

    def read_pixels(self, channels: int) -> NDArray[np.uint8]:
        """A new array of shape (height, width, channels), with the top row first. This waits."""
        self.read_into(self._pixels)
        if channels == 4:
            return self._pixels[::-1].copy()
        image = np.empty((*self._pixels.shape[:2], channels), np.uint8)
        for channel in range(channels):  # numpy copies rows of three bytes far more slowly
            image[..., channel] = self._pixels[::-1, :, channel]
        return image

    def _with_room(self, size: int) -> moderngl.Buffer:
        if self._staging is None or self._staging.size < size:
            self._staging = self._context.buffer(reserve=size)
            self._raw.allocate_for_reading(self._staging)
        return self._staging
