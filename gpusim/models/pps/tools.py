"""The brush and the inspector of the PPS."""

import math
from collections.abc import Sequence

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Brush, Circle, Inspection, Inspector, Line, Stroke
from gpusim.models.pairs import near_pairs, shortest
from gpusim.models.pps import reference
from gpusim.models.pps.params import PpsParams
from gpusim.params import Params, param

MOST_MARKED = 200  # neighbors that the inspector circles


class BlobSettings(Params):
    particles: int = param(12, "Particles added on each frame", 1, 10_000, slider=(1, 100))
    spread: float = param(0.8, "Radius of the blob, in sensing radii", 0, 100, slider=(0.1, 5))


def add_blob(params: PpsParams, state: State, settings: BlobSettings, stroke: Stroke) -> State:
    center, reach = stroke.end[:2], settings.spread * params.radius
    if stroke.inverted:
        kept = np.hypot(*shortest(state["position"] - center, params.torus).T) > reach
        return {name: values[kept] for name, values in state.items()}
    blob = reference.start(params.changed({"count": settings.particles}), stroke.random, {})
    distance = reach * np.sqrt(stroke.random.random((settings.particles, 1)))
    bearing = stroke.random.uniform(0, math.tau, settings.particles)
    blob["position"] = center + distance * reference.direction(bearing)
    return {name: np.concatenate([values, blob[name]]) for name, values in state.items()}


def explain(params: PpsParams, state: State, rows: Sequence[int]) -> Inspection:
    row = rows[0]
    position = state["position"].astype(np.float64)
    here, heading = position[row], state["heading"][[row]].astype(np.float64)
    facing = reference.direction(heading)
    (pairs,) = near_pairs(position[[row]], position, params.radius, params.torus)
    sensed = (pairs.distance < params.radius) & (pairs.other != row)
    on_right = reference.rightward(facing, pairs)[sensed] >= 0
    right, left = on_right.sum(), (~on_right).sum()
    turn = reference.turn(params, left + right, np.sign(right - left))

    arc = params.radius * reference.direction(heading + np.linspace(0, math.pi, 33))
    turned = reference.direction(heading + turn)
    marks = zip(pairs.offset[sensed][:MOST_MARKED], on_right, strict=False)
    shapes: list[Line | Circle] = [
        Line(here + arc, "first"),
        Line(here - arc, "second"),
        Line(here + arc[[-1, 0]]),
        Line(here + params.radius * 0.7 * np.vstack([(0, 0), turned]), arrow=True),
    ]
    for offset, is_right in marks:
        shapes.append(Circle(here + offset, params.radius / 15, "first" if is_right else "second"))
    text = (
        f"L = {left}, R = {right}, N = {left + right}\n"
        f"turn = {params.alpha:g} + {params.beta:g} x {left + right} x {np.sign(right - left)}"
        f" = {np.degrees(turn):g} degrees"
    )
    return Inspection(here, shapes, text)


BRUSH = Brush("Drag to add particles; with Shift, to remove them", BlobSettings, add_blob)
INSPECTOR = Inspector("Click a particle to see what it senses", explain)
