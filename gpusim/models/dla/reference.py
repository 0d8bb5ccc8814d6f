"""A step of aggregation in float64."""

import math

import numpy as np

from gpusim.cpu.neighbors import Floats
from gpusim.cpu.random import draws
from gpusim.model.arrays import State
from gpusim.model.model import Clock
from gpusim.models.dla import world
from gpusim.models.dla.params import CLAIM_REACH, LAUNCH_NUMBERS, DlaParams
from gpusim.models.dla.walking import FLYING, Claims, Cluster, Walkers
from gpusim.models.dla.world import Rows

WALKER_ARRAYS = ("walker", "heading", "launch")


def finished(params: DlaParams, state: State, clock: Clock) -> bool:
    return world.is_full(params, state["position"]) and clock.steps >= int(state["arrival"].max())


def step(params: DlaParams, state: State, clock: Clock) -> State:
    if world.is_full(params, state["position"]):
        return state  # the last launches are still on their way
    if params.straight:
        return _drop(params, state, clock)
    return settled(params, state, clock, walked(params, state, clock))


def _drop(params: DlaParams, state: State, clock: Clock) -> State:
    """Straight flights, one at a time. Each gets its row now, and lands later."""
    launched = world.launches(params, state, clock.seed, params.rate)
    for start, facing in zip(launched["walker"], world.direction(launched["heading"]), strict=True):
        state = counted(state, 1)
        travel, row = first_in_path(params, start, facing, state["position"])
        if math.isfinite(travel):
            place = world.resting_place(params, start, facing, state["position"][row])
            state = grown(state, place[None], np.array([row]), landing(clock, travel))
            if len(state["position"]) >= params.max_discs or world.is_full(params, place[None]):
                break
    return state


def first_in_path(
    params: DlaParams, start: Floats, facing: Floats, discs: Floats, touch: float = 1.0
) -> tuple[float, int]:
    """The distance to the first contact, infinite for a miss, and the row that is touched."""
    leftward = np.array([-facing[1], facing[0]])
    aside = np.abs(discs @ leftward - start @ leftward)
    (rows,) = np.nonzero((aside < 2) | (params.line & (aside > 2 * params.half_width - 2)))
    if not len(rows):
        return math.inf, 0
    travels = world.travel_to(world.path_coordinates(params, start, facing, discs[rows], touch))
    return float(travels.min()), int(rows[travels.argmin()])


def landing(clock: Clock, travel: float) -> int:
    return clock.steps + max(math.ceil(travel), 1)


def walked(params: DlaParams, state: State, clock: Clock) -> Walkers:
    """Find where each walker's step ends: on a disc, after its last move, or where it gives way."""
    cluster, walkers = Cluster(params, state["position"]), in_flight(state)
    trail = []
    for numbers in draws(clock.seed, clock.steps, state["launch"], params.moves_per_step):
        trail.append(walkers)
        walkers = cluster.move(walkers, numbers)
        if (walkers.outcome != FLYING).all():
            break
    place, heading, outcome = cluster.places(walkers), walkers.heading, walkers.outcome

    (stopped,) = np.nonzero(outcome >= 0)
    claims = Claims(place[stopped], stopped, np.full(len(stopped), CLAIM_REACH))
    points = np.stack([earlier.position for earlier in trail])
    blocked = np.stack([earlier.outcome == FLYING for earlier in trail])
    blocked[blocked] = claims.blocks(params, points[blocked], np.nonzero(blocked)[1])
    (waiting,) = np.nonzero(blocked.any(axis=0))
    place[waiting] = points[blocked.argmax(axis=0)[waiting], waiting]
    heading[waiting], outcome[waiting] = state["heading"][waiting], FLYING
    return Walkers(place, heading, outcome)


def in_flight(state: State) -> Walkers:
    return Walkers(state["walker"], state["heading"], np.full(len(state["launch"]), FLYING))


def settled(params: DlaParams, state: State, clock: Clock, ends: Walkers) -> State:
    """The stuck get their rows in launch order until growth ends, and new walkers are launched."""
    place, parent = ends.position[ends.outcome >= 0], ends.outcome[ends.outcome >= 0]
    (beyond,) = np.nonzero(world.reach_of(params, place) > params.limit)
    room = min([params.max_discs - len(state["position"]), *(beyond + 1)])
    after = grown(state, place[:room], parent[:room], clock.steps + 1)
    if world.is_full(params, after["position"]):
        return without_walkers(after)

    flying = ends.outcome == FLYING
    vacant = params.walkers_allowed(len(after["position"])) - int(flying.sum())
    new = world.launches(params, state, clock.seed, min(max(vacant, 0), params.rate))
    old = ends.position, ends.heading, state["launch"]
    for name, values in zip(WALKER_ARRAYS, old, strict=True):
        after[name] = np.concatenate([values[flying], new[name]])
    return counted(after, len(new["launch"]))


def grown(state: State, place: Floats, parent: Rows, arrival: int) -> State:
    """Add discs to the cluster, none of which lands before its parent."""
    new = {
        "position": place,
        "parent": parent,
        "arrival": np.maximum(state["arrival"][parent], arrival),
        "tree": state["tree"][parent],
        "generation": state["generation"][parent] + 1,
    }
    return state | {
        name: np.concatenate([state[name], values], dtype=state[name].dtype)
        for name, values in new.items()
    }


def counted(state: State, launches: int) -> State:
    total = (int(state["launched"][0]) + launches) % LAUNCH_NUMBERS
    return state | {"launched": np.array([total], np.int32)}


def without_walkers(state: State) -> State:
    return state | {name: state[name][:0] for name in WALKER_ARRAYS}
