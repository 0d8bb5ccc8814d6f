"""Life as a grid of squares."""

import numpy as np

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.life.packing import packed, padded_width
from gpusim.models.life.params import LifeParams
from gpusim.picture import Cells, Frame, Picture

COLORINGS = ("alive",)


def picture(params: LifeParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    cells = stepper.view("cells")
    words = packed(cells) if isinstance(cells, np.ndarray) else cells
    board = Cells(words, padded_width(params.width), params.height)
    return Picture(Frame.box(*params.size), (board,))
