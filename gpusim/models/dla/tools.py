"""The brush and the inspector of aggregation."""

import itertools
from collections.abc import Sequence

import numpy as np

from gpusim.arrays import State
from gpusim.interaction import Brush, Circle, Inspection, Inspector, Line, Stroke
from gpusim.models.dla import lineage, world
from gpusim.models.dla.params import DlaParams
from gpusim.params import Params, param

SPACING = 1.001  # of the nuclei along a stroke: they never overlap, and no walker passes between


class NucleusSettings(Params):
    wall: bool = param(True, "A drag lays a wall of nuclei, rather than one at its end")


def add_nuclei(params: DlaParams, state: State, settings: NucleusSettings, stroke: Stroke) -> State:
    end, drag = stroke.end[:2], (stroke.start - stroke.end)[:2]
    span = float(world.length(drag))
    longest = 2 * params.half_width - 1  # over a line, any longer would wrap onto itself
    along = np.arange(0, min(span * settings.wall, longest) + 1e-9, SPACING)
    place = world.wrapped(params, end + np.outer(along, drag / max(span, 1e-9)))
    reach = world.reach_of(params, place)
    gap, _ = world.nearby(params, state["position"]).query(world.boxed(params, place))
    place = place[(gap >= 1) & (reach >= 0) & (reach <= params.limit)]
    zeros = np.zeros(len(place), np.int32)
    new = {"position": place, "parent": zeros - 1, "arrival": zeros}
    return {name: np.concatenate([state[name], values]) for name, values in new.items()}


def explain(params: DlaParams, state: State, rows: Sequence[int]) -> Inspection:
    position, parent = state["position"].astype(np.float64), state["parent"]
    ways = [lineage.way_home(parent, int(row)) for row in rows]
    if len(ways) == 1:
        paths, text = ways, f"{len(ways[0]) - 1} links to its nucleus; pick a second disc"
    elif shared := set(ways[0]) & set(ways[1]):
        first, second = (way[: len(way) - len(shared) + 1] for way in ways)
        paths = [first + second[-2::-1]]
        apart = world.length(world.wrapped(params, position[rows[0]] - position[rows[1]]))
        text = f"{len(paths[0]) - 1} links along the tree, {apart:.1f} diameters apart"
    else:
        paths = ways
        text = f"on different trees: {len(ways[0]) - 1} and {len(ways[1]) - 1} links to the nuclei"

    shapes: list[Line | Circle] = [Circle(position[row], 0.5, "second") for row in rows]
    for points in (position[path] for path in paths):
        wraps = np.flatnonzero(np.abs(np.diff(points[:, 0])) > params.half_width) + 1
        ends = itertools.pairwise([0, *wraps, len(points)])
        shapes += [Line(points[begin:end], "first") for begin, end in ends if end - begin > 1]
    return Inspection(position[list(rows)].mean(axis=0), shapes, text)


BRUSH = Brush("Click to plant a nucleus; drag to lay a wall", NucleusSettings, add_nuclei, True)
INSPECTOR = Inspector("Click two discs to see the path between them", explain, picks=2)
