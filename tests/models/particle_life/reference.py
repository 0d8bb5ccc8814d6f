"""Particle Life written by hand over all pairs, with no code of gpusim's."""

import numpy as np

MATRICES = "attraction", "min_radius", "max_radius"


def step(params, state):
    position, species = state["position"], state["species"]
    offset, sides = position - position[:, None], np.array([params.width, params.height])
    if params.boundary == "wrap":
        offset -= sides * np.round(offset / sides)
    r = np.linalg.norm(offset, axis=2)
    attraction, low, high = (state[name][species[:, None], species] for name in MATRICES)
    repulsion = 2 * low * (1 / (low + 2) - 1 / (r + 2))
    tent = 1 - np.abs(2 * r - high - low) / np.maximum(high - low, 1e-100)
    beyond = attraction if params.flat_force else attraction * tent
    pull = np.select([(r > high) | (r < 0.1), r <= low], [0.0, repulsion], beyond)
    velocity = state["velocity"] + ((pull / np.maximum(r, 0.1))[..., None] * offset).sum(axis=1)
    if params.boundary == "soft":
        near, far = (np.maximum(1 - gap / params.margin, 0) for gap in (position, sides - position))
        velocity += params.margin_push * (near**2 - far**2)
    position = inside = position + velocity
    if params.boundary != "wrap":
        inside = np.clip(position, 0, sides)
        velocity = np.where(inside == position, velocity, -velocity)
    if params.boundary == "soft":
        inside = np.clip(2 * inside - position, 0, sides)
    return {"position": inside, "velocity": velocity * (1 - params.friction)}
