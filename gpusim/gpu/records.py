"""How a model's arrays lie side by side in the rows of a buffer."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpusim.gpu.buffer import Buffer
from gpusim.model import boards
from gpusim.model.arrays import ROW, State, low_part
from gpusim.model.picture import Column

PRECISION = 46  # bits after the leading one, of a value and its low part, as in `rules/fine.glsl`


class Record:
    """Fields in numpy's notation, as in `Record(position="2f4", heading="f4")`.

    With a field named `ROW`, passes may reorder the particles, and it holds their true rows.
    Any other field that is none of the model's arrays belongs to the passes, and starts at 0.
    """

    def __init__(self, /, **fields: str) -> None:
        self.names = tuple(fields)
        self.dtype = np.dtype(list(fields.items()))
        self.element = self.dtype[0].base  # the type that shaders see in a texture

    @property
    def first_array(self) -> str:
        """An array that has as many rows."""
        return self.names[0]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self.dtype == other.dtype

    def pack(self, state: State, first_row: int = 0) -> NDArray[Any]:
        rows = np.zeros(len(state[self.first_array]), self.dtype)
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


class RowRecord(Record):
    """Fields of particles that stay in row order, while passes reorder the other records."""

    first_array = "position"


@dataclass(frozen=True)
class Planes:
    """Arrays of cells as words: a plane for each component, one after another."""

    fields: tuple[tuple[str, str, int], ...]  # the name, `f4` or `i4`, and the components
    height: int
    width: int
    element = np.dtype(np.uint32)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _, _ in self.fields)

    @property
    def first_array(self) -> str:
        return self.names[0]

    @cached_property
    def first_planes(self) -> dict[str, int]:
        firsts = accumulate((components for _, _, components in self.fields), initial=0)
        return dict(zip(self.names, firsts, strict=False))

    @property
    def count(self) -> int:
        return sum(components for _, _, components in self.fields)

    def pack(self, state: State, first_row: int = 0) -> NDArray[Any]:
        words = np.empty((self.count, self.height, self.width), np.uint32)
        for name, planes in self._views(words).items():
            planes[...] = state[name]
        return words.reshape(-1, 1)

    def unpack(self, values: NDArray[Any]) -> State:
        return self._views(values.reshape(-1, self.height, self.width))

    def column(self, name: str, buffer: Buffer, rows: int) -> Column:
        """Give an array's planes as one column, in which each component follows the last."""
        _, kind, components = self.fields[self.names.index(name)]
        cells = self.height * self.width
        offset = 4 * cells * self.first_planes[name]
        return Column(buffer, np.dtype(kind), cells * components, 1, offset, 4)

    def _views(self, words: NDArray[Any]) -> State:
        views = {}
        for (name, kind, components), first in zip(
            self.fields, self.first_planes.values(), strict=True
        ):
            planes = words[first : first + components].view(kind)
            views[name] = np.moveaxis(planes, 0, -1) if components > 1 else planes[0]
        return views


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

    @property
    def first_array(self) -> str:
        return self.name

    def pack(self, state: State, first_row: int = 0) -> NDArray[Any]:
        return boards.packed(state[self.name])

    def unpack(self, values: NDArray[Any]) -> State:
        return {self.name: boards.unpacked(values, self.width)}

    def column(self, name: str, buffer: Buffer, rows: int) -> Column:
        return buffer.column(rows=rows)


Layout: TypeAlias = Mapping[str, Record | Planes | Bits]  # by the name that shaders bind


def fitted(layout: Layout, state: State) -> Layout:
    """The layout with each board at the size that it has grown to in that state."""
    return {
        name: Bits(held.name, *state[held.name].shape[::-1]) if isinstance(held, Bits) else held
        for name, held in layout.items()
    }


def finely_held(layout: Layout) -> list[str]:
    """List the arrays that have a low part."""
    names = [name for record in layout.values() for name in record.names]
    return [name for name in names if low_part(name) in names]


def finely_rounded(values: NDArray[Any]) -> NDArray[np.float64]:
    """Round to what two float32 hold. A value that was read from the GPU stays as it is."""
    _, exponent = np.frexp(values.astype(np.float32))
    digits = np.rint(np.ldexp(values.astype(np.float64), PRECISION + 1 - exponent))
    return np.ldexp(digits, exponent - PRECISION - 1)


def as_two_floats(name: str, values: NDArray[Any]) -> State:
    """Split values that are `finely_rounded`."""
    high = values.astype(np.float32)
    return {name: high, low_part(name): (values - high).astype(np.float32)}
