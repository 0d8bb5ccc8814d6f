"""The space in which a rule's particles and cells lie."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Grid:
    """A rule's cells."""

    shape: tuple[int, int]  # rows and columns
    size: float  # of a cell, in world units
    radius: float  # of `near`, in cells
    wraps: bool

    @property
    def count(self) -> int:
        return self.shape[0] * self.shape[1]

    @property
    def stencil(self) -> NDArray[np.int64]:
        """The columns and rows from a cell to each of its neighbors, row after row."""
        return _stencil(self)

    def cells_under(self, position: NDArray[Any]) -> NDArray[np.intp]:
        """Number the cell under each position. Beyond a wall, that is the nearest."""
        rows, columns = self.shape
        x, y = np.floor(position / position.dtype.type(self.size)).astype(np.float64).T
        if self.wraps:
            return (y % rows * columns + x % columns).astype(np.intp)
        return (y.clip(0, rows - 1) * columns + x.clip(0, columns - 1)).astype(np.intp)


@lru_cache(maxsize=64)
def _stencil(grid: Grid) -> NDArray[np.int64]:
    reach = math.floor(grid.radius)
    # On a narrow torus, each other cell counts once, at its nearest image.
    ends = [((side - 1) // 2, side // 2) if grid.wraps else (side - 1,) * 2 for side in grid.shape]
    down, across = (np.arange(-min(back, reach), min(on, reach) + 1) for back, on in ends)
    offsets = np.stack(np.meshgrid(across, down), axis=-1).reshape(-1, 2)
    distance = np.hypot(*offsets.T)
    return offsets[(distance > 0) & (distance <= grid.radius)]


class Space(NamedTuple):
    """A rule's world under some parameters."""

    sides: tuple[float, ...]
    boundary: str  # wrap, open or walls
    all_pairs: bool  # every particle senses every other
    centered: bool  # the origin lies in the middle and y points up, in place of top left and down
    grid: Grid | None = None

    @property
    def torus(self) -> tuple[float, ...] | None:
        return self.sides if self.boundary == "wrap" else None

    @property
    def corner(self) -> np.ndarray:
        """The least coordinates within the sides."""
        return np.multiply(self.sides, -0.5 if self.centered else 0)

    @property
    def cells(self) -> Grid:
        """The grid of a rule that is known to have one."""
        assert self.grid is not None
        return self.grid
