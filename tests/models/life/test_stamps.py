"""The stamps behave as the literature says."""

import numpy as np
import pytest

import gpusim
from gpusim.model.edits import Stroke
from gpusim.models.life.tools import stamps

# Cells, period, and the move (x, y) in a period.
PERIODIC = {
    "block": (4, 1, (0, 0)),
    "beehive": (6, 1, (0, 0)),
    "eater": (7, 1, (0, 0)),
    "blinker": (3, 2, (0, 0)),
    "pulsar": (48, 3, (0, 0)),
    "pentadecathlon": (12, 15, (0, 0)),
    "glider": (5, 4, (1, 1)),
    "lightweight spaceship": (9, 4, (2, 0)),
}
PRESETS = {"glider gun": "gosper-gun", "R-pentomino": "r-pentomino", "acorn": "acorn"}


def stamped(stamp, place=(20.5, 15.5), backend="cpu", **params):
    sim = gpusim.Simulation("life", backend=backend, width=40, height=30, density=0, **params)
    sim.run.apply(Stroke(*[np.array([*place, 0])] * 2, stamp=stamp))
    return sim


@pytest.mark.parametrize("name", stamps())
def test_each_stamp_is_what_its_name_says(name):
    if name in PRESETS:
        cells = np.argwhere(
            gpusim.Simulation(f"life/{PRESETS[name]}", backend="cpu").state["cells"]
        )
        np.testing.assert_array_equal(np.argwhere(stamps()[name]), cells - cells.min(axis=0))
        return
    (population, period, move), sim = PERIODIC[name], stamped(stamps()[name])
    assert sim.measure()["population"] == population
    moved, returns = np.roll(sim.state["cells"], move, axis=(1, 0)), []
    for _ in range(period):
        sim.step()
        returns.append(np.array_equal(sim.state["cells"], moved))
    assert returns == [False] * (period - 1) + [True]


def test_a_stamp_wraps_with_the_board_or_is_cut_off_and_shift_takes_it_away(backend):
    glider, corner = stamps()["glider"], np.array([0.5, 0.5, 0])
    sim = stamped(glider, corner[:2], backend)
    np.testing.assert_array_equal(np.roll(sim.state["cells"], (1, 1), (0, 1))[:3, :3], glider)
    sim.run.apply(Stroke(corner, corner, inverted=True, stamp=glider))
    assert not sim.state["cells"].any()
    cut = stamped(glider, corner[:2], backend, boundary="dead").state["cells"]
    assert np.argwhere(cut).tolist() == np.argwhere(glider[1:, 1:]).tolist()
