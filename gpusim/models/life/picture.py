"""Life as a grid of squares."""

from dataclasses import replace

import numpy as np

from gpusim.model.boards import corner, packed, padded_width
from gpusim.model.look import Look
from gpusim.model.model import Clock, Drawable
from gpusim.model.picture import Cells, Frame, Picture
from gpusim.models.life.params import LifeParams

COLORINGS = ("alive",)


def picture(params: LifeParams, look: Look, world: Drawable, clock: Clock) -> Picture:
    """The view is the starting board, or with `look.follow` the board as it has grown."""
    cells, (height, width) = world.view("cells"), world.board_shape
    words = packed(cells) if isinstance(cells, np.ndarray) else cells
    board = Cells(words, padded_width(width), height, corner(params, (height, width)))
    frame = Frame.box(*params.size, wraps=params.boundary == "wrap")
    return Picture(
        replace(frame, half_size=(width / 2, height / 2)) if look.follow else frame, (board,)
    )
