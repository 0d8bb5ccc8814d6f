"""The measures of the discs that have landed."""

import math
from typing import NamedTuple

import numpy as np

from gpusim.cpu.neighbors import Floats
from gpusim.model.arrays import State
from gpusim.model.model import Clock
from gpusim.model.picture import Values
from gpusim.models.dla import lineage, world
from gpusim.models.dla.params import MEASURES, DlaParams
from gpusim.models.dla.start import TOLERANCE
from gpusim.models.dla.world import Rows

SECTORS = 16
FITTED_FACTOR, FITTED_COUNTS = 50, 32
MIN_FITTED_DISCS = 2 * FITTED_FACTOR  # discs, so that the fit can start at two
MAX_DIMENSION = 2.5  # a plane allows 2, and the fit to a small cluster scatters by about 0.1


def measure(params: DlaParams, state: State, clock: Clock) -> dict[str, float]:
    landed = state["arrival"] <= clock.steps
    if not landed.any():
        return dict.fromkeys(MEASURES, 0.0) | {"dimension": math.nan}
    position = state["position"][landed].astype(np.float64)
    renumbered = np.append(np.cumsum(landed) - 1, -1)  # a parent of -1 finds the last entry
    parent, tree = renumbered[state["parent"][landed]], renumbered[state["tree"][landed]]
    children = np.bincount(parent[parent >= 0], minlength=len(parent))
    is_tip, is_fork = (children == 0) & (parent >= 0), children >= 2
    _, forks_passed = lineage.climb(parent, is_fork.astype(np.int64))

    extent, gyration = world.extent_of(params, position), gyration_by_count(position)
    area = 2 * params.half_width * (extent + 1) if params.line else math.pi * (extent + 0.5) ** 2
    return {
        "discs": len(position),
        "extent": extent,
        "gyration": gyration[-1],
        "dimension": _dimension(gyration)
        if _is_one_cluster(params, position, parent)
        else math.nan,
        "density": len(position) * math.pi / 4 / area,
        "roundness": _roundness(params, position),
        "tips": is_tip.sum(),
        "forks": is_fork.sum(),
        "depth": forks_passed[is_tip].sum() / max(is_tip.sum(), 1),
        "longest_path": lineage.longest_path(parent, tree, state["generation"][landed]),
    }


def gyration_by_count(position: Floats) -> Floats:
    """The radius of gyration of the first disc, of the first two, and so on."""
    counts, offset = np.arange(1, len(position) + 1), position - position[0]
    center = np.cumsum(offset, axis=0) / counts[:, None]
    return np.sqrt(np.cumsum(world.length(offset) ** 2) / counts - world.length(center) ** 2)


def _is_one_cluster(params: DlaParams, position: Floats, parent: Rows) -> bool:
    """Whether the discs spread from one point. Otherwise their gyration is that of the nuclei."""
    nuclei = int((parent < 0).sum())
    if nuclei == 1:
        return not params.line
    if nuclei < len(parent) or params.nucleus != "point":
        return False
    # A cluster that was given without `parent` counts if each disc touches an earlier one.
    touching = world.nearby(params, position).query_pairs(1 + TOLERANCE, output_type="ndarray")
    return len(np.unique(touching.max(axis=1))) == len(parent) - 1


def _dimension(gyration: Floats) -> float:
    """NaN for too few discs, and for rows whose order is not that of outward growth."""
    if len(gyration) < MIN_FITTED_DISCS:
        return math.nan
    fewest = len(gyration) / FITTED_FACTOR
    counts = np.geomspace(fewest, len(gyration), FITTED_COUNTS).round().astype(int)
    slope = np.polyfit(np.log(counts), np.log(gyration[counts - 1]), 1)[0]
    return 1 / slope if slope > 1 / MAX_DIMENSION else math.nan


def _roundness(params: DlaParams, position: Floats) -> float:
    x, y = position.T
    share = x / (2 * params.half_width) if params.line else np.arctan2(y, x) / math.tau
    farthest = np.zeros(SECTORS)
    sector = np.floor(share * SECTORS).astype(int) % SECTORS
    np.maximum.at(farthest, sector, world.reach_of(params, position))
    return farthest.min() / farthest.max() if farthest.any() else 1.0


class Summary(NamedTuple):
    extent: float  # this and the next two are of the discs that have landed
    last_row: int
    deepest: int  # generation
    rows: Values  # 0, 1, 2, ...
    flights: Values | None  # where each disc is that has yet to land, if any has


def summary(params: DlaParams, state: State, clock: Clock) -> Summary:
    position, to_go = state["position"], state["arrival"] - clock.steps
    landed, rows = to_go <= 0, np.arange(len(position))
    if params.line:
        back = np.tile([0.0, 1.0], (len(position), 1))
    else:
        back = position / np.maximum(world.length(position), 1e-9)[:, None]
    # One that passed the origin came from the other side.
    back[(back * (position - position[state["parent"].clip(0)])).sum(axis=1) < 0] *= -1
    return Summary(
        world.extent_of(params, position[landed]),
        int(rows[landed].max(initial=0)),
        int(state["generation"][landed].max(initial=0)),
        rows,
        None if landed.all() else position + to_go[:, None] * back,
    )
