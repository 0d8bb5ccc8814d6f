"""A typed array in GPU memory."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpusim.errors import GpusimError
from gpusim.gl.device import Device
from gpusim.picture import Column

# Sized internal formats, by element type and width.
TEXEL_FORMATS = {
    ("float32", 1): 0x822E, ("float32", 2): 0x8230, ("float32", 4): 0x8814,
    ("int32", 1): 0x8235, ("int32", 2): 0x823B, ("int32", 4): 0x8D82,
    ("uint32", 1): 0x8236, ("uint32", 2): 0x823C, ("uint32", 4): 0x8D70,
}  # fmt: skip


def largest_buffer(device: Device) -> int:
    """In bytes. A larger one would be made without complaint, and read as zeros past this."""
    return device.limits["GL_MAX_SHADER_STORAGE_BLOCK_SIZE"] % 2**32  # reported as signed


class Buffer:
    """`rows` of `width` elements, zero at first. Width 3 has no std430 layout: pad it to 4."""

    def __init__(self, device: Device, dtype: DTypeLike, rows: int, width: int = 1) -> None:
        self.device, self.dtype, self.rows, self.width = device, np.dtype(dtype), rows, width
        self.stride = width * self.dtype.itemsize
        self._texel_format = TEXEL_FORMATS.get((self.dtype.name, width))
        if rows * self.stride > largest_buffer(device):
            raise GpusimError(
                f"this needs a buffer of {rows * self.stride >> 20} MiB, and {device.name} allows "
                f"{largest_buffer(device) >> 20} MiB; lower the count or the size"
            )
        device.context.gc()
        self.gl = device.context.buffer(reserve=max(rows, 1) * self.stride, dynamic=True)
        device.check()
        self.clear()

    @classmethod
    def of(cls, device: Device, values: NDArray[Any], dtype: DTypeLike) -> Self:
        """A buffer that holds `values`, of shape (rows,) or (rows, width)."""
        buffer = cls(device, dtype, len(values), values.shape[1] if values.ndim == 2 else 1)
        buffer.write(values)
        return buffer

    def write(self, values: ArrayLike, first_row: int = 0) -> None:
        data = np.ascontiguousarray(values, self.dtype)
        if data.size:
            self.gl.write(data, offset=first_row * self.stride)

    def read(self, rows: int | None = None, first_row: int = 0) -> NDArray[Any]:
        """A copy, of shape (rows,) at width 1. This waits for the GPU."""
        rows = self.rows - first_row if rows is None else rows
        values = np.empty((rows, self.width) if self.width > 1 else rows, self.dtype)
        if rows:
            self.gl.read_into(values, rows * self.stride, first_row * self.stride)
        return values

    def clear(self) -> None:
        self.device.raw.zero(self.gl)

    def column(self, first: int = 0, width: int | None = None, rows: int | None = None) -> Column:
        """Elements `first` to `first + width` of the first `rows` rows, for drawing."""
        rows = self.rows if rows is None else rows
        offset = first * self.dtype.itemsize
        return Column(self.gl, self.dtype, rows, width or self.width, offset, self.stride)

    def use(self, unit: int) -> None:
        """Bind as a buffer texture, which llvmpipe reads far faster than a storage block."""
        self.device.raw.bind_buffer_texture(unit, self._texel_format, self.gl)

    def use_as_image(self, unit: int) -> None:
        """Bind as a buffer image, which is read as fast as a texture and can also be written."""
        self.device.raw.bind_buffer_image(unit, self._texel_format, self.gl)
