"""Against values worked out from Tom Mohr's formula, at his radius and time step of 0.02."""

import numpy as np
import pytest

import gpusim
from gpusim.models import file_of

DIRECTIONS = {"2D": np.array([0.6, -0.8]), "3D": np.array([2, -3, 6]) / 7}
ATTRACTION = [[0.1, 0.8], [-0.5, 0.3]]


@pytest.fixture(params=DIRECTIONS.values(), ids=DIRECTIONS)
def direction(request):
    return request.param


def stepped(backend, position, species, velocity=0):
    position = np.array(position)
    state = {"position": position % 0.1, "velocity": velocity + 0 * position, "species": species}
    world = {"width": 0.1, "height": 0.1, "depth": 0.1 * (position.shape[1] - 2)}
    state["attraction"] = ATTRACTION
    with gpusim.Simulation(
        file_of("clusters"), state=state, species_count=2, backend=backend, **world
    ) as sim:
        sim.step()
        return sim.state


@pytest.mark.parametrize("origin", [0.05, 0.001], ids=["inside", "across an edge"])
@pytest.mark.parametrize(
    ("share", "pulls"),  # of the radius; on species 0 toward 1, and on 1 toward 0
    [
        (0, (0, 0)),
        (0.075, (-0.75, -0.75)),
        (0.3, (0, 0)),
        (0.475, (0.4, -0.25)),
        (0.65, (0.8, -0.5)),
        (0.93, (0.16, -0.1)),
        (1.05, (0, 0)),
    ],
)
def test_pull_within_a_pair(share, pulls, origin, direction, backend):
    state = stepped(backend, origin + np.outer([0, 0.02 * share], direction), [0, 1])
    wanted = np.outer([pulls[0], -pulls[1]], direction)
    assert state["velocity"] / 0.02**2 == pytest.approx(wanted, abs=1e-4)


def test_friction_acts_first_then_the_summed_pulls_then_the_move(direction, backend):
    position = 0.05 + np.outer([0, 0.013, -0.0015], direction)  # a pull of 0.8, a push of 0.75
    state = stepped(backend, position, [0, 1, 0], velocity=0.01)
    velocity = 0.01 * 0.8228159 + 0.02**2 * 1.55 * direction  # 0.85 to the power of 1.2
    assert state["velocity"][0] == pytest.approx(velocity, abs=1e-7)
    assert state["position"][0] == pytest.approx(0.05 + 0.02 * velocity, abs=2e-8)
