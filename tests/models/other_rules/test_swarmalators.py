"""The five states, against an independent float64 program: 200 after 2,500 steps of 0.1."""

import math

import numpy as np
import pytest

import gpusim
from gpusim.models import file_of

SWARMALATORS = file_of("swarmalators")
NONE, FULL, STILL = (0, 0.03), (0.999, 1.001), (0, 0.002)
# J and K, and bounds on the medians. The static wave keeps its random phases, and their coherence.
STATES = {
    "sync": (0.1, 1, {"S": NONE, "coherence": FULL, "speed": STILL}),
    "async": (0.1, -1, {"S": NONE, "coherence": NONE, "speed": STILL}),
    "static wave": (1, 0, {"S": (0.99, 1), "speed": STILL}),
    "splintered": (1, -0.1, {"S": (0.975, 0.996), "coherence": NONE, "speed": (0.005, 0.03)}),
    "active": (1, -0.75, {"S": (0.69, 0.85), "coherence": (0, 0.05), "speed": (0.12, 0.18)}),
}


@pytest.mark.parametrize("seeds", [1, pytest.param(9, marks=pytest.mark.long)])
@pytest.mark.parametrize("state", STATES)
def test_state(state, seeds):
    j, k, bounds = STATES[state]
    rows = gpusim.sweep(SWARMALATORS, {}, steps=2500, seeds=seeds, count=200, J=j, K=k)
    for name, (low, high) in bounds.items():
        values = [row[name] for row in rows]
        print(f"\n{state}, {name}: median {np.median(values):.4f}, ", end="")
        print(f"from {min(values):.4f} to {max(values):.4f}")
        assert low <= np.median(values) <= high


@pytest.mark.parametrize("offset", [(1.2, 1.6), (1.2, 0, 1.6)])
def test_step_of_a_pair(offset, backend):
    """2 apart with a lag of 60 degrees: the pull is 1 + 0.8 / 2, and the push 1 / 2."""
    offset, lag = np.array(offset), math.pi / 3
    state = {"position": [0 * offset, offset], "phase": [1, 1 + lag]}
    params = {"depth": 3 * (len(offset) - 2), "J": 0.8, "K": 0.5}
    sim = gpusim.Simulation(SWARMALATORS, state=state, backend=backend, **params)
    sim.step()
    assert sim.state["position"][0] == pytest.approx(0.1 * 0.9 * offset / 2, abs=1e-5)
    assert sim.state["phase"][0] == pytest.approx(1 + 0.1 * 0.5 * math.sin(lag) / 2, abs=1e-5)
