"""The brush and the inspector of Particle Life."""

from collections.abc import Sequence

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Brush, Circle, Inspection, Inspector, Line, Stroke
from gpusim.models.pairs import near_pairs, shortest
from gpusim.models.particle_life import reference
from gpusim.models.particle_life.params import NEAREST, ParticleLifeParams
from gpusim.params import Params, param

MOST_MARKED = 200  # neighbors that the inspector joins to the particle


class MagnetSettings(Params):
    strength: float = param(1.0, "Pull at the pointer", 0, 100, unit="units/step", slider=(0.1, 5))
    reach: float = param(
        0.25, "Radius, as a share of the world's height", 0.001, 2, slider=(0.02, 1)
    )


def attract(
    params: ParticleLifeParams, state: State, settings: MagnetSettings, stroke: Stroke
) -> State:
    offset = shortest(stroke.end[:2] - state["position"], params.torus)
    distance = np.linalg.norm(offset, axis=1, keepdims=True)
    pull = settings.strength * np.maximum(1 - distance / (settings.reach * params.height), 0)
    kick = pull * offset / np.maximum(distance, NEAREST)
    return {"velocity": state["velocity"] + (-kick if stroke.inverted else kick)}


def explain(params: ParticleLifeParams, state: State, rows: Sequence[int]) -> Inspection:
    row = rows[0]
    position, species = state["position"].astype(np.float64), state["species"][row]
    here, reach = position[row], float(state["max_radius"][species].max())
    (pairs,) = near_pairs(position[[row]], position, reach, params.torus)
    rule = reference.Rule.between(state, np.array([row]), pairs.other)
    pull = reference.pull(params, rule, pairs.distance)
    total = (pull / np.maximum(pairs.distance, NEAREST)) @ pairs.offset
    size = float(np.hypot(*total))

    shapes: list[Line | Circle] = [Circle(here, reach)]
    for pair in np.flatnonzero(pull)[:MOST_MARKED]:
        ends = np.array([here, here + pairs.offset[pair]])
        shapes.append(Line(ends, "first" if pull[pair] > 0 else "second"))
    if size:
        shapes.append(Line(np.array([here, here + total / size * reach]), arrow=True))
    text = (
        f"species {species}: pulled by {(pull > 0).sum()}, pushed by {(pull < 0).sum()}\n"
        f"net pull = {size:.3g}, speed = {np.hypot(*state['velocity'][row]):.3g}"
    )
    return Inspection(here, shapes, text)


BRUSH = Brush("Hold to attract particles; with Shift, to repel them", MagnetSettings, attract)
INSPECTOR = Inspector("Click a particle to see what pulls and pushes it", explain)
