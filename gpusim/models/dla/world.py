"""The geometry of aggregation: the world's shape, launches, and where a path meets a disc."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats
from gpusim.cpu.random import draws
from gpusim.model.arrays import State
from gpusim.models.dla.params import LAUNCH_GAP, LAUNCH_NUMBERS, DlaParams

Rows = NDArray[np.integer[Any]]


class PathCoordinates(NamedTuple):
    """Discs in the frame of a path."""

    along: Floats
    left: Floats
    half_chord: Floats  # 0 where the path misses


def direction(angle: Floats) -> Floats:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def length(vector: Floats) -> Floats:
    return np.hypot(vector[..., 0], vector[..., 1])


def wrapped(params: DlaParams, point: Floats) -> Floats:
    """The image of a point, or of an offset, that lies nearest to the origin."""
    if not params.line:
        return point
    width = 2 * params.half_width
    return point - np.floor(point / width + 0.5) * (width, 0)


def reach_of(params: DlaParams, position: Floats) -> Floats:
    """Distance from the origin; over a line, height above it."""
    return position[..., 1] + params.half_width if params.line else length(position)


def extent_of(params: DlaParams, position: Floats) -> float:
    return float(reach_of(params, position).max(initial=0))


def is_full(params: DlaParams, position: Floats) -> bool:
    return len(position) >= params.max_discs or extent_of(params, position) > params.limit


def rim_around(params: DlaParams, position: Floats) -> float:
    """The reach at which walkers are launched."""
    return extent_of(params, position) + LAUNCH_GAP if params.brownian else params.limit + 1


def launches(params: DlaParams, state: State, seed: int, count: int) -> State:
    """The next walkers. Each depends on its number and not on its step, so not on `rate`."""
    numbers = (int(state["launched"][0]) + np.arange(count)) % LAUNCH_NUMBERS
    share = draws(seed, -1, numbers, 1)[0, :, 0]
    rim = rim_around(params, state["position"])
    if params.line:
        heading = np.full(count, 0.75 * math.tau)
        place = np.outer(2 * share - 1, (params.half_width, 0))
        place[:, 1] = rim - params.half_width
    else:
        heading = math.tau * share
        place = -rim * direction(heading)
    return {"walker": place, "heading": heading, "launch": numbers.astype(np.int32)}


def path_coordinates(
    params: DlaParams, start: Floats, facing: Floats, center: Floats, touch: float = 1.0
) -> PathCoordinates:
    offset = wrapped(params, center - start)
    along = offset[..., 0] * facing[..., 0] + offset[..., 1] * facing[..., 1]
    left = offset[..., 1] * facing[..., 0] - offset[..., 0] * facing[..., 1]
    return PathCoordinates(along, left, np.sqrt(np.maximum(touch**2 - left**2, 0)))


def travel_to(seen: PathCoordinates) -> Floats:
    """How far a path runs before it touches each disc: negative from within one, or infinite."""
    met = (seen.half_chord > 0) & (seen.along + seen.half_chord > 0)
    return np.where(met, seen.along - seen.half_chord, np.inf)


def resting_place(params: DlaParams, start: Floats, facing: Floats, center: Floats) -> Floats:
    seen = path_coordinates(params, start, facing, center)
    return wrapped(params, start + (seen.along - seen.half_chord)[..., None] * facing)


def nearby(params: DlaParams, position: Floats) -> Any:
    """A k-d tree of `position` that knows the wrapping sides. Query it with `boxed` points."""
    from scipy.spatial import KDTree

    box = (2 * params.half_width, 0) if params.line else None
    return KDTree(boxed(params, position), boxsize=box, balanced_tree=False, compact_nodes=False)


def boxed(params: DlaParams, point: Floats) -> Floats:
    if not params.line:
        return point
    x = (point[:, 0] + 3 * params.half_width) % (2 * params.half_width)
    return np.column_stack([x, point[:, 1]])
