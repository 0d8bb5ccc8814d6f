"""What a model asks to have drawn, in world units: all that models and the renderer share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import moderngl


@dataclass(frozen=True)
class Column:
    """An array that lies in a GPU buffer, perhaps interleaved with others."""

    buffer: moderngl.Buffer
    dtype: np.dtype[Any]
    rows: int
    width: int
    offset: int  # bytes
    stride: int  # bytes

    def __len__(self) -> int:
        return self.rows

    def read(self) -> NDArray[Any]:
        """The values as (rows, width). This waits for the GPU."""
        if not self.rows:
            return np.empty((0, self.width), self.dtype)
        data = self.buffer.read(self.rows * self.stride)
        strides = (self.stride, self.dtype.itemsize)
        return np.ndarray((self.rows, self.width), self.dtype, data, self.offset, strides)


Values: TypeAlias = Column | NDArray[Any]


@dataclass(frozen=True)
class Frame:
    """The part of the world that the camera fits at zoom 1."""

    center: tuple[float, float, float]
    half_size: tuple[float, float]
    y_down: bool = False
    deep: bool = False  # the scene is 3D, so dragging orbits rather than pans

    @classmethod
    def box(cls, width: float, height: float) -> Frame:
        """A world with its origin at the top left."""
        return cls((width / 2, height / 2, 0), (width / 2, height / 2), y_down=True)


@dataclass(frozen=True)
class Shade:
    """A place on the palette: ((value - low) / (high - low)) ** power + shift.

    The value of a vector is its length. With no values, the place is `shift`.
    """

    values: Values | None = None
    low: float = 0.0
    high: float = 1.0
    power: float = 1.0
    shift: float = 0.0
    cyclic: bool = False  # wrap around the palette rather than stop at its ends


@dataclass(frozen=True)
class Scale:
    """Multiplies each diameter by value ** power, keeping the result within two diameters."""

    values: Values
    power: float
    least: float = 0.0
    most: float = 1e30


@dataclass(frozen=True)
class Only:
    """Draws just the rows whose value lies from `low` to `high`."""

    values: Values
    low: float = -1e30
    high: float = 1e30


@dataclass(frozen=True)
class Streak:
    """Trails are curves through each row's past positions, so rows must keep their order."""

    width: float
    key: Values | None = None  # tells which rows remain when their number changes
    longest: float = 1e30  # a longer move is a jump across a wrapped edge, and leaves no trail


@dataclass(frozen=True)
class Points:
    """Discs. Without a streak, their trails are the discs of earlier frames."""

    position: Values
    diameter: float
    shade: Shade
    scale: Scale | None = None
    only: Only | None = None
    streak: Streak | None = None
    brightness: float = 1.0
    soft: bool = False  # bright in the middle and without an edge, like a star


@dataclass(frozen=True)
class Links:
    """A line between every two of a few points, in their colors, at the look's `links` opacity."""

    points: Points
    width: float


@dataclass(frozen=True)
class Cells:
    """A board of unit squares from the origin. Cell x of a row is bit x % 32 of word x // 32."""

    words: Values  # uint32, row after row, each padded with zeros to whole words
    width: int
    height: int


Layer: TypeAlias = Points | Links | Cells


@dataclass(frozen=True)
class Picture:
    frame: Frame
    layers: tuple[Layer, ...]
