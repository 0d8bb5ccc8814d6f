"""The brush of Life."""

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Brush, Stroke
from gpusim.models.life.params import LifeParams
from gpusim.params import Params, param


class PenSettings(Params):
    thickness: int = param(1, "Width of the line", 1, 1000, unit="cells", slider=(1, 50))
    fill: float = param(1.0, "Share of the cells under the line that come alive", 0, 1)


def draw(params: LifeParams, state: State, settings: PenSettings, stroke: Stroke) -> State:
    """Sets the cells whose centers lie near the line between the centers of two."""
    start, end, reach = np.floor(stroke.start[:2]), np.floor(stroke.end[:2]), settings.thickness / 2
    corners = [np.minimum(start, end) - reach, np.maximum(start, end) + reach + 1]
    (left, top), (right, bottom) = np.clip(corners, 0, params.size).astype(int)
    x, y = np.arange(left, right) - start[0], np.arange(top, bottom)[:, None] - start[1]
    dx, dy = end - start
    along = np.clip((x * dx + y * dy) / max(dx * dx + dy * dy, 1), 0, 1)
    under = np.hypot(x - along * dx, y - along * dy) <= reach

    cells = state["cells"].copy()
    drawn = 0 if stroke.inverted else stroke.random.random(under.sum()) < settings.fill
    cells[top:bottom, left:right][under] = drawn
    return {"cells": cells}


BRUSH = Brush("Drag to draw cells; with Shift, to erase them", PenSettings, draw)
