"""The endless plane: when its board has to grow, so that no live cell ever meets an edge.

A pattern spreads by at most one cell a step. So a board with a margin wide enough to last until
the next multiple of `PERIOD` needs no look before then, and the GPU grows it at the very steps at
which the reference does.
"""

from collections.abc import Collection
from typing import Any

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.boards import MAX_SIDE, Board, padded
from gpusim.model.errors import StepError
from gpusim.model.model import Clock
from gpusim.models.life.params import LifeParams

PERIOD = 20  # steps; whole passes of the GPU's 4 or 10 generations
LEAST_GROWTH, GROWTH_SHARE = 64, 1 / 8  # cells on each side, and their share of the board's side


def margin(occupied: Any) -> int:
    """The empty rows or columns between the outermost occupied one and the nearer edge."""
    places = np.flatnonzero(occupied)
    return int(min(places[0], len(occupied) - 1 - places[-1])) if len(places) else MAX_SIDE


def margins(cells: Board) -> tuple[int, int]:
    return margin(cells.any(axis=1)), margin(cells.any(axis=0))


def steps_with_room(free: int, steps: int) -> int:
    """How many steps a margin of `free` cells lasts, after that many. It leaves one cell free."""
    return max((steps + free - 1) // PERIOD * PERIOD - steps, 0)


def with_room(params: LifeParams, state: State, clock: Clock) -> State:
    """The state on a board that is large enough for the next step."""
    if params.boundary != "open":
        return state
    cells, growth = state["cells"], []
    for free, side in zip(margins(cells), cells.shape, strict=True):
        most = min(max(int(side * GROWTH_SHARE), LEAST_GROWTH), (MAX_SIDE - side) // 2)
        growth.append(0 if steps_with_room(free, clock.steps) else most)
        if not steps_with_room(free + growth[-1], clock.steps):
            raise StepError(
                clock.steps + 1,
                'erase what has flown farthest, or start anew with boundary = "dead" or "wrap"',
                f"outgrew the largest board, of {MAX_SIDE:,} cells a side,",
            )
    return {"cells": padded(cells, *growth)} if any(growth) else state


def suit_start(params: LifeParams, own: int | None, chosen: Collection[str]) -> dict[str, str]:
    """A pattern lives on the endless plane, unless the user gives a size."""
    if "width" in chosen or "height" in chosen:
        return {"boundary": "dead"} if params.boundary == "open" else {}
    return {"boundary": "open"} if params.pattern and "pattern" in chosen else {}
