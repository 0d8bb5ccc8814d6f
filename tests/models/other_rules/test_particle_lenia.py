"""Against the energy's own slope, and an independent float64 program's 200 after 3,000 steps."""

import numpy as np
import pytest

import gpusim
from gpusim.models import file_of

LENIA = file_of("particle-lenia")


def energy(point, own, position):
    """At a point, with every particle held where it is. One is not repelled by itself."""
    distance = np.linalg.norm(position - point, axis=1)
    field = 0.022 * np.exp(-((distance - 4) ** 2)).sum()
    repulsion = (np.maximum(1 - np.delete(distance, own), 0) ** 2).sum() / 2
    return repulsion - np.exp(-(((field - 0.6) / 0.15) ** 2))


@pytest.mark.parametrize("depth", [0, 20])
def test_each_particle_descends_its_own_energy(depth, backend):
    sim = gpusim.Simulation(LENIA, depth=depth, backend=backend)
    before = sim.state["position"].astype(float)
    nudges = 1e-6 * np.eye(before.shape[1])
    slope = [
        [(energy(p + d, row, before) - energy(p - d, row, before)) / 2e-6 for d in nudges]
        for row, p in enumerate(before)
    ]
    sim.step()
    assert (before - sim.state["position"]) / 0.1 == pytest.approx(np.array(slope), abs=1e-4)


def test_field_includes_the_particle_itself(backend):
    sim = gpusim.Simulation(LENIA, count=1, mu_k=1, backend=backend)
    sim.step()
    assert sim.measure()["mean_field"] == pytest.approx(0.022 / np.e, rel=1e-5)


def settled(seed):
    with gpusim.Simulation(LENIA, seed=seed) as sim:
        sim.step(3000)
        return sim.measure()["rms_radius"], sim.measure()["mean_field"]


def is_the_usual_body(size, field):
    return abs(size - 6.23) < 0.15 and abs(field - 0.58) < 0.02


def test_the_usual_body_forms():
    """About one start in six ends as a smaller body, so all of six do once in 50,000."""
    assert any(is_the_usual_body(*settled(seed)) for seed in range(6))


@pytest.mark.long
def test_most_starts_end_as_the_usual_body():
    bodies = np.array([settled(seed) for seed in range(40)])
    usual = np.array([is_the_usual_body(*body) for body in bodies])
    print(f"\nmedian size and field: {np.median(bodies, axis=0).round(3)}")
    print(f"the {np.sum(~usual)} others: {bodies[~usual].round(2).tolist()}")
    assert usual.mean() > 0.5
