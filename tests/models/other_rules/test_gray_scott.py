"""Against the equations' own steady states and growth rates."""

import numpy as np
import pytest
import scipy.ndimage

import gpusim

SHAPE = 4, 48


def uniform(feed, kill):
    """The steady state with the most v, which exists from feed = 4 (feed + kill)^2 up."""
    root = np.sqrt(max(1 - 4 * (feed + kill) ** 2 / feed, 0))
    return np.array([(1 - root) / 2, feed * (1 + root) / (2 * (feed + kill))])


def run(values, steps, **params):
    state = {name: np.broadcast_to(v, SHAPE) for name, v in zip("uv", values, strict=True)}
    sim = gpusim.Simulation("gray-scott/pearson", state=state, width=48, height=4, **params)
    sim.step(steps)
    return np.array([sim.state[name][0] for name in "uv"])


@pytest.mark.parametrize(("kill", "exists"), [(0.0615, True), (0.063, False)])
def test_a_second_uniform_state_exists_only_within_its_parabola(kill, exists):
    start = uniform(0.07, kill)
    assert exists == (4 * (0.07 + kill) ** 2 <= 0.07)
    final = run(start * 1.001, 3000, feed=0.07, kill=kill)[:, 0]
    assert final == pytest.approx(start if exists else (1, 0), abs=1e-5)


def test_a_small_wave_grows_as_the_stencil_says(backend):
    (u, v), wave = (steady := uniform(0.04, 0.0595)), np.cos(2 * np.pi * 3 * np.arange(48) / 48)
    laplacian = 2 * np.cos(2 * np.pi * 3 / 48) - 2
    jacobian = [[-0.04 - v * v, -2 * u * v], [v * v, 2 * u * v - 0.0995]]
    factors, modes = np.linalg.eig(np.eye(2) + jacobian + laplacian * np.diag([0.2097, 0.1049]))
    factor, mode = factors.max(), modes[:, factors.argmax()]
    final = run(steady[:, None] + 1e-4 * np.outer(mode, wave), 200, kill=0.0595, backend=backend)
    rate = np.log(mode @ final @ wave / 24 / 1e-4) / 200
    print(f"\n{backend}: {rate:.7f}, by theory {np.log(factor):.7f}")
    assert factor > 1 and rate == pytest.approx(np.log(factor), rel=1e-3)


def test_it_follows_a_plain_numpy_program():
    sim = gpusim.Simulation("gray-scott/pearson", width=64, height=64)
    u, v = sim.state["u"], sim.state["v"]
    for _ in range(1000):
        u_spread, v_spread = (scipy.ndimage.laplace(x, mode="wrap") for x in (u, v))
        du, dv = 0.2097 * u_spread + 0.04 * (1 - u), 0.1049 * v_spread - 0.1 * v
        u, v = u + du - u * v * v, v + dv + u * v * v
    sim.step(1000)
    assert np.abs(sim.state["v"] - v).max() < 1e-4 < v.std()
