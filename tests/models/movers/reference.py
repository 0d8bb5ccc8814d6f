"""Movers written by hand over all pairs, with no code of gpusim's."""

import numpy as np


def step(params, state):
    position, mass, pinned = state["position"], state["mass"], state["pinned"]
    offset = position - position[:, None]
    distance = np.linalg.norm(offset, axis=2)
    size = params.g * mass / distance.clip(params.min_distance, params.max_distance) ** 2
    pull = np.divide(size, distance, np.zeros_like(size), where=distance > 0)
    pushes = (distance < params.repulsion_radius) & ~pinned
    push = pushes * params.repulsion_force / params.repulsion_radius / mass[:, None]
    moves = ~pinned[:, None]
    velocity = state["velocity"] + moves * ((pull - push)[..., None] * offset).sum(axis=1)
    return {"position": position + moves * velocity, "velocity": velocity}
