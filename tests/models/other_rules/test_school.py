"""Against an independent float64 program: 100 fish after 1,200 steps."""

import math

import numpy as np
import pytest

import gpusim
from gpusim.models import file_of

SCHOOL = file_of("school")
# By `aligning`: bounds on the median polarization, and on the median milling.
STATES = {
    0: ((0.05, 0.3), (0.03, 0.3)),
    1.5: ((0, 0.22), (0.84, 0.94)),
    2: ((0, 0.22), (0.84, 0.94)),
    3: ((0.85, 0.95), (0, 0.08)),
    6: ((0.99, 1), (0, 0.03)),
    12: ((0.99, 1), (0, 0.04)),  # 0.03, and three standard errors of the median
}


def check_state(aligning, seeds):
    """By the median, since a width of 2 or 3 can give either a mill or a parallel group."""
    rows = gpusim.sweep(SCHOOL, {}, steps=1200, seeds=seeds, count=100, aligning=aligning)
    for name, (low, high) in zip(("polarization", "milling"), STATES[aligning], strict=True):
        values = [row[name] for row in rows]
        print(f"\naligning {aligning}, {name}: median {np.median(values):.3f}, ", end="")
        print(f"from {min(values):.3f} to {max(values):.3f}")
        assert low <= np.median(values) <= high


@pytest.mark.parametrize(("aligning", "seeds"), [(0, 7), (1.5, 3), (6, 3)])
def test_swarm_mill_and_parallel_group(aligning, seeds):
    check_state(aligning, seeds)


@pytest.mark.long
@pytest.mark.parametrize("aligning", STATES)
def test_every_width_of_the_aligning_shell(aligning):
    check_state(aligning, seeds=21)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize(
    ("others", "turning", "degrees"),
    [
        pytest.param([(0, 0.5), (0, 2), (0, 9)], 360, -90, id="the close one alone counts"),
        pytest.param([(2, 0)], 360, 90, id="aligns"),
        pytest.param([(5, -5)], 360, -45, id="heads for"),
        pytest.param([(2, 0), (5, 0), (9, 0)], 360, 45, id="the two shells weigh the same"),
        pytest.param([(-5, 4), (0, 17)], 360, 0, id="sees neither behind nor too far"),
        pytest.param([(0, 5)], 40, 40, id="turns no faster than it can"),
    ],
)
def test_turn_of_a_fish_along_x_among_others_along_y(others, turning, degrees, axes, backend):
    state = {
        "position": 30 + np.array([(0, 0), *others]) @ np.eye(2, axes),
        "direction": np.eye(axes)[[0] + [1] * len(others)],
    }
    params = {"depth": 60 * (axes - 2), "noise": 0, "dt": 1, "turning": turning}
    sim = gpusim.Simulation(SCHOOL, state=state, backend=backend, **params)
    sim.step()
    wanted = np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])[:axes]
    assert sim.state["direction"][0] == pytest.approx(wanted, abs=1e-5)
    assert sim.state["position"][0] == pytest.approx(30 + 3 * wanted, abs=1e-4)


def test_milling_is_the_size_of_the_mean_cross_product():
    sim = gpusim.Simulation(SCHOOL, backend="cpu", count=9)
    outward = sim.state["position"] - sim.state["position"].mean(axis=0)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    wanted = np.linalg.norm(np.cross(outward, sim.state["direction"]).mean(axis=0))
    assert sim.measure()["milling"] == pytest.approx(wanted)
