"""How a GPU step of aggregation differs from the reference's, and when rounding excuses it.

One walker's outcome changes the rows of all later ones. So each is checked by itself, and the
reference then builds the rest of the state from the outcomes that the GPU chose.
"""

import math

import numpy as np

from gpusim.cpu.neighbors import Floats, angle_between
from gpusim.cpu.random import draws
from gpusim.model.arrays import State
from gpusim.model.model import Clock, Difference
from gpusim.models.dla import plain, reference, world
from gpusim.models.dla.params import CLAIM_REACH, DlaParams
from gpusim.models.dla.walking import FLYING, LOST, Claims, Cluster, Walkers
from gpusim.models.dla.world import Rows

ROUNDING = 2.0**-20  # of a move: some float32 roundings of a position and an angle, relative
CONTACT_ROUNDING = 2.0**-21  # of a disc's place, relative to its own coordinates

# The point itself, and an octagon around the unit circle.
NUDGES = np.vstack([(0, 0), 1.1 * world.direction(np.arange(8) * math.tau / 8)])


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
    off = plain.contact_errors(params, actual["position"], actual["parent"], first_new)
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
