"""A choreography as the start of a run, and as a curve in its picture."""

import math
from functools import lru_cache

import numpy as np
from numpy.random import Generator

from gpusim.cpu.all_pairs import Floats
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError, warn
from gpusim.models.gravity.action import Curve, Points
from gpusim.models.gravity.orbit_search import FIRST_MODES, Search, evenly_spaced, search
from gpusim.models.gravity.params import GravityParams

MAX_BODIES = 16
SHOWN_TIME = math.tau / 4  # in which the picture goes from a sketch to its orbit
CURVE_POINTS = 1500


def start(params: GravityParams, random: Generator) -> State:
    if not is_possible(params):
        raise GpusimError(
            f"a choreography needs a count from 2 to {MAX_BODIES}, and g above 0; "
            f"here count = {params.count} and g = {params.g:g}"
        )
    found = _search(params, random)
    if found.failures:
        tries = "try" if found.failures == 1 else f"{found.failures} tries"
        warn(f"the first {tries} at a choreography ran into a collision, so this is from the next")
    times = _times(params, 0)
    position, velocity = (_vectors(params, found.orbit.at(times, n)) for n in (0, 1))
    return {"position": position, "velocity": velocity}


def is_possible(params: GravityParams) -> bool:
    return params.start == "choreography" and 2 <= params.count <= MAX_BODIES and params.g > 0


def shown(params: GravityParams, seed: int, time: float) -> tuple[Floats, Floats | None]:
    """Points along the curve and, while the search from a sketch is shown, the bodies on it."""
    found = _search(params, np.random.default_rng(seed))
    if len(found.path) == 1 or time >= SHOWN_TIME:
        return _vectors(params, _outline(found.orbit)), None
    path = [*found.path[:-1], found.orbit.with_modes_to(FIRST_MODES)]
    unknowns = np.array([curve.unknowns for curve in path])
    way = np.append(0, np.cumsum(np.linalg.norm(np.diff(unknowns, axis=0), axis=1)))
    share = time / SHOWN_TIME
    place = np.interp(share * share * (3 - 2 * share) * way[-1], way, np.arange(len(way)))
    before = min(int(place), len(way) - 2)
    curve = path[0].with_unknowns(
        np.average(unknowns[before : before + 2], 0, [before + 1 - place, place - before])
    )
    return _vectors(params, _outline.__wrapped__(curve)), _vectors(
        params, curve.at(_times(params, time))
    )


def extent(params: GravityParams, seed: int) -> Floats:
    """How far the orbit reaches along x and y."""
    orbit = _search(params, np.random.default_rng(seed)).orbit
    return np.abs(_vectors(params, _outline(orbit))).max(axis=0)[:2]


def _search(params: GravityParams, random: Generator) -> Search:
    return search(params.count, int(random.integers(2**63)), params.sketch)


@lru_cache(maxsize=128)
def _outline(curve: Curve) -> Points:
    return evenly_spaced(curve.sampled(), CURVE_POINTS)


def _times(params: GravityParams, time: float) -> Floats:
    return time + math.tau * np.arange(params.count) / params.count


def _vectors(params: GravityParams, points: Points) -> Floats:
    """Scale a curve's points to the run. At the same period, lengths go with the cube root of g."""
    return params.g ** (1 / 3) * np.column_stack([points.real, points.imag, 0 * points.real])
