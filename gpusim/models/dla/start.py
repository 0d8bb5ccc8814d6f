"""The nuclei, and what is asked of a cluster that a user gives."""

import math

import numpy as np
from numpy.typing import NDArray

from gpusim.cpu.neighbors import Floats, wrapped
from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.ink import Ink, as_cells
from gpusim.model.text import counted
from gpusim.models.dla import lineage, reference, world
from gpusim.models.dla.params import MAX_DISCS, MAX_WALKERS, ROOM, DlaParams

TOLERANCE = 0.01  # for single precision, and for coordinates typed with few digits


def start(params: DlaParams, random: np.random.Generator, given: State) -> State:
    position = _nuclei(params, random) if "position" not in given else given["position"]
    walker = given.get("walker", np.zeros((0, 2)))
    zeros = np.zeros(len(position), np.int32)
    state: State = {
        "position": position,
        "parent": zeros - 1,
        "arrival": zeros,
        "tree": zeros,
        "generation": zeros,
        "walker": walker,
        "heading": np.arctan2(-walker[:, 1], -walker[:, 0] * (not params.line)),
        "launch": np.arange(len(walker), dtype=np.int32),
        "launched": np.array([len(walker)], np.int32),
    }
    for name, values in given.items():
        if len(values) != len(state[name]):
            needed = "walker" if name in reference.WALKER_ARRAYS else "position"
            rows = counted(len(values), "row")
            raise GpusimError(f"{name} has {rows}, so it needs a {needed} of as many")
    return state


def from_ink(params: DlaParams, ink: Ink, random: np.random.Generator) -> State:
    """Nuclei on a square lattice, within half of the world and a fifth of `max_discs`."""
    scale = min(params.radius / math.hypot(*ink.shape), math.sqrt(params.max_discs / 5 / ink.sum()))
    cells = as_cells(ink, scale)
    return {"position": (np.argwhere(cells) - np.array(cells.shape) // 2)[:, ::-1] * (1.0, -1.0)}


def _nuclei(params: DlaParams, random: np.random.Generator) -> Floats:
    spread, half = params.nucleus_radius, params.half_width
    if params.nucleus == "point":
        return np.zeros((1, 2))
    if params.line:
        return np.column_stack([np.arange(-half, half) + 0.5, np.full(2 * half, -half)])
    if spread > params.limit:
        raise GpusimError(
            f"nucleus_radius = {spread:g} leaves no room to grow within radius = {params.radius:g}"
        )
    if params.nucleus == "ring":
        count = int(math.pi / math.asin(0.5 / spread))
        return spread * world.direction(np.arange(count) * math.tau / count)
    # Draw several times as many, and keep the first that overlap no earlier one.
    candidates = 8 * params.nuclei
    crowded = GpusimError(f"{params.nuclei} nuclei don't fit within nucleus_radius = {spread:g}")
    if params.nuclei > spread**2:
        raise crowded
    place = spread * np.sqrt(random.random((candidates, 1)))
    place = place * world.direction(random.uniform(0, math.tau, candidates))
    later = world.nearby(params, place).query_pairs(1.0, output_type="ndarray").max(axis=1)
    place = np.delete(place, later, axis=0)[: params.nuclei]
    if len(place) < params.nuclei:
        raise crowded
    return place


def validate_state(params: DlaParams, state: State) -> State:
    position, parent = world.wrapped(params, state["position"]), state["parent"]
    if not 1 <= len(position) <= MAX_DISCS:
        raise GpusimError(f"position has {len(position):,} rows; it should have 1 to {MAX_DISCS:,}")
    _check_places(params, position)
    if (is_later := parent >= np.arange(len(parent))).any():
        row = is_later.argmax()
        raise GpusimError(f"parent[{row}] = {parent[row]}: it should be an earlier row, or -1")
    if (is_early := (parent >= 0) & (state["arrival"] < state["arrival"][parent])).any():
        row = is_early.argmax()
        raise GpusimError(f"arrival[{row}] comes before that of its parent, row {parent[row]}")
    if len(state["launch"]) > MAX_WALKERS:
        raise GpusimError(f"walker has {len(state['launch']):,} rows; the limit is {MAX_WALKERS:,}")
    if len(np.unique(state["launch"])) < len(state["launch"]):
        raise GpusimError("launch holds a number twice")

    tree, generation = lineage.climb(parent, np.ones_like(parent))
    state = state | {
        "position": position,
        "tree": tree.astype(np.int32),
        "generation": generation.astype(np.int32),
        "walker": world.wrapped(params, state["walker"]),
        "heading": wrapped(state["heading"], math.tau),
    }
    idle = params.straight or world.is_full(params, position)
    return reference.without_walkers(state) if idle else state


def has_room(params: DlaParams, state: State, position: Floats) -> NDArray[np.bool_]:
    gap, _ = world.nearby(params, state["position"]).query(world.boxed(params, position))
    return gap >= ROOM


def _check_places(params: DlaParams, position: Floats) -> None:
    reach = world.reach_of(params, position)
    outside = (reach > params.limit + 1 + TOLERANCE) | (reach < -2 - TOLERANCE)
    if outside.any():
        row = outside.argmax()
        raise GpusimError(f"position[{row}] lies outside the world of radius = {params.radius:g}")
    # Discs in one cell of side 0.5 overlap. A k-d tree would take long over a heap of them.
    cell = np.floor(2 * position) @ (1, 2**16)
    order = np.argsort(cell)
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(cell[order]) == 0]
    if not len(pairs):
        pairs = world.nearby(params, position).query_pairs(1 - TOLERANCE, output_type="ndarray")
    if len(pairs):
        first, second = sorted(pairs[0])
        raise GpusimError(f"position[{first}] and position[{second}] overlap: discs are 1 across")
