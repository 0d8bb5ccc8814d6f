"""The boundary with a repelling margin."""

import numpy as np
import pytest

import gpusim

BANDS = np.array([1, 2, 5, 10, 20, 50, 100, 150])  # widths along the walls, up to the margin's
PRESETS = [name for name in gpusim.presets() if name.startswith("particle-life/")]
PRESETS.remove("particle-life/ocean")  # the serpents again, in a world that takes minutes
QUICK = "particle-life/gliders", "particle-life/homogeneity"


def lone(position, velocity=(0, 0), **params):
    state = {"position": [position], "velocity": [velocity]}
    settings = {"boundary": "soft", "margin": 100, "margin_push": 2, "friction": 0} | params
    return gpusim.Simulation("particle-life/balanced", state=state, **settings)


def density_along_walls(name, boundary):
    """In each band, over the density of the rest of the world, from step 1,500 to 1,800."""
    with gpusim.Simulation(name, boundary=boundary) as sim:
        world, gaps = np.array([sim.params.width, sim.params.height]), []
        sim.step(1500)
        for _ in range(10):
            sim.step(30)
            position = sim.state["position"]
            gaps.append(np.minimum(position, world - position).min(axis=1))
    particles = (np.concatenate(gaps)[:, None] < BANDS).mean(axis=0)
    area = 1 - (1 - 2 * BANDS[:, None] / world).prod(axis=1)
    return particles / area / ((1 - particles) / (1 - area))


@pytest.mark.parametrize(
    ("position", "params", "push"),
    [
        ((0, 450), {}, (2, 0)),
        ((50, 890), {}, (0.5, -1.62)),
        ((1575, 100), {}, (-1.125, 0)),
        ((800, 450), {}, (0, 0)),
        ((20, 450), {"width": 60}, (2 * (0.8**2 - 0.6**2), 0)),  # in both margins
        ((50, 890), {"boundary": "walls"}, (0, 0)),
        ((50, 890), {"boundary": "wrap"}, (0, 0)),
    ],
)
def test_the_push_grows_with_the_square_of_the_depth(backend, position, params, push):
    sim = lone(position, backend=backend, **params)
    sim.step()
    assert sim.state["velocity"][0] == pytest.approx(push, abs=1e-6)


def test_a_particle_that_crosses_the_margin_bounces_off_the_wall(backend):
    sim = lone((50, 450), (-80, 0), backend=backend)
    sim.step()
    assert sim.state["position"].tolist() == [[29.5, 450]]
    assert sim.state["velocity"].tolist() == [[79.5, 0]]


def test_a_move_longer_than_the_world_ends_inside_it(backend):
    sim = lone((800, 450), (5000, -5000), backend=backend)
    sim.step()
    assert sim.state["position"].tolist() == [[0, 900]]


def test_compare_catches_a_wrong_push(break_shader):
    break_shader("(self_margin_push *", "(0.99 * self_margin_push *")
    sim = gpusim.Simulation("particle-life/balanced", boundary="soft")
    assert not gpusim.compare(sim, steps=3).passed


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n in QUICK else pytest.mark.long) for n in PRESETS]
)
def test_particles_do_not_pile_up_along_the_walls(name):
    walls, soft = (density_along_walls(name, boundary) for boundary in ("walls", "soft"))
    print(f"\n{name}\n  walls {walls.round(2).tolist()}\n  soft  {soft.round(2).tolist()}")
    assert soft.max() < 1.5
    assert name not in QUICK or walls.max() > 10
