"""Aggregation as its authors state it: one walker at a time, which looks at every disc.

This is the specification. `reference.py` moves many walkers at once, in the GPU's order and with
its random numbers, so that single steps can be compared; its clusters must have the statistics of
these. Points are complex numbers here.
"""

import cmath
import math
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats
from gpusim.models.dla import world
from gpusim.models.dla.params import LAUNCH_GAP, DlaParams
from gpusim.models.dla.world import Rows

Points = NDArray[np.complexfloating[Any, Any]]

FAR = 30  # times the launch distance: from there, a Brownian walker's return is like a new launch


def grown(params: DlaParams, nuclei: Floats, random: Random) -> Floats:
    """The positions of a whole cluster, in a time that grows with the square of its size."""
    discs = nuclei
    while not world.is_full(params, discs):
        place = _flight(params, discs @ (1, 1j), world.extent_of(params, discs), random)
        if place is not None:
            discs = np.vstack([discs, world.wrapped(params, np.array([place.real, place.imag]))])
    return discs


def contact_errors(params: DlaParams, discs: Floats, parent: Rows, first_new: int) -> Floats:
    """How far each new disc is from what the rule asks: to touch its parent, and overlap none."""
    new = discs[first_new:]
    touch = world.length(world.wrapped(params, new - discs[parent[first_new:]]))
    nearest, _ = world.nearby(params, discs).query(world.boxed(params, new), k=[2])
    return np.maximum(np.abs(touch - 1), 1 - nearest[:, 0])


def _flight(params: DlaParams, discs: Points, extent: float, random: Random) -> complex | None:
    """Find where one walker sticks, or give None if it is lost."""
    half, rim = params.half_width, extent + LAUNCH_GAP if params.brownian else params.limit + 1
    if params.line:
        walker, facing = complex(random.uniform(-half, half), rim - half), -1j
    else:
        facing = cmath.rect(1, random.uniform(0, math.tau))
        walker = -rim * facing
    farthest = FAR * max(rim, half * params.line) if params.brownian else rim + 1
    while -1 <= (walker.imag + half if params.line else abs(walker)) <= farthest:
        turn = math.pi if params.brownian else math.radians(params.wiggle)
        facing *= cmath.rect(1, random.uniform(-turn, turn))
        offset = discs - walker
        if params.line:
            offset -= 2 * half * np.round(offset.real / (2 * half))
        seen = offset / facing  # the real part lies along the path
        (in_path,) = np.nonzero((seen.real > 0) & (np.abs(seen.imag) < 1))
        travel = seen.real[in_path] - np.sqrt(1 - seen.imag[in_path] ** 2)
        if travel.min(initial=2) > 1:
            walker += facing * (max(np.abs(offset).min() - 1, 1) if params.brownian else 1)
        elif random.random() < params.stickiness:
            return complex(walker + travel.min() * facing)
        else:  # it stays where it is, and faces away from the disc
            away = cmath.phase(-offset[in_path[travel.argmin()]])
            facing = cmath.rect(1, away + random.uniform(-math.pi / 2, math.pi / 2))
    return None
