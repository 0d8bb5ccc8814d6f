"""Boards as bits: cell x of a row is bit x % 32 of its word x // 32, and spare bits are 0."""

import numpy as np
from numpy.typing import NDArray

BLOCK = 128  # cells in four words, which a GPU loads as one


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
