"""Boards as words: cell x of a row is bit x % 32 of its word x // 32, and spare bits are 0."""

import numpy as np
from numpy.typing import NDArray

from gpusim.models.life.pattern import Board


def packed(cells: Board) -> NDArray[np.uint32]:
    """Of shape (height, words in a row)."""
    octets = np.packbits(cells, axis=1, bitorder="little")
    return np.ascontiguousarray(np.pad(octets, ((0, 0), (0, -octets.shape[1] % 4)))).view("<u4")


def unpacked(words: NDArray[np.uint32], width: int) -> Board:
    return np.unpackbits(words.view(np.uint8), axis=1, count=width, bitorder="little")
