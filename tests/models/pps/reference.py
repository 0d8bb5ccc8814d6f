"""The PPS written by hand over all pairs, with no code of gpusim's."""

import numpy as np


def step(params, state):
    position, heading = state["position"], state["heading"]
    offset, sides = position - position[:, None], np.array([params.width, params.height])
    if params.boundary == "wrap":
        offset -= sides * np.round(offset / sides)
    distance = np.linalg.norm(offset, axis=2)
    sensed = (distance < params.radius) & ~np.eye(len(position), dtype=bool)
    x, y = np.where(distance == 0, 1.0, offset[..., 0]), offset[..., 1]
    on_right = np.cos(heading)[:, None] * y - np.sin(heading)[:, None] * x >= 0
    neighbors, right, close = ((sensed & c).sum(axis=1) for c in (True, on_right, distance < 1.3))
    side = np.sign(2 * right - neighbors)
    heading = heading + np.radians(params.alpha + params.beta * neighbors * side)
    tests = [close > 15, neighbors > 35, neighbors > 15, neighbors >= 13]
    return {
        "position": position + params.speed * np.column_stack([np.cos(heading), np.sin(heading)]),
        "heading": heading,
        "neighbors": neighbors,
        "kind": np.select(tests, [4, 3, 2, 1]),
    }
