import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import gpusim

powers = st.integers(-36, 33)
KINDS = [{"solver": "direct"}, {"solver": "tree", "theta": 0}, {"dtype": "float64"}]


@pytest.mark.filterwarnings("ignore:the given state")
@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: next(iter(kind.values())))
@settings(max_examples=60)
@given(powers, powers, powers, powers, st.sampled_from([0, 1e-25, 1e-3, 1e9]))
@example(25, 30, 30, -36, 0)  # the squared distances overflow
@example(-25, 0, 0, -36, 0)  # and underflow
@example(10, -35, 20, -36, 0)  # the lighter bodies' potential underflows
def test_measures_agree_with_the_reference_at_any_scale(kind, size, light, heavy, speed, softening):
    random = np.random.default_rng(1)
    state = {
        "position": random.uniform(1, 2, (40, 3)) * 10.0**size,
        "velocity": random.uniform(1, 2, (40, 3)) * 10.0**speed,
        "mass": [10.0**heavy] + [10.0**light] * 39,
    }
    state["position"][5] = state["position"][6]
    settings = {
        "integrator": "leapfrog",
        "dtype": "float32",
        "dt": 1,
        "softening": softening,
    } | kind
    sim = gpusim.Simulation("gravity", backend="gpu", state=state, g=1, **settings)
    twin = sim.copy("cpu")
    expected = twin.measure()
    twin.set(g=0)
    both_energies = 2 * twin.measure()["energy"] - expected["energy"]
    found = sim.measure()
    assert abs(found.pop("energy") - expected.pop("energy")) <= 1e-5 * both_energies
    assert found.pop("potential") == pytest.approx(expected.pop("potential"), rel=1e-5, abs=0)
    assert found == pytest.approx(expected, rel=1e-9, abs=0)
