"""What bodies with mass and velocity share in their pictures, brushes and inspectors."""

import math
from typing import Any

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Inspection, Line, Point
from gpusim.look import FRAME_RATE, Look
from gpusim.model import Clock
from gpusim.models.offsets import Floats, lengths
from gpusim.picture import Column, Frame, Shade, Values

CYCLE_SECONDS = 20
FOLLOWED = 1000  # bodies, at most, from which a followed frame is found

# In radii of the world.
TYPICAL_ARROW = 0.3  # a drag or an arrow this long stands for a typical speed
ERASER = 0.1


def framing(position: Values, radius: float, look: Look, *, deep: bool = False) -> Frame:
    """`radius` around the origin or, to follow them, around four fifths of the bodies.

    A followed frame changes in coarse steps, because trails form only while the camera rests.
    """
    if not (look.follow and len(position)):
        return Frame((0, 0, 0), (radius, radius), deep=deep)
    points = position.read() if isinstance(position, Column) else position
    points = points[:: len(points) // FOLLOWED + 1]
    points = np.pad(points, ((0, 0), (0, 3 - points.shape[1])))
    middle = np.median(points, axis=0)
    reach = max(float(np.quantile(lengths(points - middle), 0.8)) / radius, 1)
    radius *= 2 ** math.ceil(math.log2(reach))
    x, y, z = (np.round(2 * middle / radius) * radius / 2).tolist()
    return Frame((x, y, z), (radius, radius), deep=deep)


def cycling(color: Values, look: Look, clock: Clock) -> Shade:
    """Each body's own color, drifting around the palette."""
    turns = clock.steps / (look.steps_per_frame * FRAME_RATE * CYCLE_SECONDS)
    return Shade(color, shift=turns % 1, cyclic=True)


def arrow_time(radius: float, typical_speed: float) -> float:
    """A drag, or an arrow of velocity, is as long as the way that a body goes in this time."""
    return TYPICAL_ARROW * radius / max(typical_speed, 1e-6)


def with_row(state: State, **row: Any) -> State:
    return {name: np.concatenate([values, [row[name]]]) for name, values in state.items()}


def without_nearest(state: State, point: Point, radius: float) -> State:
    distance = lengths(state["position"][:, :2] - point[:2])
    nearest = [row for row in np.argsort(distance)[:1] if distance[row] <= ERASER * radius]
    return {name: np.delete(values, nearest, axis=0) for name, values in state.items()}


def motion_arrows(
    title: str, state: State, row: int, acceleration: Floats, time: float
) -> Inspection:
    """Arrows for how far the velocity, and the force by itself, would carry a body in `time`."""
    here, velocity = (state[name][row].astype(np.float64) for name in ("position", "velocity"))
    mass = float(state["mass"][row])
    shapes = [
        Line(np.array([here, here + velocity * time]), "first", arrow=True),
        Line(np.array([here, here + acceleration * time**2 / 2]), "second", arrow=True),
    ]
    text = (
        f"{title}, mass {mass:.4g}\n"
        f"velocity {_vector(velocity)}, speed {np.linalg.norm(velocity):.4g}\n"
        f"force {_vector(mass * acceleration)}, size {mass * np.linalg.norm(acceleration):.4g}"
    )
    return Inspection(here, shapes, text)


def _vector(values: Floats) -> str:
    return f"({', '.join(f'{value + 0:.4g}' for value in values)})"
