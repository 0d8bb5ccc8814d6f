"""The random numbers of `lib/random.glsl`: pcg4d, from Jarzynski and Olano, JCGT 9(3) (2020)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats

LEVELS = 2**24  # values that a number can take


def draws(seed: int, step: int, indices: NDArray[np.integer[Any]], count: int) -> Floats:
    """Numbers uniform from 0 to below 1, as (count, len(indices), 4)."""
    return drawn(streams(seed, step, indices), np.arange(count, dtype=np.uint32)[:, None, None])


def streams(seed: int, step: int, indices: NDArray[np.integer[Any]]) -> NDArray[np.uint32]:
    """The key to the numbers of each index."""
    words = np.empty((len(indices), 4), np.uint32)
    words[:, :3], words[:, 3] = (*divmod(seed, 2**32), step % 2**32), indices
    return _hashed(words)


def drawn(keys: NDArray[np.uint32], nth: Any) -> Floats:
    """The nth four numbers of each stream."""
    return (_hashed(keys + nth) >> 8) / LEVELS


def drawn_finely(keys: NDArray[np.uint32], nth: int) -> tuple[Floats, Floats]:
    """Give each stream's nth number as its first 24 bits, as `drawn` has them, and 24 more."""
    words = _hashed(keys + np.uint32(nth // 4))
    spare = [(words[..., (nth + byte) % 4] & 0xFF) << 8 * (2 - byte) for byte in range(3)]
    return (words[..., nth % 4] >> 8) / LEVELS, np.sum(spare, axis=0) / LEVELS**2


def turns(key: NDArray[np.uint32], indices: NDArray[np.integer[Any]]) -> NDArray[np.int32]:
    """Give each index its place in a random order. Each step here can be undone, so none tie."""
    x = (indices.astype(np.uint32) ^ key[0]) * np.uint32(0x7FEB352D)
    x = ((x ^ (x >> 15)) + key[1]) * np.uint32(0x846CA68B)
    x = (x ^ (x >> 16) ^ key[2]) * np.uint32(0x9E3779B1)
    return (x ^ (x >> 15)).astype(np.int32)


def _hashed(words: NDArray[np.uint32]) -> NDArray[np.uint32]:
    v = _mixed(words * np.uint32(1664525) + np.uint32(1013904223))
    return _mixed(v ^ (v >> 16))


def _mixed(v: NDArray[Any]) -> NDArray[np.uint32]:
    for target, first, second in ((0, 1, 3), (1, 2, 0), (2, 0, 1), (3, 1, 2)):
        v[..., target] += v[..., first] * v[..., second]
    return v
