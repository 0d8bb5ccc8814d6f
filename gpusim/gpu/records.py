"""How a model's arrays lie side by side in the rows of a buffer."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.model import boards
from gpusim.model.arrays import State
from gpusim.model.picture import Column

ROW = " row"  # no array's name begins with a space


class Record:
    """Fields in numpy's notation, as in `Record(position="2f4", heading="f4")`.

    With a field named `ROW`, passes may reorder the particles, and it holds their true rows.
    Any other field that is none of the model's arrays belongs to the passes, and starts at 0.
    """

    def __init__(self, /, **fields: str) -> None:
        self.names = tuple(fields)
        self.dtype = np.dtype(list(fields.items()))
        self.element = self.dtype[0].base  # the type that shaders see in a texture

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.dtype == other.dtype

    def pack(self, state: State, first_row: int = 0) -> NDArray[Any]:
        rows = np.zeros(len(state[self.names[0]]), self.dtype)
        for name in state.keys() & self.names:
            rows[name] = state[name]
        if ROW in self.names:
            rows[ROW] = np.arange(first_row, first_row + len(rows))
        return rows.view(self.element).reshape(-1, self.dtype.itemsize // self.element.itemsize)

    def unpack(self, values: NDArray[Any]) -> State:
        rows = values.reshape(-1).view(self.dtype)
        return {name: rows[name] for name in self.names}

    def column(self, name: str, buffer: Buffer, rows: int) -> Column:
        assert self.dtype.fields is not None
        field, offset = self.dtype.fields[name][:2]
        width = field.itemsize // field.base.itemsize
        return Column(buffer, field.base, rows, width, offset, buffer.stride)


@dataclass(frozen=True)
class Bits:
    """A board of zeros and ones, in blocks of 128 cells (see `model/boards.py`)."""

    name: str
    width: int  # cells
    height: int
    element = np.dtype(np.uint32)

    @property
    def names(self) -> tuple[str]:
        return (self.name,)

    def pack(self, state: State, first_row: int = 0) -> NDArray[Any]:
        return boards.packed(state[self.name])

    def unpack(self, values: NDArray[Any]) -> State:
        return {self.name: boards.unpacked(values, self.width)}

    def column(self, name: str, buffer: Buffer, rows: int) -> Column:
        return buffer.column(rows=rows)


Layout: TypeAlias = Mapping[str, Record | Bits]  # by the name under which shaders bind the buffer


def fitted(layout: Layout, state: State) -> Layout:
    """The layout with each board at the size that it has grown to in that state."""
    return {
        name: Bits(held.name, *state[held.name].shape[::-1]) if isinstance(held, Bits) else held
        for name, held in layout.items()
    }
