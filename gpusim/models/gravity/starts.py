"""The starts: scattered bodies, galaxies and star clusters."""

import math

import numpy as np
from numpy.random import Generator

from gpusim.cpu.all_pairs import Floats
from gpusim.model import ink as inks
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.ink import Ink
from gpusim.models.gravity import choreography, galaxies
from gpusim.models.gravity.params import GravityParams

PLUMMER_SCALE = 0.3  # in radii of the view
PLUMMER_MASS_KEPT = 0.995  # the rest would lie beyond 17 scale lengths


def start(params: GravityParams, random: Generator, given: State) -> State:
    count = params.count
    plain: State = {
        "position": np.zeros((count, 3)),
        "velocity": np.zeros((count, 3)),
        "mass": np.ones(count),
        "id": np.arange(count, dtype=np.int32),
        "color": (np.arange(count) + 0.5) / max(count, 1),
    }
    if "position" in given or count == 0:
        return plain
    return plain | STARTS[params.start](params, random)


def unused(params: GravityParams, given: State) -> tuple[str, ...]:
    """Name the parameters that only scale the brush, arrows and colors under given bodies."""
    is_generated = params.count and "position" not in given
    return () if is_generated else ("max_mass", "max_speed", "total_mass", "core_share", "arms")


def from_ink(params: GravityParams, ink: Ink, random: Generator) -> State:
    """Scatter bodies at rest over a picture, in a view of 16:9. Stars share `total_mass`."""
    position = inks.scattered(
        ink, params.count, 1.8 * params.radius * np.array([16 / 9, 1]), random
    )
    mass = params.total_mass / len(position) if params.has_stars else 1.0
    return {"position": position, "mass": np.full(len(position), mass)}


def scattered(params: GravityParams, random: Generator) -> State:
    bearing = random.uniform(0, math.tau, params.count)
    distance = random.uniform(0, 0.9 * params.radius, params.count)
    position = distance * np.array([np.cos(bearing), np.sin(bearing)])
    return _with_random_motion(params, random, position.T)


def symmetric(params: GravityParams, random: Generator) -> State:
    if params.count % 2:
        raise GpusimError(f"count = {params.count}: a symmetric start needs an even count")
    half = _with_random_motion(
        params, random, random.uniform(-1, 1, (params.count // 2, 2)) * params.radius
    )
    state = {name: values.repeat(2, axis=0) for name, values in half.items()}
    state["position"][1::2, :2] *= -1
    state["velocity"][1::2, :2] *= -1
    return state


def _with_random_motion(params: GravityParams, random: Generator, position: Floats) -> State:
    count, flat = len(position), ((0, 0), (0, 1))
    return {
        "position": np.pad(position, flat),
        "velocity": np.pad(random.uniform(-1, 1, (count, 2)) * params.max_speed, flat),
        "mass": random.uniform(1, params.max_mass + 1, count),
        "color": (np.arange(count) + 0.5) / count,
    }


def plummer(params: GravityParams, random: Generator) -> State:
    """Equal masses, drawn as by Aarseth, Henon and Wielen (1974), but one to each shell of mass."""
    count, scale = params.count, PLUMMER_SCALE * params.radius
    within = (PLUMMER_MASS_KEPT * (random.permutation(count) + 0.5) / count) ** (2 / 3)
    distance = scale * np.sqrt(within / (1 - within))
    escape = np.sqrt(2 * params.g * params.total_mass / np.hypot(distance, scale))
    # Their density q^2 (1 - q^2)^3.5 of q = speed / escape makes q^2 a beta variate.
    speed = escape * np.sqrt(random.beta(1.5, 4.5, count))
    position, velocity = (size[:, None] * _directions(random, count) for size in (distance, speed))
    return {
        "position": position - position.mean(axis=0),
        "velocity": velocity - velocity.mean(axis=0),
        "mass": np.full(count, params.total_mass / count),
        "color": random.beta(1.2, 1.2, count),
    }


def _directions(random: Generator, count: int) -> Floats:
    vectors = random.normal(size=(count, 3))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


STARTS = {
    "random": scattered,
    "symmetric": symmetric,
    "disc": galaxies.disc,
    "collision": galaxies.collision,
    "plummer": plummer,
    "choreography": choreography.start,
}
