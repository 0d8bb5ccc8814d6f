"""A store's contents at some step, copied without waiting and read only if they are needed."""

import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.gpu.store import Store, unpacked
from gpusim.model.arrays import SavedState, State


class _Copy:
    """In a staging buffer, which a real GPU's driver keeps in host memory."""

    def __init__(self, buffer: Buffer, rows: int) -> None:
        self._dtype, self._width = buffer.dtype, buffer.width
        self.nbytes = max(rows, 1) * buffer.stride
        self._readback = buffer.device.new_readback()
        self._readback.request(buffer.gl, self.nbytes)

    def read(self, rows: int) -> NDArray[np.generic]:
        values = np.empty((rows, self._width), self._dtype)
        if rows:
            self._readback.read_into(values)
        return values


class SavedStore(SavedState):
    """Of one world. Where steps may add rows, only the GPU knows how many there are."""

    def __init__(self, store: Store, *, rows_known: bool) -> None:
        self._device, self._arrays, self._layout = store.device, store.arrays, store.layout
        self._axes, self._tables, self._names = store.axes, store.tables[0], store.counters.names
        self._counters = _Copy(store.counters.buffer, len(self._names))
        self._copies = {
            name: _Copy(buffer, store.counters[store.axes[name]] if rows_known else buffer.rows)
            for name, buffer in store.buffers.items()
        }
        self.nbytes = sum(copy.nbytes for copy in self._copies.values())

    def read(self) -> State:
        with self._device:
            values = self._counters.read(len(self._names)).ravel().tolist()
            counters = dict(zip(self._names, values, strict=True))
            rows = {n: copy.read(counters[self._axes[n]]) for n, copy in self._copies.items()}
        return unpacked(self._arrays, self._layout, rows, self._tables, counters)
