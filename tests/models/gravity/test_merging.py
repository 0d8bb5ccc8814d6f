import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.models.gravity import merging
from tests.helpers import assert_same_state


def world(backend, position, **arrays):
    """Bodies that merge within 1, and all but stand still."""
    state = {"position": position, **arrays}
    settings = {"g": 0, "dt": 1e-9, "merge_radius": 1}
    return gpusim.Simulation("gravity/sandbox", backend=backend, state=state, **settings)


def totals(sim):
    mass = sim.state["mass"].astype(float)
    return [mass.sum(), *(mass @ sim.state["velocity"]), *(mass @ sim.state["position"])]


def test_a_pair_becomes_its_heavier_body_at_the_center_of_mass(backend):
    arrays = {"velocity": [[4, 0], [9, 9], [0, 8]], "mass": [1, 5, 3], "color": [0, 0.5, 1]}
    sim = world(backend, [[0, 0], [7, 7], [0.8, 0]], **arrays)
    sim.step()
    state = sim.state
    assert state["id"].tolist() == [1, 2]
    assert state["mass"].tolist() == [5, 4]
    assert state["color"].tolist() == [0.5, 1]
    assert state["position"][1] == pytest.approx([0.6, 0, 0], abs=1e-6)
    assert state["velocity"][1] == pytest.approx([1, 6, 0])
    assert sim.measure()["bodies"] == 2


@pytest.mark.parametrize("mass", [0, 2])
def test_a_tie_goes_to_the_lowest_id_in_any_row(backend, mass):
    sim = world(
        backend, [[0, 0], [0.1, 0], [0.2, 0]], id=[2**30 + 1, 2**30, 2**31 - 1], mass=[mass] * 3
    )
    sim.step()
    assert sim.state["id"].tolist() == [2**30]


def test_bodies_exactly_one_radius_apart_stay_apart(backend):
    sim = world(backend, [[0, 0], [1, 0], [0, 1 - 2**-24]])
    sim.step()
    assert sim.state["id"].tolist() == [0, 1]


def test_a_chain_merges_over_several_steps(backend):
    velocity = np.random.default_rng(0).normal(size=(3, 3))
    sim = world(backend, [[0, 0], [0.7, 0], [1.3, 0]], mass=[3, 2.9, 1], velocity=velocity)
    before = totals(sim)
    for left in 2, 1:
        sim.step()
        assert len(sim.state["id"]) == left
        assert totals(sim) == pytest.approx(before, abs=1e-5)


def test_a_pile_of_a_thousand(backend, monkeypatch):
    monkeypatch.setattr(merging, "MOST_SOURCES", 300)  # so that it is taken in slices
    random = np.random.default_rng(0)
    mass, velocity = random.uniform(1, 2, 1000), random.normal(1, 1, (1000, 3))
    sim = world(backend, np.full((1000, 3), 2.5), mass=mass, velocity=velocity)
    before = totals(sim)
    sim.step()
    assert sim.state["id"].tolist() == [mass.argmax()]
    assert totals(sim) == pytest.approx(before, rel=1e-6)


@given(count=st.integers(2, 300), side=st.integers(1, 30), seed=st.integers(0, 99))
def test_crowds_full_of_ties_conserve_and_match_the_reference(count, side, seed):
    random = np.random.default_rng(seed)
    sim = world(
        "gpu",
        random.integers(0, side, (count, 2)) * 0.2,  # (0.6, 0.8) is on the radius, within rounding
        mass=random.integers(0, 3, count),
        velocity=random.normal(size=(count, 3)),
        id=random.permutation(count),
    )
    before = totals(sim)
    assert gpusim.compare(sim, steps=3).passed
    sim.step(3)
    assert totals(sim) == pytest.approx(before, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("settings", [{}, {"solver": "tree"}, {"dtype": "float64"}])
def test_replay_across_a_snapshot_between_merges(settings, tmp_path):
    settings = {"count": 300, "merge_radius": 8, "dt": 0.2, "keep_centered": True} | settings
    whole = gpusim.Simulation("gravity/cluster", **settings)
    whole.step(10)
    whole.save(tmp_path / "half.npz")
    resumed = gpusim.Simulation(tmp_path / "half.npz")
    halfway = len(resumed.state["id"])
    whole.step(10)
    resumed.step(10)
    assert len(whole.state["id"]) < halfway < 300
    assert_same_state(whole.state, resumed.state)
