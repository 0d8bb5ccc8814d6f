import numpy as np
import pytest

import gpusim
from gpusim.model.interaction import Line
from gpusim.models.dla.tools import INSPECTOR
from tests.models import strokes
from tests.models.dla.test_measures import TREE


def brushed(sim, start, end, **settings):
    """The nuclei that a stroke adds."""
    before = sim.state
    strokes.brushed(sim, start, end, **settings)
    np.testing.assert_array_equal(sim.state["walker"], before["walker"])
    assert (sim.state["parent"][len(before["parent"]) :] == -1).all()
    return sim.state["position"][len(before["parent"]) :]


def test_a_click_plants_a_nucleus_that_grows():
    sim = gpusim.Simulation("dla/coral", radius=100, max_discs=600)
    sim.step(50)
    row = len(sim.state["parent"])
    assert brushed(sim, (30, 5), (30, 5)).tolist() == [[30, 5]]
    sim.step(1000)
    assert (sim.state["tree"] == row).sum() > 50


def test_a_drag_lays_a_wall_around_what_is_there_and_within_the_world():
    sim = gpusim.Simulation("dla/ballistic")
    wall = brushed(sim, (50, 0.5), (-5, 0.5))
    assert len(wall) == 34 and np.hypot(*wall.T).min() >= 1 and wall[:, 0].max() <= 30
    assert len(brushed(sim, (0, 0), (0.2, 0))) == 0
    assert brushed(sim, (0, 20), (0, 10), wall=False).tolist() == [[0, 10]]


def test_a_wall_never_wraps_onto_itself():
    assert len(brushed(gpusim.Simulation("dla/forest", radius=10), (100, 0), (-100, 0))) == 19


@pytest.mark.parametrize(
    ("rows", "paths", "text"),
    [
        ([6], [[6, 4, 1, 0]], "3 links to its nucleus"),
        ([6, 3], [[6, 4, 1, 2, 3]], "4 links along the tree, 2.8 diameters apart"),
        ([1, 5], [[1, 4, 5]], "2 links"),
        ([2, 2], [], "0 links"),
        ([2, 8], [[2, 1, 0]], "different trees"),
    ],
)
def test_inspector_traces_the_path(rows, paths, text):
    sim = gpusim.Simulation("dla/ballistic", state=TREE)
    inspection = INSPECTOR.explain(sim.params, sim.state, rows)
    lines = [shape.points.tolist() for shape in inspection.shapes if isinstance(shape, Line)]
    assert lines == [[TREE["position"][row] for row in path] for path in paths]
    assert text in inspection.text


def test_a_path_is_cut_where_it_wraps():
    state = {"position": [[8.5, 0], [9.5, 0], [-9.5, 0], [-8.5, 0]], "parent": [-1, 0, 1, 2]}
    sim = gpusim.Simulation("dla/forest", radius=10, state=state)
    inspection = INSPECTOR.explain(sim.params, sim.state, [0, 3])
    assert [len(shape.points) for shape in inspection.shapes if isinstance(shape, Line)] == [2, 2]
    assert "3.0 diameters apart" in inspection.text
