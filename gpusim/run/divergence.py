"""The least change to a state, and how far apart two states are."""

import math
from typing import Any

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.boards import aligned
from gpusim.model.errors import GpusimError
from gpusim.model.model import Model, endless
from gpusim.model.picture import Frame


def nudged(model: Model[Any], state: State, frame: Frame) -> tuple[State, str]:
    """Move one particle along x, or flip one cell, and give the words for that.

    It is the one nearest to the middle or, in a growing cluster, the newest.
    """
    if not model.particle_arrays:
        board = state[model.board]
        middle, live = np.array(board.shape) // 2, np.argwhere(board)
        cell = live[np.abs(live - middle).sum(axis=1).argmin()] if len(live) else middle
        board = board.copy()
        board[tuple(cell)] ^= 1
        return state | {model.board: board}, "one cell flipped"
    position = state["position"].copy()
    if not len(position):
        raise GpusimError("there is no particle to nudge")
    offsets = position - frame.center[: position.shape[1]]
    row = np.abs(offsets).sum(axis=1).argmin() if model.finished is endless else -1
    span = np.ptp(position, axis=0).max() or 1.0
    size = model.nudge * 10.0 ** math.floor(math.log10(span))
    while size < 4 * np.spacing(np.float32(abs(position[row, 0]))):  # float32 would lose it
        size *= 10
    position[row, 0] += size if offsets[row, 0] < 0 else -size  # inward, so it stays in the world
    return state | {"position": position}, f"one particle moved by {size:g}"


def distance(model: Model[Any], first: State, second: State, frame: Frame) -> float:
    """The root mean square over the particles that both have, or the share of cells that differ."""
    if not model.particle_arrays:
        one, other = aligned(first[model.board], second[model.board])
        return float((one != other).mean())
    ids = next((name for name, array in model.arrays.items() if array.unique), None)
    if ids is None:
        rows = other_rows = np.arange(min(len(first["position"]), len(second["position"])))
    else:
        _, rows, other_rows = np.intersect1d(first[ids], second[ids], return_indices=True)
    axes = min(first["position"].shape[1], second["position"].shape[1])
    offsets = np.zeros((len(rows), 3))
    offsets[:, :axes] = first["position"][rows, :axes]
    offsets[:, :axes] -= second["position"][other_rows, :axes]
    return math.sqrt((frame.shortest(offsets) ** 2).sum() / max(len(rows), 1))
