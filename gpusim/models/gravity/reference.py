"""Gravity in float64: a_i = g sum_j m_j d / (|d|^2 + softening^2)^1.5, with d = x_j - x_i."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from gpusim.arrays import LARGEST, State
from gpusim.errors import GpusimError
from gpusim.model import Clock
from gpusim.models.gravity.params import GravityParams
from gpusim.models.offsets import Floats, Offsets, Rows, all_offsets


class Pulls(NamedTuple):
    """What some bodies feel from every body. The self pair and one at r = 0 have no weight."""

    offsets: Offsets
    potential: Floats  # m / r, where r^2 = |d|^2 + softening^2
    weight: Floats  # m / r^3

    @property
    def field(self) -> Floats:
        """The acceleration without g."""
        return self.offsets.weighted_sum(self.weight)


def admit(params: GravityParams, state: State) -> State:
    ids = np.sort(state["id"])
    if len(repeated := ids[1:][ids[1:] == ids[:-1]]):
        raise GpusimError(f"id holds {repeated[0]} twice; each body needs its own")
    if state["mass"].sum() > LARGEST:
        raise GpusimError(f"the masses add up to more than {LARGEST:g}; use larger units")
    return state


def step(params: GravityParams, state: State, clock: Clock) -> State:
    state = merged(params, state)
    midway = before_kick(params, state)
    velocity = state["velocity"].copy()
    for block in pulls(params, midway, state["mass"]):
        velocity[block.offsets.rows] += params.g * params.dt * block.field
    position = after_kick(params, midway, velocity, state["mass"])
    return state | {"position": position, "velocity": velocity}


def before_kick(params: GravityParams, state: State) -> Floats:
    return state["position"] + params.drifts[0] * state["velocity"]


def after_kick(params: GravityParams, midway: Floats, velocity: Floats, mass: Floats) -> Floats:
    position = midway + params.drifts[1] * velocity
    if params.keep_centered and mass.any():
        position -= np.average(position, axis=0, weights=mass)
    return position


def pulls(
    params: GravityParams, position: Floats, mass: Floats, rows: Rows | None = None
) -> Iterator[Pulls]:
    for offsets in all_offsets(position, rows):
        squared = offsets.squared + params.softening**2
        squared[np.arange(len(squared)), offsets.rows] = np.inf
        squared[squared == 0] = np.inf
        potential = mass / np.sqrt(squared)
        weight = np.divide(potential, squared, np.zeros_like(squared), where=offsets.squared > 0)
        yield Pulls(offsets, potential, weight)


def merged(params: GravityParams, state: State) -> State:
    """Each body joins the heaviest near it, unless that one has a heavier one near it in turn."""
    if params.merge_radius == 0:
        return state
    rows, choice = np.arange(len(state["id"])), _heaviest_near(state, params.merge_radius)
    host = np.where(choice[choice] == choice, choice, rows)
    mass = np.bincount(host, state["mass"], len(rows)).astype(np.float64)
    grown = (np.bincount(host, minlength=len(rows)) > 1) & (mass > 0)
    after = state | {"mass": mass}
    for name in "position", "velocity":
        moment = np.zeros_like(state[name])
        np.add.at(moment, host, state["mass"][:, None] * state[name])
        after[name] = np.divide(moment, mass[:, None], state[name].copy(), where=grown[:, None])
    return {name: values[host == rows] for name, values in after.items()}


def _heaviest_near(state: State, reach: float) -> Rows:
    from scipy.spatial import KDTree

    position, choice = state["position"], np.arange(len(state["id"]))
    nearest, _ = KDTree(position).query(position, k=[2])
    crowded = np.flatnonzero(nearest[:, 0] < 1.001 * reach)
    ranked = crowded[np.lexsort((state["id"][crowded], -state["mass"][crowded]))]
    for offsets in all_offsets(position[ranked]):
        near = offsets.squared < reach**2
        near[np.arange(len(near)), offsets.rows] = True
        choice[ranked[offsets.rows]] = ranked[near.argmax(axis=1)]
    return choice


def measure(params: GravityParams, state: State, clock: Clock) -> dict[str, float]:
    position, velocity, mass = state["position"], state["velocity"], state["mass"]
    twice_binding = sum(
        mass[block.offsets.rows] @ block.potential.sum(axis=1)
        for block in pulls(params, position, mass)
    )
    return {
        "bodies": len(mass),
        "energy": (mass @ (velocity**2).sum(axis=1) - params.g * twice_binding) / 2,
        "momentum": float(np.linalg.norm(mass @ velocity)),
        "angular_momentum": float(np.linalg.norm(mass @ np.cross(position, velocity))),
    }
