"""The GPU's measures against the reference's, over all the values that the model accepts."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import gpusim
from gpusim.models.particle_life import MAX_RADIUS, MAX_SIDE


def powers_of_ten(low, high):
    return st.integers(low, high).map(lambda power: 10.0**power)


@given(speed=powers_of_ten(-35, 12), count=st.sampled_from([1, 2, 300, 5000]))
@example(speed=1e12, count=5000)
@example(speed=1e-35, count=300)
@example(speed=0.0, count=2)
def test_any_speed(speed, count):
    velocity = speed * np.random.default_rng(0).choice([-1, -0.3, 0.1, 1], (count, 2))
    sim = gpusim.Simulation("particle-life", state={"velocity": velocity})
    assert sim.measure()["speed"] == pytest.approx(np.hypot(*velocity.T).mean(), rel=1e-5, abs=0)


@given(
    spread=st.integers(-100, 17).map(lambda power: 2.0**power),
    reach=st.sampled_from([0, 0.01, 0.3, 3]),
    side=st.sampled_from([1, 1000, MAX_SIDE]),
    boundary=st.sampled_from(["wrap", "walls", "soft"]),
    species_count=st.sampled_from([1, 3, 64]),
)
@example(spread=2.0**-100, reach=0.3, side=1, boundary="wrap", species_count=3)
def test_neighbors_at_any_scale(spread, reach, side, boundary, species_count):
    random = np.random.default_rng(1)
    # On a lattice that float32 holds exactly, rounding decides no pair.
    spread = min(spread, 2 ** int(np.log2(side)))
    state = {
        "position": spread * random.integers(0, 64, (200, 2)) / 64,
        "max_radius": random.random((species_count,) * 2) * min(reach * spread, MAX_RADIUS),
    }
    world = {"width": side, "height": side, "boundary": boundary}
    sim = gpusim.Simulation("particle-life", state=state, **world)
    assert sim.measure() == pytest.approx(sim.copy("cpu").measure(), rel=1e-5, abs=0)


@pytest.mark.long
def test_more_pairs_than_32_bits_count():
    state = {"position": np.ones((66_000, 2)), "species": np.zeros(66_000)}
    found = gpusim.Simulation("particle-life", state=state).measure()
    assert (found["neighbors"], found["segregation"]) == (65_999, 1)
