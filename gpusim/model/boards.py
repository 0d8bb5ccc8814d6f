"""Boards of cells on the endless plane, which grow by as much on one side as on the opposite one.

A cell keeps the x and y that it has on the starting board of `width` by `height`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.model.errors import GpusimError

MAX_SIDE = 16_384  # cells; the tallest texture that OpenGL 4.3 promises

Board = NDArray[np.uint8]

BLOCK = 128  # cells in four words, which a GPU loads as one


def corner(params: Any, shape: tuple[int, ...]) -> tuple[int, int]:
    """The x and y of the top left cell of a board with that (height, width)."""
    return (params.width - shape[1]) // 2, (params.height - shape[0]) // 2


def is_grown(params: Any, shape: tuple[int, ...]) -> bool:
    """Whether the starting board of an endless plane can grow into one of that shape."""
    gains = shape[0] - params.height, shape[1] - params.width
    return params.boundary == "open" and all(gain >= 0 and gain % 2 == 0 for gain in gains)


def padded(board: Board, rows: int, columns: int) -> Board:
    """The board with that many dead rows above and below it, and columns on either side."""
    if (side := max(len(board) + 2 * rows, board.shape[1] + 2 * columns)) > MAX_SIDE:
        raise GpusimError(f"a board's side of {side:,} is past the limit of {MAX_SIDE:,} cells")
    return np.pad(board, ((rows, rows), (columns, columns)))


def painted(
    params: Any, board: Board, x: NDArray[np.intp], y: NDArray[np.intp], alive: Any
) -> Board:
    """A copy of the board with those cells set, which grows if any of them lies outside it."""
    left, top = corner(params, board.shape)
    rows, columns = (
        max(-int(places.min(initial=0)), int(places.max(initial=0)) + 1 - side, 0)
        for places, side in zip((y - top, x - left), board.shape, strict=True)
    )
    board = padded(board, rows, columns)
    board[y - top + rows, x - left + columns] = alive
    return board


def cells_along(start: Any, end: Any, reach: float, low: Any, high: Any) -> NDArray[np.intp]:
    """List x and y of the cells near the line between two cells, from `low` up to `high`."""
    corners = [np.minimum(start, end) - reach, np.maximum(start, end) + reach + 1]
    (left, top), (right, bottom) = np.clip(corners, low, high).astype(int)
    x, y = np.arange(left, right) - start[0], np.arange(top, bottom)[:, None] - start[1]
    dx, dy = end - start
    along = np.clip((x * dx + y * dy) / max(dx * dx + dy * dy, 1), 0, 1)
    rows, columns = np.nonzero(np.hypot(x - along * dx, y - along * dy) <= reach)
    return np.column_stack([left + columns, top + rows])


def aligned(first: Board, second: Board) -> tuple[Board, Board]:
    """Pad two boards about one center to the larger width and height."""
    shape = np.maximum(first.shape, second.shape)
    one, other = (
        np.pad(board, [(gain // 2, gain - gain // 2) for gain in shape - board.shape])
        for board in (first, second)
    )
    return one, other


def padded_width(width: int) -> int:
    return width + -width % BLOCK


def packed(cells: NDArray[np.uint8]) -> NDArray[np.uint32]:
    """Blocks of four words, row after row."""
    height, width = cells.shape
    octets = np.zeros((height, padded_width(width) // 8), np.uint8)
    octets[:, : -(-width // 8)] = np.packbits(cells, axis=1, bitorder="little")
    return octets.view(np.uint32).reshape(-1, 4)


def unpacked(blocks: NDArray[np.uint32], width: int) -> NDArray[np.uint8]:
    octets = blocks.view(np.uint8).reshape(-1, padded_width(width) // 8)
    return np.unpackbits(octets, axis=1, count=width, bitorder="little")
