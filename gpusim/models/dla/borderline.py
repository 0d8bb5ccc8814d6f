"""Every way in which a step of walking can end, if positions are known only within a slack."""

import math

import numpy as np

from gpusim.cpu.random import draws
from gpusim.model.arrays import State
from gpusim.model.model import Clock
from gpusim.models.dla import reference, world
from gpusim.models.dla.params import CLAIM_REACH, DlaParams
from gpusim.models.dla.walking import FLYING, Claims, Cluster, Walkers
from gpusim.models.dla.world import Rows

# The point itself, and an octagon around the unit circle.
NUDGES = np.vstack([(0, 0), 1.1 * world.direction(np.arange(8) * math.tau / 8)])


def possible_ends(
    params: DlaParams, state: State, clock: Clock, slack: float
) -> tuple[Walkers, Rows]:
    """The ends, and the index of the walker that each belongs to.

    A walk forks wherever a decision comes out otherwise from `slack` away.
    """
    cluster = Cluster(params, state["position"])
    walkers, owner = reference.in_flight(state), np.arange(len(state["launch"]))
    history = []
    for numbers in draws(clock.seed, clock.steps, state["launch"], params.moves_per_step):
        source, nudge = np.divmod(np.arange(len(owner) * len(NUDGES)), len(NUDGES))
        forks = cluster.move(walkers.select(source), numbers[owner[source]], slack * NUDGES[nudge])
        _, distinct = np.unique(np.column_stack([source, *forks]), axis=0, return_index=True)
        history.append((walkers, owner, source[distinct]))
        walkers, owner = forks.select(distinct), owner[source[distinct]]

    sure, possible = _claims(params, state, cluster, walkers, owner, slack)
    ends, owners, unhindered = [], [], np.ones(len(state["launch"]), bool)
    for earlier, whose, source in history:
        moving = unhindered & (earlier.outcome == FLYING)
        (waits,) = np.nonzero(moving & possible.blocks(params, earlier.position, whose))
        ends.append(earlier._replace(heading=state["heading"][whose]).select(waits))
        owners.append(whose[waits])
        unhindered = (unhindered & ~(moving & sure.blocks(params, earlier.position, whose)))[source]
    ends.append(walkers.select(np.flatnonzero(unhindered)))
    owners.append(owner[unhindered])
    return Walkers(*map(np.concatenate, zip(*ends, strict=True))), np.concatenate(owners)


def _claims(
    params: DlaParams, state: State, cluster: Cluster, ends: Walkers, owner: Rows, slack: float
) -> tuple[Claims, Claims]:
    """The areas that are claimed for certain, and all that may be."""
    (stuck,) = np.nonzero(ends.outcome >= 0)
    start, heading, row = ends.select(stuck)
    seen = world.path_coordinates(params, start, world.direction(heading), state["position"][row])
    # The more a contact grazes, the farther its point slides when the path moves.
    slide = slack + 2 * slack / np.maximum(seen.half_chord, math.sqrt(slack))
    place, whose = cluster.places(ends)[stuck], owner[stuck]
    unforked = np.bincount(owner)[whose] == 1
    sure = Claims(place, whose, (CLAIM_REACH - slide) * unforked)
    return sure, Claims(place, whose, CLAIM_REACH + slide)
