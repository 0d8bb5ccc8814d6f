"""Life, one byte a cell: count the eight neighbors, and look the result up in the rule."""

import math

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.boards import Board, corner, is_grown, padded
from gpusim.model.errors import GpusimError
from gpusim.model.ink import Ink, as_cells
from gpusim.model.model import Clock, Difference
from gpusim.models.life import plane
from gpusim.models.life.params import LifeParams, decoded


def start(params: LifeParams, random: np.random.Generator, given: State) -> State:
    if "cells" in given:
        return given
    if params.pattern:
        pattern, size = decoded(params.pattern), np.array(params.size)
        if params.boundary == "open":
            size += np.maximum(pattern.cropped().size - size + 1, 0) // 2 * 2
        return {"cells": pattern.placed((int(size[0]), int(size[1]))).board()}
    cells = np.empty((params.height, params.width), np.uint8)
    for row in cells:  # all at once, the random numbers would take eight times the board's memory
        row[:] = random.random(params.width) < params.density
    return {"cells": cells}


def from_ink(params: LifeParams, ink: Ink, random: np.random.Generator) -> State:
    """Put a picture in the middle of the board, with a cell for each pixel if they fit."""
    own = as_cells(ink, min(params.height / ink.shape[0], params.width / ink.shape[1]))
    margins = np.subtract((params.height, params.width), own.shape)
    return {
        "cells": np.pad(own, [(rest // 2, rest - rest // 2) for rest in margins]).astype(np.uint8)
    }


def validate_state(params: LifeParams, state: State) -> State:
    """Fit the cells to the board. On the endless plane, its outermost cells are dead."""
    cells = state["cells"]
    if is_grown(params, cells.shape):
        return {"cells": padded(cells, *(int(not free) for free in plane.margins(cells)))}
    left, top = corner(params, cells.shape)
    within = cells[-top : params.height - top, -left : params.width - left]
    if within.shape[::-1] != params.size or np.count_nonzero(within) < np.count_nonzero(cells):
        raise GpusimError(
            "cells is {} x {}, and does not fit the board of {} x {} with boundary = {}".format(
                *cells.shape[::-1], *params.size, params.boundary
            )
        )
    return {"cells": within}


def step(params: LifeParams, state: State, clock: Clock) -> State:
    return {"cells": _next(params, plane.with_room(params, state, clock)["cells"], clock)}


def _next(params: LifeParams, cells: Board, clock: Clock) -> Board:
    rule = params.rule_after(clock.steps)
    framed = np.pad(cells, 1, "wrap") if params.boundary == "wrap" else np.pad(cells, 1)
    across = framed[:, :-2] + framed[:, 1:-1] + framed[:, 2:]
    neighbors = across[:-2] + across[1:-1] + across[2:] - cells
    outcome = np.zeros((2, 9), np.uint8)
    outcome[0, list(rule.birth)] = outcome[1, list(rule.survival)] = 1
    return outcome[cells, neighbors]


def measure(params: LifeParams, state: State, clock: Clock) -> dict[str, float]:
    changes = _next(params, state["cells"], clock) != state["cells"]
    return {"population": int(state["cells"].sum()), "activity": int(changes.sum())}


def difference(params: LifeParams, before: State, actual: State, clock: Clock) -> Difference:
    """Require equal boards, since nothing is rounded."""
    same = np.array_equal(actual["cells"], step(params, before, clock)["cells"])
    return Difference(0.0 if same else math.inf, 0.0)
