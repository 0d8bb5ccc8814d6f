"""How a GPU step of aggregation differs from the reference's, and when rounding excuses it.

One walker's fate changes the rows of all later ones. So each fate is checked by itself, and the
reference then builds the rest of the state from the fates that the GPU chose.
"""

import math

import numpy as np

from gpusim.arrays import State
from gpusim.model import Clock, Difference
from gpusim.models.dla import luck, reference, world
from gpusim.models.dla.params import DlaParams
from gpusim.models.dla.walking import FLYING, LOST, Course, Walkers
from gpusim.models.dla.world import Rows
from gpusim.models.pairs import Floats

ROUNDING = 2.0**-20  # of a move: some float32 roundings of a position and an angle, relative
BLURS = np.vstack([(0, 0), 1.1 * world.direction(np.arange(8) * math.tau / 8)])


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
    return Difference(max(error, _state_error(params, expected, actual)), slack, borderline)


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
        went = float(world.sighted(params, start, facing, place[0]).along)
        soonest, last = (reference.landing(clock, went + doubt) for doubt in (-slack, slack))
        arrival = min(max(int(actual["arrival"][len(discs)]), soonest), last)
        state = reference.grown(state, place, parent, arrival)
        error = max(error, off[0], went - latest)
        borderline += parent[0] != row or state["arrival"][-1] != max(
            reference.landing(clock, min(travel, went + 1)), state["arrival"][row]
        )
        if world.is_full(params, state["position"]):
            break
    return state, float(error), int(borderline)


def _follow_walks(
    params: DlaParams, state: State, actual: State, clock: Clock, slack: float
) -> tuple[State, float, int]:
    discs, course = state["position"], Course(params, state["position"])
    ends, owner = possible_ends(params, state, course, clock, slack)
    places, facing = course.places(ends), world.direction(ends.heading)
    new_places, new_parents = (actual[name][len(discs) :] for name in ("position", "parent"))
    still_flying = dict(zip(actual["launch"].tolist(), actual["walker"], strict=True))
    full = world.is_full(params, actual["position"])
    bounds = np.searchsorted(owner, np.arange(len(state["launch"]) + 1))
    chosen, stuck = bounds[:-1].copy(), np.zeros(len(state["launch"]), bool)
    error, rows = 0.0, 0

    for index, launch in enumerate(state["launch"].tolist()):
        options = np.arange(bounds[index], bounds[index + 1])
        if launch in still_flying:
            away = world.length(world.wrapped(params, places[options] - still_flying[launch]))
            away[ends.fate[options] != FLYING] = np.inf
            chosen[index] = options[away.clip(slack).argmin()]
            continue
        if rows < len(new_places):
            parent = np.where(ends.fate[options] == new_parents[rows], new_parents[rows], -1)
            start, place = ends.position[options], new_places[rows]
            off = _contact_error(params, start, facing[options], discs, place, parent)
            if off.min() <= slack:
                chosen[index], stuck[index] = options[off.clip(slack).argmin()], True
                places[chosen[index]], error, rows = place, max(error, off.min()), rows + 1
                continue
        elif full:
            continue
        # It is gone without a disc: lost, or it gave way. A grazing contact is the least certain.
        earlier = chosen[:index][ends.fate[chosen[:index]] >= 0]
        gaps = world.length(world.wrapped(params, places[options, None] - places[earlier]))
        doubt = _contact_doubt(params, ends, discs, options, slack)[:, None]
        gives_way = (gaps < 1 + doubt + _contact_doubt(params, ends, discs, earlier, slack)).any(1)
        excused = (ends.fate[options] == LOST) | ((ends.fate[options] >= 0) & gives_way)
        if not excused.any() and not full:
            return state, math.inf, 0
        chosen[index] = options[excused.argmax()]

    ends = Walkers(places, ends.heading, ends.fate).select(chosen)
    kept = ends._replace(fate=np.where(stuck, ends.fate, LOST))
    if reference.preceded(params, kept, 1 - slack).any():
        return state, math.inf, 0
    disputed = ((ends.fate >= 0) & ~reference.preceded(params, ends)) != stuck
    borderline = (chosen != bounds[:-1]) | (disputed & (not full))
    return reference.settled(params, state, clock, ends, stuck), error, int(borderline.sum())


def possible_ends(
    params: DlaParams, state: State, course: Course, clock: Clock, slack: float
) -> tuple[Walkers, Rows]:
    """Each end that a walk has if decided from within `slack`, and whose it is.

    They come walker by walker, the reference's own first.
    """
    walkers, owner = reference.in_flight(state), np.arange(len(state["launch"]))
    for numbers in luck.draws(clock.seed, clock.steps, state["launch"], params.moves_per_step):
        source, blur = np.divmod(np.arange(len(owner) * len(BLURS)), len(BLURS))
        walkers = course.move(walkers.select(source), numbers[owner[source]], slack * BLURS[blur])
        outcomes = np.column_stack([owner[source], *walkers])
        distinct = np.sort(np.unique(outcomes, axis=0, return_index=True)[1])
        walkers, owner = walkers.select(distinct), owner[source][distinct]
    return walkers, owner


def _contact_error(
    params: DlaParams, start: Floats, facing: Floats, discs: Floats, place: Floats, parent: Rows
) -> Floats:
    """How far `place` is from lying on the path, 1 from `parent`, and on its near side."""
    known = (parent >= 0) & (parent < len(discs))
    from_place = world.sighted(params, place, facing, discs[parent * known])
    off_path = np.abs(world.sighted(params, start, facing, place).left)
    off_disc = np.abs(np.hypot(from_place.along, from_place.left) - 1)
    return np.where(known, np.maximum(np.maximum(off_path, off_disc), -from_place.along), np.inf)


def _contact_doubt(
    params: DlaParams, ends: Walkers, discs: Floats, which: Rows, slack: float
) -> Floats:
    """How far a point of contact slides when the path moves by `slack`."""
    start, heading, fate = ends.select(which)
    seen = world.sighted(params, start, world.direction(heading), discs[fate.clip(0)])
    return 2 * slack / np.maximum(seen.half_chord, math.sqrt(slack))


def _state_error(params: DlaParams, expected: State, actual: State) -> float:
    errors = [0.0]
    for name, values in expected.items():
        if values.shape != actual[name].shape:
            return math.inf
        offset = actual[name] - values
        if name == "heading":
            offset = (offset + math.pi) % math.tau - math.pi
        elif values.ndim == 2:
            offset = world.wrapped(params, offset)
        elif offset.any():
            return math.inf
        errors.append(np.abs(offset).max(initial=0))
    return float(np.max(errors))
