"""How a GPU step of aggregation differs from the reference's, and when rounding excuses it.

One walker's outcome changes the rows of all later ones. So each is checked by itself, and the
reference then builds the rest of the state from the outcomes that the GPU chose.
"""

import cmath
import math
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats, angle_between
from gpusim.cpu.random import draws
from gpusim.model.arrays import State
from gpusim.model.model import Clock, Difference
from gpusim.models.dla import reference, world
from gpusim.models.dla.params import CLAIM_REACH, LAUNCH_GAP, DlaParams
from gpusim.models.dla.walking import FLYING, LOST, Claims, Cluster, Walkers
from gpusim.models.dla.world import Rows

ROUNDING = 2.0**-20  # of a move: some float32 roundings of a position and an angle, relative
CONTACT_ROUNDING = 2.0**-21  # of a disc's place, relative to its own coordinates

# The point itself, and an octagon around the unit circle.
NUDGES = np.vstack([(0, 0), 1.1 * world.direction(np.arange(8) * math.tau / 8)])

Points = NDArray[np.complexfloating[Any, Any]]

FAR = 30  # times the launch distance: from there, a Brownian walker's return is like a new launch


def difference(params: DlaParams, before: State, actual: State, clock: Clock) -> Difference:
    """The error is in diameters, and in radians for a heading."""
    scale = 2 * world.rim_around(params, before["position"]) + params.half_width * params.line
    scale = max(scale, np.abs(before["walker"]).max(initial=0))
    slack = ROUNDING * scale * math.sqrt(params.moves_per_step)  # roundings add like a random walk
    actual = actual | {"position": actual["position"].astype(np.float64)}
    if world.is_full(params, before["position"]):
        expected, error, borderline = reference.step(params, before, clock), 0.0, 0
    else:
        follow = _follow_flights if params.straight else _follow_walks
        expected, error, borderline = follow(params, before, actual, clock, slack)
    found = Difference(max(error, _state_error(params, expected, actual)), slack, borderline)
    first_new = len(before["position"])
    if not found.error <= slack or len(actual["position"]) == first_new:
        return found

    # A long walk gathers roundings, but its contact is measured from the disc that it touches.
    off = contact_errors(params, actual["position"], actual["parent"], first_new)
    allowed = CONTACT_ROUNDING * (np.abs(actual["position"][first_new:]).max(axis=1) + 4)
    worst = (off / allowed).argmax()
    if off[worst] / allowed[worst] > found.error / slack:
        return Difference(float(off[worst]), float(allowed[worst]), borderline)
    return found


def _follow_flights(
    params: DlaParams, state: State, actual: State, clock: Clock, slack: float
) -> tuple[State, float, int]:
    """A contact must come between those with discs a rounding larger and a rounding smaller."""
    launched, error, borderline = world.launches(params, state, clock.seed, params.rate), 0.0, 0
    for start, facing in zip(launched["walker"], world.direction(launched["heading"]), strict=True):
        state, discs = reference.counted(state, 1), state["position"]
        travel, row = reference.first_in_path(params, start, facing, discs)
        latest, _ = reference.first_in_path(params, start, facing, discs, 1 - slack)
        place, parent = (actual[name][len(discs) :][:1] for name in ("position", "parent"))
        off = _contact_error(params, start, facing, discs, place, parent)
        if not len(off) or off[0] > slack:  # the next disc is not this walker, so it has missed
            if math.isfinite(latest):
                return state, math.inf, borderline
            borderline += math.isfinite(travel)
            continue
        went = float(world.path_coordinates(params, start, facing, place[0]).along)
        soonest, last = (reference.landing(clock, went + margin) for margin in (-slack, slack))
        arrival = min(max(int(actual["arrival"][len(discs)]), soonest), last)
        state = reference.grown(state, place, parent, arrival)
        error = max(error, off[0], went - latest)
        due = max(reference.landing(clock, min(travel, went + 1)), state["arrival"][row])
        borderline += (int(parent[0]), int(state["arrival"][-1])) != (row, due)
        if world.is_full(params, state["position"]):
            break
    return state, float(error), borderline


def _follow_walks(
    params: DlaParams, state: State, actual: State, clock: Clock, slack: float
) -> tuple[State, float, int]:
    """Check that each walker has come to one of the ends that rounding leaves open."""
    unrounded = reference.walked(params, state, clock)
    expected = reference.settled(params, state, clock, unrounded)
    if _state_error(params, expected, actual) <= slack:
        return expected, 0.0, 0

    discs, (ends, owner) = state["position"], possible_ends(params, state, clock, slack)
    new_places, new_parents = (actual[name][len(discs) :] for name in ("position", "parent"))
    still_flying = {launch: row for row, launch in enumerate(actual["launch"].tolist())}
    full = world.is_full(params, actual["position"])  # then the walkers are gone, whatever they did
    chosen, error, rows = unrounded.select(np.arange(len(unrounded.outcome))), 0.0, 0
    for index, launch in enumerate(state["launch"].tolist()):
        position, heading, outcome = ends.select(np.flatnonzero(owner == index))
        if launch in still_flying:
            row = still_flying[launch]  # turning away and giving way differ in the heading alone
            off = world.length(world.wrapped(params, position - actual["walker"][row]))
            off += angle_between(heading, actual["heading"][row])
            best = np.where(outcome == FLYING, off, np.inf).argmin()
            chosen.position[index], chosen.heading[index] = position[best], heading[best]
            chosen.outcome[index] = outcome[best]
            continue
        if rows < len(new_places):
            parent, place = np.where(outcome == new_parents[rows], outcome, -1), new_places[rows]
            off = _contact_error(params, position, world.direction(heading), discs, place, parent)
            if off.min() <= slack:
                chosen.position[index], chosen.outcome[index] = place, new_parents[rows]
                error, rows = max(error, off.min()), rows + 1
                continue
        if not (LOST in outcome or (full and (FLYING in outcome or rows == len(new_places)))):
            return state, math.inf, 0
        chosen.outcome[index] = LOST

    if world.nearby(params, new_places).query_pairs(1 - slack):
        return state, math.inf, 0
    moved = world.length(world.wrapped(params, chosen.position - unrounded.position)) > slack
    differs = ((chosen.outcome != unrounded.outcome) | moved) & (
        (chosen.outcome != LOST) | (not full)
    )
    return reference.settled(params, state, clock, chosen), error, int(differs.sum())


def _contact_error(
    params: DlaParams, start: Floats, facing: Floats, discs: Floats, place: Floats, parent: Rows
) -> Floats:
    """How far `place` is from lying on the path, 1 from `parent`, and on its near side."""
    known = (parent >= 0) & (parent < len(discs))
    from_place = world.path_coordinates(params, place, facing, discs[parent * known])
    off_path = np.abs(world.path_coordinates(params, start, facing, place).left)
    off_disc = np.abs(np.hypot(from_place.along, from_place.left) - 1)
    return np.where(known, np.maximum(np.maximum(off_path, off_disc), -from_place.along), np.inf)


def _state_error(params: DlaParams, expected: State, actual: State) -> float:
    errors = [0.0]
    for name, values in expected.items():
        if values.shape != actual[name].shape:
            return math.inf
        offset = actual[name] - values
        if name == "heading":
            offset = angle_between(actual[name], values)
        elif values.ndim == 2:
            offset = world.wrapped(params, offset)
        elif offset.any():
            return math.inf
        errors.append(np.abs(offset).max(initial=0))
    return float(np.max(errors))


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
