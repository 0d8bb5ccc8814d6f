"""The brush and the inspector of gravity."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.edits import Add, Erase, Remove, Set, Stroke
from gpusim.model.errors import GpusimError
from gpusim.model.interaction import Brush, Circle, Inspection, Inspector
from gpusim.model.params import Param, Params
from gpusim.model.point_masses import erase_nearest, motion_arrows
from gpusim.models.gravity import reference
from gpusim.models.gravity.orbit_search import evenly_spaced, sketch_of
from gpusim.models.gravity.params import GravityParams
from gpusim.models.gravity.picture import velocity_arrow_time

EDITABLE = "mass", "position", "velocity"
SKETCH_POINTS, SMALLEST_SKETCH = 96, 0.05
NEW_MASS = 0.4  # of `max_mass`
SHORTEST_FORCE = 0.15  # radii; the inspector's arrow shows the direction of a weak force too


class BodySettings(Params):
    mass: float = Param(20.0, 0, 1e15, "Mass of the new body", slider=(0, 500))
    color: float = Param(0.55, 0, 1, "Its place along the palette")
    path_ahead: float = Param(
        12.0, 0, 120, "How far the path is drawn while you aim; 0 is off", unit="s", slider=(0, 60)
    )


def throw(params: GravityParams, settings: BodySettings, stroke: Stroke) -> Add | Erase:
    if stroke.inverted:
        return erase_nearest(stroke.start, params.radius)
    velocity = (stroke.end - stroke.start) / velocity_arrow_time(params)
    if stroke.view_velocity is not None:
        velocity += stroke.view_velocity
    motion = {"position": stroke.start, "velocity": velocity}
    return Add(motion | {"mass": settings.mass, "color": settings.color})


def sketched(params: GravityParams, settings: Params, stroke: Stroke) -> Set:
    path = np.array([stroke.start, stroke.end]) if stroke.path is None else stroke.path
    points = (path[:, 0] + 1j * path[:, 1]) / (params.g ** (1 / 3) or 1)
    if len(np.unique(points)) < 3 or np.abs(points - points[0]).max() < SMALLEST_SKETCH:
        raise GpusimError("Hold the button and draw a closed curve, such as an 8")
    return Set({"sketch": sketch_of(evenly_spaced(points, SKETCH_POINTS))})


def explain(params: GravityParams, state: State, rows: Sequence[int]) -> Inspection:
    row = rows[0]
    position, mass = state["position"].astype(np.float64), state["mass"].astype(np.float64)
    (pulls,) = reference.pulls(params, position, mass, np.array([row]))
    found = motion_arrows(
        params.name_of(int(state["id"][row])),
        {name: state[name][row] for name in EDITABLE},
        params.g * pulls.field[0],
        velocity_arrow_time(params),
        SHORTEST_FORCE * params.radius,
    )
    return replace(found, shapes=[*found.shapes, Circle(found.focus, 0)], reach=0)


BRUSH = Brush(
    "Press to place a body and drag to aim it; with Shift, click to remove one",
    BodySettings,
    throw,
    aimed=True,
    path_ahead=lambda settings: settings.path_ahead,
    defaults=lambda params: {"mass": NEW_MASS * params.max_mass},
    clear=lambda params: Remove(np.arange(params.count)),
)
SKETCH_BRUSH = Brush(
    "Draw a closed curve, and the bodies settle into the nearest true orbit",
    Params,
    sketched,
    traced=True,
    sets=("sketch",),
)
INSPECTOR = Inspector(
    "Click a body to see its velocity and the force on it, and to type new values",
    explain,
    identities=lambda state: state["id"],
    editable=EDITABLE,
)
