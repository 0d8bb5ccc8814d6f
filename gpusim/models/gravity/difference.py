"""How a GPU step of gravity differs from the reference's.

Merges and the drifts are checked for every body, and the force for every body or, past 2,048 of
them, for a sample that changes with the step. No outcome is borderline, because the GPU decides
merges in double precision.
"""

import math

import numpy as np

from gpusim.arrays import State
from gpusim.compute.tree import error_bounds
from gpusim.model import Clock, Difference
from gpusim.models.gravity import reference
from gpusim.models.gravity.params import GravityParams
from gpusim.models.offsets import Floats, checked_rows, lengths

# As a share of the sum of the sizes of a body's pulls, or of the length of its move.
TOLERANCES = {"float32": 2e-5, "float64": 4e-14}
ROUNDING = 1 / 40  # about four roundings of a stored number, in tolerances
TINY = 1e-30  # a GPU may take what is far smaller for 0


def difference(params: GravityParams, before: State, actual: State, clock: Clock) -> Difference:
    tolerance, state = TOLERANCES[params.dtype], reference.merged(params, before)
    if not all(np.array_equal(actual[name], state[name]) for name in ("id", "color")):
        return Difference(math.inf, tolerance)
    if not len(state["id"]):
        return Difference(0.0, tolerance)

    mass, velocity = state["mass"], actual["velocity"].astype(np.float64)
    midway = reference.before_kick(params, state)
    reach = lengths(state["position"]) + lengths(midway)
    move = params.dt * (lengths(state["velocity"]) + lengths(velocity))
    yardstick = move + ROUNDING * reach + TINY
    if params.keep_centered and mass.any():
        yardstick += np.average(yardstick, weights=mass)
    position = reference.after_kick(params, midway, velocity, mass)
    found = [
        Difference(float(np.max(np.abs(actual["mass"] - mass) / (mass + TINY))), tolerance),
        Difference(float(np.max(lengths(actual["position"] - position) / yardstick)), tolerance),
        *_kick_differences(params, state, velocity, reach, clock),
    ]
    return max(found, key=lambda one: np.nan_to_num(one.error / one.tolerance, nan=math.inf))


def _kick_differences(
    params: GravityParams, state: State, velocity: Floats, reach: Floats, clock: Clock
) -> list[Difference]:
    rows, g_dt = checked_rows(len(velocity), clock), params.g * params.dt
    fields, sizes = [], []
    for block in reference.pulls(params, reference.before_kick(params, state), state["mass"], rows):
        # The rounding of the positions shifts each offset, and so each pull by that times m / r^3.
        shift = ROUNDING * reach[block.offsets.rows] * block.weight.sum(axis=1)
        fields.append(block.field)
        sizes.append(np.einsum("ij,ij->i", block.weight, np.sqrt(block.offsets.squared)) + shift)
    kick, size = g_dt * np.concatenate(fields), np.concatenate(sizes)
    miss = lengths(velocity[rows] - state["velocity"][rows] - kick)
    yardstick = (g_dt + TINY) * (size + TINY) + ROUNDING * lengths(state["velocity"][rows]) + TINY
    if params.solver == "direct":
        return [Difference(float(np.max(miss / yardstick)), TOLERANCES[params.dtype])]

    beyond_rounding = np.maximum(miss - TOLERANCES[params.dtype] * yardstick, 0)
    relative = beyond_rounding / (lengths(kick) + TINY)
    return [
        Difference(_least_quantile(relative, share), bound)
        for share, bound in zip((0.5, 0.99), error_bounds(params.theta), strict=True)
    ]


def _least_quantile(sample: Floats, share: float) -> float:
    """A quantile, less three standard errors, so that an unlucky sample alone fails no run."""
    doubt = 3 * math.sqrt(share * (1 - share) / len(sample))
    return float(np.quantile(sample, max(share - doubt, 0), method="lower"))
