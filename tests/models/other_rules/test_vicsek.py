"""Against an independent float64 program: 400 particles in 10 x 10, over steps 500 to 1,500."""

import math

import numpy as np
import pytest

import gpusim

# By noise: the order, and the standard deviation of one run's mean, from 16 seeds, rounded up.
ORDER = {
    0.5: (0.986, 0.001),
    1: (0.946, 0.003),
    2: (0.79, 0.006),
    3: (0.53, 0.024),
    4: (0.22, 0.018),
    5: (0.065, 0.002),
    math.tau: (math.sqrt(math.pi / (4 * 400)), 0.002),
}


def mean_order(noise, seed, backend):
    with gpusim.Simulation("vicsek/paper", noise=noise, seed=seed, backend=backend) as sim:
        sim.step(500)
        orders = []
        for _ in range(200):
            sim.step(5)
            orders.append(sim.measure()["order"])
    return np.mean(orders)


def check_order(noise, seeds, backend="gpu"):
    wanted, scatter = ORDER[noise]
    orders = [mean_order(noise, seed, backend) for seed in range(seeds)]
    print(f"\nnoise {noise:.2f}, {backend}: {np.mean(orders):.4f}, sd {np.std(orders, ddof=1):.4f}")
    # Four standard errors of the difference; the wanted figure is itself the mean of two runs.
    assert np.mean(orders) == pytest.approx(wanted, abs=4 * scatter * math.sqrt(1 / seeds + 1 / 2))


@pytest.mark.parametrize("noise", [1, 3, math.tau])
def test_order_falls_with_noise(noise):
    check_order(noise, seeds=2)


@pytest.mark.long
@pytest.mark.parametrize("noise", ORDER)
def test_order_at_every_noise(noise):
    check_order(noise, seeds=16)


def test_a_particle_takes_the_mean_heading_with_its_own_and_moves_along_it(backend):
    state = {"position": [[0.2, 5], [9.6, 5], [5, 5]], "heading": [0, math.pi / 2, 2]}
    sim = gpusim.Simulation("vicsek/paper", noise=0, speed=0.1, state=state, backend=backend)
    sim.step()
    heading = np.array([math.pi / 4, math.pi / 4, 2])  # the first two meet across the edge
    move = 0.1 * np.column_stack([np.cos(heading), np.sin(heading)])
    assert sim.state["heading"] == pytest.approx(heading, abs=1e-5)
    assert sim.state["position"] == pytest.approx(state["position"] + move, abs=1e-5)


def test_depth_is_refused():
    with pytest.raises(gpusim.GpusimError, match="set depth to 0"):
        gpusim.Simulation("vicsek", depth=5)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(4))
def test_bands_lie_across_the_direction_of_travel(seed):
    """That direction wanders, so take the strongest wave of density whichever way it points."""
    with gpusim.Simulation("vicsek/bands", seed=seed) as sim:
        sim.step(2500)
        state, world = sim.state, (sim.params.width, sim.params.height)
    waves = math.tau * np.array([(i, j) for i in range(7) for j in range(-4, 5) if i or j]) / world
    strength = abs(np.exp(1j * state["position"] @ waves.T).mean(axis=0))
    x, y = waves[strength.argmax()]
    cosine = abs(math.cos(math.atan2(y, x) - np.angle(np.exp(1j * state["heading"]).mean())))
    print(f"\nstrength {strength.max():.2f}, {math.degrees(math.acos(cosine)):.0f} degrees off")
    assert strength.max() > 0.1  # an even spread gives about 0.02
    assert cosine > math.cos(math.radians(45))
