"""Copies from the GPU. NVIDIA's driver moves a buffer to host memory for good once it is read, so
the working buffers are never read themselves.
"""

from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.fences import Fences
from gpusim.gpu.raw import RawFunctions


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
