"""A pattern as runs of live cells, so that it is measured before any board is allocated."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError

LONGEST_SIDE = 16_384  # cells; the tallest texture that OpenGL 4.3 promises

Integers = NDArray[np.int64]
Board = NDArray[np.uint8]


def require_within_limit(what: str, length: int) -> None:
    if length > LONGEST_SIDE:
        raise GpusimError(f"{what} of {length:,} is past the limit of {LONGEST_SIDE:,} cells")


@dataclass(frozen=True, eq=False)
class Pattern:
    """Runs in reading order that don't overlap, inside a box from (0, 0) to `size`."""

    x: Integers
    y: Integers
    length: Integers
    size: tuple[int, int]

    def __post_init__(self) -> None:
        require_within_limit("a width", self.size[0])
        require_within_limit("a height", self.size[1])

    @classmethod
    def of_runs(cls, x: Integers, y: Integers, length: Integers) -> Self:
        """In the smallest box that holds them."""
        if not len(x):
            return cls(x, y, length, (0, 0))
        x, y = x - x.min(), y - y.min()
        return cls(x, y, length, (int((x + length).max()), int(y.max()) + 1))

    @classmethod
    def of_points(cls, x: Integers, y: Integers) -> Self:
        """From live cells in any order, some perhaps given twice."""
        box = cls.of_runs(x, y, np.ones_like(x))
        stride = box.size[0] + 1
        places = np.sort(box.y * stride + box.x)
        firsts = places[np.diff(places, prepend=-2) > 1]
        lasts = places[np.diff(places, append=2**62) > 1]
        return cls(firsts % stride, firsts // stride, lasts - firsts + 1, box.size)

    @classmethod
    def of_board(cls, cells: Board) -> Self:
        y, x = np.nonzero(np.diff(np.pad(cells, ((0, 0), (1, 1)))))
        return cls(x[::2], y[::2], x[1::2] - x[::2], (cells.shape[1], cells.shape[0]))

    def cropped(self) -> Self:
        return self.of_runs(self.x, self.y, self.length)

    def placed(self, size: tuple[int, int], corner: tuple[int, int] | None = None) -> Self:
        """On a board of `size`: with its box at `corner`, or else in the middle."""
        pattern = self if self.size[0] <= size[0] and self.size[1] <= size[1] else self.cropped()
        (width, height), (columns, rows) = pattern.size, size
        left, top = corner or (columns // 2 - width // 2, rows // 2 - height // 2)
        if not (0 <= left <= columns - width and 0 <= top <= rows - height):
            raise GpusimError(
                f"the pattern, {width} x {height}, does not fit on a board of {columns} x {rows}"
            )
        return type(self)(pattern.x + left, pattern.y + top, pattern.length, size)

    def board(self) -> Board:
        width, height = self.size
        edges = np.zeros((height, width + 1), np.int8)
        edges[self.y, self.x] = 1
        edges[self.y, self.x + self.length] -= 1
        return np.cumsum(edges[:, :width], axis=1, dtype=np.int8).view(np.uint8)
