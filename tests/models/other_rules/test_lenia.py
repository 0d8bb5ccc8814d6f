"""Against the mass and the speed of Chan's glider, as a float64 program gives them."""

import numpy as np
import pytest

import gpusim


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_the_start_becomes_orbium(seed):
    sim = gpusim.Simulation("lenia/alone", width=64, height=64, seed=seed)
    sim.step(200)
    masses, phases, turns = [], [], np.exp(2j * np.pi * np.arange(64) / 64)
    for _ in range(100):
        sim.step(3)
        masses.append(sim.measure()["mass"])
        phases.append([np.angle(sim.state["value"].sum(axis) @ turns) for axis in (0, 1)])
    path = np.unwrap(phases, axis=0) * 64 / (2 * np.pi)
    mass, speed = np.mean(masses), np.linalg.norm(path[-1] - path[0]) / 297
    print(f"\nmass {mass:.2f}, speed {speed:.4f}")
    assert mass == pytest.approx(73.65, abs=0.25) and speed == pytest.approx(0.623, abs=0.006)
