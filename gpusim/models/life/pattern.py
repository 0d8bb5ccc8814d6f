"""A pattern as batches of runs, so that it is measured before any board is allocated."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gpusim.model.boards import MAX_SIDE, Board
from gpusim.model.errors import GpusimError

BATCH = 2**15  # characters that are parsed at once, since parsing takes many times their memory
SHORT_RUN = 16  # cells; all runs up to this length are drawn together, and longer ones singly

Integers = NDArray[np.int64]


class Runs(NamedTuple):
    """Rows of live cells, each from (x, y) to the right. They may overlap, and have any order."""

    x: Integers
    y: Integers
    length: Integers

    @classmethod
    def of_points(cls, x: Integers, y: Integers) -> Self:
        return cls(x, y, np.ones_like(x))


class Box(NamedTuple):
    left: int
    top: int
    width: int
    height: int


def require_within_limit(what: str, length: int) -> None:
    if length > MAX_SIDE:
        raise GpusimError(f"{what} of {length:,} is past the limit of {MAX_SIDE:,} cells")


def whole_lines(text: str) -> Iterator[str]:
    """Split `text` into pieces of about `BATCH` characters that end where lines do."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + BATCH) + 1 or len(text)
        yield text[start:end]
        start = end


@dataclass(frozen=True, eq=False)
class Pattern:
    """A pattern, whose cells `batches` parses anew. Both boxes are in the runs' coordinates."""

    batches: Callable[[], Iterable[Runs]]
    live: Box  # the smallest that holds the runs
    box: Box  # with the dead cells around them that belong to the pattern

    def __post_init__(self) -> None:
        require_within_limit("a width", self.box.width)
        require_within_limit("a height", self.box.height)

    @classmethod
    def of_runs(cls, batches: Callable[[], Iterable[Runs]]) -> Self:
        """Make a pattern in the smallest box.

        The first batch that makes it too large ends the parsing.
        """
        live, corners = Box(0, 0, 0, 0), np.zeros((0, 2), np.int64)
        for x, y, length in batches():
            if len(x):
                corners = np.vstack(
                    [corners, (x.min(), y.min()), ((x + length).max(), y.max() + 1)]
                )
                corners = np.array([corners.min(axis=0), corners.max(axis=0)])
                live = Box(*corners[0].tolist(), *(corners[1] - corners[0]).tolist())
                require_within_limit("a span of live cells", max(live.width, live.height))
        return cls(batches, live, live)

    @property
    def size(self) -> tuple[int, int]:
        return self.box.width, self.box.height

    def cropped(self) -> Self:
        return replace(self, box=self.live)

    def placed(self, size: tuple[int, int], corner: tuple[int, int] | None = None) -> Self:
        """Place the pattern on a board of `size`: with its box at `corner`, or in the middle."""
        columns, rows = size
        x, y, width, height = (
            self.box if self.size[0] <= columns and self.size[1] <= rows else self.live
        )
        left, top = corner or (columns // 2 - width // 2, rows // 2 - height // 2)
        if not (0 <= left <= columns - width and 0 <= top <= rows - height):
            raise GpusimError(
                f"the pattern, {width} x {height}, does not fit on a board of {columns} x {rows}"
            )
        return replace(self, box=Box(x - left, y - top, columns, rows))

    def board(self) -> Board:
        left, top, width, height = self.box
        cells = np.zeros(height * width, np.uint8)
        for x, y, length in self.batches():
            first, long = (y - top) * width + x - left, length > SHORT_RUN
            for offset in range(length[~long].max(initial=0)):
                cells[first[length > offset] + offset] = 1
            for start, end in zip(
                first[long].tolist(), (first + length)[long].tolist(), strict=True
            ):
                cells[start:end] = 1
        return cells.reshape(height, width)
