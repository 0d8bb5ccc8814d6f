"""How a GPU step of gravity differs from the reference's.

Merges and the drifts are checked for every body, and the force for every body or, past 2,048 of
them, for a sample that changes with the step. No outcome is borderline, because the GPU decides
merges in double precision.
"""

import math

import numpy as np

from gpusim.arrays import State
from gpusim.compute.tree import GROSS_SHARE, error_bounds
from gpusim.model import Clock, Difference
from gpusim.models.gravity import reference
from gpusim.models.gravity.params import GravityParams
from gpusim.models.offsets import Floats, checked_rows, lengths

# As a share of the sum of the sizes of a body's pulls, or of the length of its move.
TOLERANCES = {"float32": 2e-5, "float64": 4e-14}
ROUNDING = 1 / 20  # about eight roundings of a stored number, in tolerances
TINY = 1e-30  # a GPU may take what is far smaller for 0


def difference(params: GravityParams, before: State, actual: State, clock: Clock) -> Difference:
    tolerance, state = TOLERANCES[params.dtype], reference.merged(params, before)
    if not all(np.array_equal(actual[name], state[name]) for name in ("id", "color")):
        return Difference(math.inf, tolerance)
    if not len(state["id"]):
        return Difference(0.0, tolerance)

    mass, velocity = state["mass"], actual["velocity"].astype(np.float64)
    midway = reference.before_kick(params, state)
    speed = _size("velocity", before, state)
    reach = _size("position", before, state) + params.drifts[0] * speed
    yardstick = params.dt * (speed + lengths(velocity)) + ROUNDING * reach + TINY
    if params.keep_centered and mass.any():
        yardstick += np.average(yardstick, weights=mass)
    position = reference.after_kick(params, midway, velocity, mass)
    found = [
        Difference(float(np.max(np.abs(actual["mass"] - mass) / (mass + TINY))), tolerance),
        Difference(float(np.max(lengths(actual["position"] - position) / yardstick)), tolerance),
        *_kick_differences(params, state, velocity, reach, speed, clock),
    ]
    return max(found, key=lambda one: np.nan_to_num(one.error / one.tolerance, nan=math.inf))


def _size(name: str, before: State, merged: State) -> Floats:
    """What each row's rounding is relative to. In a merge, far larger terms may have cancelled."""
    size = lengths(merged[name])
    if len(size) < len(before[name]):
        grown = merged["mass"] != before["mass"][np.isin(before["id"], merged["id"])]
        size[grown] = lengths(before[name]).max()
    return size


def _kick_differences(
    params: GravityParams,
    state: State,
    velocity: Floats,
    reach: Floats,
    speed: Floats,
    clock: Clock,
) -> list[Difference]:
    rows, g_dt = checked_rows(len(velocity), clock), params.g * params.dt
    tolerance, sums = TOLERANCES[params.dtype], []
    for block in reference.pulls(params, reference.before_kick(params, state), state["mass"], rows):
        sizes = np.einsum("ij,ij->i", block.weight, np.sqrt(block.offsets.squared))
        sums.append((block.field, sizes, block.weight.sum(axis=1)))
    field, gross, gradient = map(np.concatenate, zip(*sums, strict=True))
    miss = lengths(velocity[rows] - state["velocity"][rows] - g_dt * field)
    underflow = TINY + len(reach) * 2 * reach.max() * float(np.finfo(params.dtype).tiny) / tolerance
    # The rounding of the positions shifts each offset, and so each pull by that times m / r^3.
    yardstick = (g_dt + TINY) * (gross + ROUNDING * reach[rows] * gradient + underflow)
    yardstick += ROUNDING * speed[rows] + TINY
    if params.solver == "direct":
        return [Difference(float(np.max(miss / yardstick)), tolerance)]

    beyond_rounding = np.maximum(miss - tolerance * yardstick, 0)
    relative = beyond_rounding / (g_dt * np.maximum(lengths(field), GROSS_SHARE * gross) + TINY)
    return [
        Difference(_least_quantile(relative, share), bound)
        for share, bound in zip((0.5, 0.99), error_bounds(params.theta), strict=True)
    ]


def _least_quantile(sample: Floats, share: float) -> float:
    """A quantile, less three standard errors, so that an unlucky sample alone fails no run."""
    doubt = 3 * math.sqrt(share * (1 - share) / len(sample))
    return float(np.quantile(sample, max(share - doubt, 0), method="lower"))
