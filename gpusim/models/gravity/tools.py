"""The brush and the inspector of gravity."""

from collections.abc import Sequence

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Brush, Inspection, Inspector, Stroke
from gpusim.models.gravity import reference
from gpusim.models.gravity.params import GravityParams
from gpusim.models.gravity.picture import typical_speed
from gpusim.models.point_masses import arrow_time, motion_arrows, with_row, without_nearest
from gpusim.params import Params, param


class BodySettings(Params):
    mass: float = param(20.0, "Mass of the new body", 0, 1e15, slider=(0, 500))
    color: float = param(0.55, "Its place along the palette", 0, 1)


def throw(params: GravityParams, state: State, settings: BodySettings, stroke: Stroke) -> State:
    if stroke.inverted:
        return without_nearest(state, stroke.start, params.radius)
    return with_row(
        state,
        position=stroke.start,
        velocity=(stroke.end - stroke.start) / _arrow_time(params),
        mass=settings.mass,
        id=int(state["id"].max(initial=-1)) + 1,
        color=settings.color,
    )


def explain(params: GravityParams, state: State, rows: Sequence[int]) -> Inspection:
    row = rows[0]
    position, mass = state["position"].astype(np.float64), state["mass"].astype(np.float64)
    (pulls,) = reference.pulls(params, position, mass, np.array([row]))
    return motion_arrows(
        f"body {state['id'][row]}", state, row, params.g * pulls.field[0], _arrow_time(params)
    )


def _arrow_time(params: GravityParams) -> float:
    return arrow_time(params.radius, typical_speed(params))


BRUSH = Brush(
    "Press to place a body and drag to aim it; with Shift, click to remove one",
    BodySettings,
    throw,
    aimed=True,
)
INSPECTOR = Inspector(
    "Click a body to see its velocity and the force on it",
    explain,
    identities=lambda state: state["id"],
)
