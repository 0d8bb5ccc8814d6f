"""The brush and the inspector of aggregation."""

import itertools
from collections.abc import Sequence

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.edits import Add, Stroke
from gpusim.model.interaction import Brush, Circle, Inspection, Inspector, Line
from gpusim.model.params import Param, Params
from gpusim.model.text import counted
from gpusim.models.dla import lineage, world
from gpusim.models.dla.params import DlaParams

SPACING = 1.001  # of the nuclei along a stroke: they never overlap, and no walker passes between


class NucleusSettings(Params):
    wall: bool = Param(True, meaning="A drag lays a wall of nuclei, rather than one at its end")


def add_nuclei(params: DlaParams, settings: NucleusSettings, stroke: Stroke) -> Add:
    end, drag = stroke.end[:2], (stroke.start - stroke.end)[:2]
    span = float(world.length(drag))
    longest = 2 * params.half_width - 1  # over a line, any longer would wrap onto itself
    along = np.arange(0, min(span * settings.wall, longest) + 1e-9, SPACING)
    place = world.wrapped(params, end + np.outer(along, drag / max(span, 1e-9)))
    reach = world.reach_of(params, place)
    return Add({"position": place[(reach >= 0) & (reach <= params.limit)]}, where_room=True)


def explain(params: DlaParams, state: State, rows: Sequence[int]) -> Inspection:
    position, parent = state["position"].astype(np.float64), state["parent"]
    ways = [lineage.path_to_nucleus(parent, int(row)) for row in rows]
    if len(ways) == 1:
        paths = ways
        text = f"{counted(len(ways[0]) - 1, 'link')} to its nucleus; pick a second disc"
    elif shared := set(ways[0]) & set(ways[1]):
        first, second = (way[: len(way) - len(shared) + 1] for way in ways)
        paths = [first + second[-2::-1]]
        apart = world.length(world.wrapped(params, position[rows[0]] - position[rows[1]]))
        text = f"{counted(len(paths[0]) - 1, 'link')} along the tree, {apart:.1f} diameters apart"
    else:
        paths = ways
        links = " and ".join(counted(len(way) - 1, "link") for way in ways)
        text = f"on different trees: {links} to the nuclei"

    shapes: list[Line | Circle] = [Circle(position[row], 0.5, "second") for row in rows]
    for points in (position[path] for path in paths):
        wraps = np.flatnonzero(np.abs(np.diff(points[:, 0])) > params.half_width) + 1
        ends = itertools.pairwise([0, *wraps, len(points)])
        shapes += [Line(points[begin:end], "first") for begin, end in ends if end - begin > 1]
    return Inspection(position[list(rows)].mean(axis=0), shapes, text)


BRUSH = Brush("Click to plant a nucleus; drag to lay a wall", NucleusSettings, add_nuclei, True)
INSPECTOR = Inspector("Click two discs to see the path between them", explain, picks=2)
