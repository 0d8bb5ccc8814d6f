"""What a picture needs to know beyond the state's own arrays. `dla/summary.comp` does the same."""

from typing import NamedTuple

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.model import Clock
from gpusim.model.picture import Values
from gpusim.models.dla import world
from gpusim.models.dla.params import DlaParams


class Summary(NamedTuple):
    extent: float  # this and the next two are of the discs that have landed
    last_row: int
    deepest: int  # generation
    rows: Values  # 0, 1, 2, ...
    flights: Values | None  # where each disc is that has yet to land, if any has


def summary(params: DlaParams, state: State, clock: Clock) -> Summary:
    position, to_go = state["position"], state["arrival"] - clock.steps
    landed, rows = to_go <= 0, np.arange(len(position))
    if params.line:
        back = np.tile([0.0, 1.0], (len(position), 1))
    else:
        back = position / np.maximum(world.length(position), 1e-9)[:, None]
    # One that passed the origin came from the other side.
    back[(back * (position - position[state["parent"].clip(0)])).sum(axis=1) < 0] *= -1
    return Summary(
        world.extent_of(params, position[landed]),
        int(rows[landed].max(initial=0)),
        int(state["generation"][landed].max(initial=0)),
        rows,
        None if landed.all() else position + to_go[:, None] * back,
    )
