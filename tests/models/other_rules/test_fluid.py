"""Against hydrostatics and the conservation of momentum."""

import numpy as np
import pytest

import gpusim


def test_at_rest_the_pressure_is_the_weight_of_what_lies_above():
    world = {"count": 1000, "block": 1, "width": 26, "height": 50, "viscosity": 3}
    sim = gpusim.Simulation("fluid/dam-break", **world)
    sim.step(2000)
    slopes, densities = [], []
    for _ in range(100):  # over several periods of the sound that is left
        sim.step(10)
        (x, depth), density = sim.state["position"].T, sim.state["density"]
        inside = (abs(x - 13) < 9) & (depth > 20) & (depth < 45)
        slopes.append(np.polyfit(depth[inside], 40**2 * (density[inside] - 1), 1)[0])
        densities.append(density[inside].mean())
    print(f"\npressure rises by {np.mean(slopes):.3f} a unit; density {np.mean(densities):.3f}")
    assert np.mean(slopes) == pytest.approx(
        np.mean(densities), rel=0.08
    )  # a kernel of 20 neighbors


def test_without_walls_and_gravity_momentum_is_conserved(backend):
    velocity = np.random.default_rng(1).normal(1, 3, (200, 2))
    world = {"block": 0.065, "boundary": "open", "gravity": 0, "state": {"velocity": velocity}}
    sim = gpusim.Simulation("fluid/dam-break", backend=backend, **world)
    sim.step(100)
    assert sim.state["velocity"].sum(axis=0) == pytest.approx(velocity.sum(axis=0), abs=1e-3)
    assert sim.state["velocity"].std() < 0.9 * velocity.std()
