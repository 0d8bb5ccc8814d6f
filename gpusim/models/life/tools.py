"""Life in the window: its picture, its brush and its readout."""

from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from gpusim.model.boards import MAX_SIDE, cells_along, corner, packed, padded_width
from gpusim.model.edits import Paint, Set, Stamp, Stroke
from gpusim.model.interaction import Brush, Readout
from gpusim.model.look import Look
from gpusim.model.model import Clock, Drawable
from gpusim.model.params import Param, Params
from gpusim.model.picture import Cells, Frame, Picture
from gpusim.models.life.params import LifeParams
from gpusim.models.life.rle import Rle

COLORINGS = ("alive",)

PATTERNS = {
    "block": "2o$2o!",
    "beehive": "b2o$o2bo$b2o!",
    "blinker": "3o!",
    "pulsar": (
        "2b3o3b3o2$o4bobo4bo$o4bobo4bo$o4bobo4bo$2b3o3b3o2$"
        "2b3o3b3o$o4bobo4bo$o4bobo4bo$o4bobo4bo2$2b3o3b3o!"
    ),
    "pentadecathlon": "2bo4bo$2ob4ob2o$2bo4bo!",
    "glider": "bo$2bo$3o!",
    "lightweight spaceship": "o2bo$4bo$o3bo$b4o!",
    "glider gun": (
        "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$"
        "10bo5bo7bo$11bo3bo$12b2o!"
    ),
    "eater": "2o$obo$2bo$2b2o!",
    "R-pentomino": "b2o$2o$bo!",
    "acorn": "bo$3bo$2o2b3o!",
}


def picture(params: LifeParams, look: Look, world: Drawable, clock: Clock) -> Picture:
    """The view is the starting board, or with `look.follow` the board as it has grown."""
    cells, (height, width) = world.view("cells"), world.board_shape
    words = packed(cells) if isinstance(cells, np.ndarray) else cells
    board = Cells(words, padded_width(width), height, corner(params, (height, width)))
    frame = Frame.box(*params.size, wraps=params.boundary == "wrap")
    return Picture(
        replace(frame, half_size=(width / 2, height / 2)) if look.follow else frame, (board,)
    )


@cache
def stamps() -> dict[str, Stamp]:
    return {name: Rle.split(rle).pattern().board().astype(bool) for name, rle in PATTERNS.items()}


class PenSettings(Params):
    thickness: int = Param(1, 1, 1000, "Width of the line", unit="cells", slider=(1, 50))
    fill: float = Param(1.0, 0, 1, "Share of the cells under the line that come alive")


def draw(params: LifeParams, settings: PenSettings, stroke: Stroke) -> Paint:
    """Sets the cells whose centers lie near the line between the centers of two."""
    if stroke.stamp is not None:
        return _stamped(params, stroke.stamp, stroke)
    start, end = np.floor(stroke.start[:2]), np.floor(stroke.end[:2])
    x, y = cells_along(start, end, settings.thickness / 2, *_bounds(params)).T
    fill = 0 if stroke.inverted else settings.fill
    return Paint(x, y, np.random.default_rng(stroke.seed).random(len(x)) < fill)


def _stamped(params: LifeParams, stamp: Stamp, stroke: Stroke) -> Paint:
    """Stamp a pattern under the pointer. It goes on across an edge that wraps, or is cut off."""
    cells = np.argwhere(stamp.T) - np.array(stamp.T.shape) // 2 + np.floor(stroke.end[:2])
    if params.boundary == "wrap":
        cells %= params.size
    low, high = _bounds(params)
    x, y = cells[((cells >= low) & (cells < high)).all(axis=1)].astype(np.intp).T
    return Paint(x, y, np.full(len(x), not stroke.inverted))


def _bounds(params: LifeParams) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first x and y that can be drawn on, and those just past the last."""
    size = np.array(params.size)
    beyond = np.maximum((MAX_SIDE - size) // 2 - 1, 0) * (params.boundary == "open")
    return -beyond, size + beyond


BRUSH = Brush(
    "Drag to draw cells, or click to place a stamp; with Shift, to erase them",
    PenSettings,
    draw,
    stamps=stamps,
    clear=lambda params: Set(state={"cells": np.zeros((params.height, params.width), np.uint8)}),
)
READOUT = Readout(lambda params, steps, time: {"generation": f"{steps:,}"}, ("population",))
