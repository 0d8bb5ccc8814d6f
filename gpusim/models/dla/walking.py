"""The moves of walkers that really move, past the cluster as it stood before the step."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats
from gpusim.models.dla import world
from gpusim.models.dla.clearance import Clearance
from gpusim.models.dla.params import DlaParams
from gpusim.models.dla.world import Rows

FLYING, LOST = -1, -2  # any other outcome is the row that the walker touched
MAX_WITHIN_TWO = 20  # discs that fit within 2 of a point


class Walkers(NamedTuple):
    position: Floats  # of one that has stuck: where its last move began
    heading: Floats
    outcome: Rows

    def select(self, which: Rows) -> "Walkers":
        return Walkers(self.position[which], self.heading[which], self.outcome[which])


class Claims(NamedTuple):
    """The areas around the places where walkers have stopped in this step."""

    place: Floats
    owner: Rows  # the walker's index, which follows the order of launch
    reach: Floats

    def blocks(self, params: DlaParams, position: Floats, walker: Rows) -> NDArray[np.bool_]:
        """Which walkers are in an area that an earlier launch has claimed."""
        pairs = world.nearby(params, position).sparse_distance_matrix(
            world.nearby(params, self.place), self.reach.max(initial=0), output_type="ndarray"
        )
        point, claim = pairs["i"], pairs["j"]
        blocked = (pairs["v"] < self.reach[claim]) & (self.owner[claim] < walker[point])
        return np.bincount(point[blocked], minlength=len(position)) > 0


class Cluster:
    """The cluster as walkers meet it."""

    def __init__(self, params: DlaParams, discs: Floats) -> None:
        self._params, self._discs = params, discs
        self._tree = world.nearby(params, discs)
        self._clearance = Clearance(params, discs) if params.brownian else None
        self._rim = world.rim_around(params, discs)

    def move(self, walkers: Walkers, numbers: Floats, nudge: Floats | float = 0.0) -> Walkers:
        """Move each walker once, given (n, 4) random numbers.

        Every branch is decided as if the walker stood `nudge` away, which is how `difference` finds
        the outcomes that depend on rounding.
        """
        params, flying = self._params, walkers.outcome == FLYING
        seen_from = world.wrapped(params, walkers.position + nudge)
        if self._clearance is None:
            heading = walkers.heading + math.radians(params.wiggle) * (2 * numbers[:, 0] - 1)
            stride = np.ones(len(heading))
        else:
            heading = math.tau * numbers[:, 0]
            stride = np.maximum(self._clearance.at(seen_from), 1)
        facing = world.direction(heading)
        travel, row = self._first_contact(seen_from, facing, flying & (stride == 1))

        goes, buried = flying & (travel > 1), travel < 0
        sticks = (travel <= 1) & ~buried & (numbers[:, 1] < params.stickiness)
        position = walkers.position + (goes * stride)[:, None] * facing
        reach = world.reach_of(params, position + nudge)
        gone = reach < -1
        if params.brownian:
            strays = goes & (self._closeness(reach) < 0.5)
            position[strays] = self._returned(position[strays], numbers[strays, 2])
        else:
            gone |= reach > self._rim + 1
            away = world.wrapped(params, position - self._discs[row])
            turned = np.arctan2(away[:, 1], away[:, 0]) + math.pi * (numbers[:, 2] - 0.5)
            heading = np.where((travel <= 1) & ~sticks, turned, heading)
        return Walkers(
            world.wrapped(params, position),
            np.where(flying, heading % math.tau, walkers.heading),
            np.where(sticks, row, np.where(buried | (goes & gone), LOST, walkers.outcome)),
        )

    def places(self, walkers: Walkers) -> Floats:
        """Give each walker's place, with those that have stuck at their points of contact."""
        facing, touched = world.direction(walkers.heading), self._discs[walkers.outcome.clip(0)]
        at_rest = world.resting_place(self._params, walkers.position, facing, touched)
        return np.where(walkers.outcome[:, None] >= 0, at_rest, walkers.position)

    def _first_contact(self, start: Floats, facing: Floats, asked: Rows) -> tuple[Floats, Rows]:
        travel, row = np.full(len(start), np.inf), np.zeros(len(start), np.intp)
        if asked.any():
            start, facing = start[asked], facing[asked]
            _, near = self._tree.query(
                world.boxed(self._params, start), MAX_WITHIN_TWO, distance_upper_bound=2
            )
            near = near.clip(max=len(self._discs) - 1)  # any disc does to fill an empty place
            seen = world.path_coordinates(
                self._params, start[:, None], facing[:, None], self._discs[near]
            )
            travels = world.travel_to(seen)
            first = np.arange(len(near)), travels.argmin(axis=1)
            travel[asked], row[asked] = travels[first], near[first]
        return travel, row

    def _closeness(self, reach: Floats) -> Floats:
        """The rim's radius over the walker's distance. A wrapping strip maps onto the same."""
        outside = np.maximum(reach, self._rim)
        if self._params.line:
            return np.exp((self._rim - outside) * math.pi / self._params.half_width)
        return self._rim / outside

    def _returned(self, position: Floats, share: Floats) -> Floats:
        """Find where a Brownian path first meets the rim: the Poisson kernel, by a Moebius map."""
        params, u = self._params, np.exp(1j * math.tau * share)
        a = self._closeness(world.reach_of(params, position))
        turn = np.angle((u + a) / (1 + a * u))
        if params.line:
            x = position[:, 0] + turn * params.half_width / math.pi
            return np.column_stack([x, np.full(len(x), self._rim - params.half_width)])
        return self._rim * world.direction(np.arctan2(position[:, 1], position[:, 0]) + turn)
