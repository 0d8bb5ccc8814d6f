"""Against published orbits, Kepler's laws and figures from an independent float64 program."""

import math

import numpy as np
import pytest

import gpusim
from tests.helpers import LEAPFROG

PERIODS = {
    "figure-eight": 6.3259139829,
    "moth": 14.8943051743,
    "super-eight": math.tau,
    "five-chain": math.tau,
}


def return_error(orbit, steps, **settings):
    settings = LEAPFROG | settings
    sim = gpusim.Simulation(f"gravity/{orbit}", dt=PERIODS[orbit] / steps, **settings)
    start = sim.state["position"]
    sim.step(steps)
    return np.abs(sim.state["position"] - start).max()


def test_two_planets_as_netlogo_steps_them(backend):
    sim = gpusim.Simulation("gravity/two-planets", backend=backend, integrator="euler")
    sim.step(100)
    expected = [(-0.9996, -1.9528, 0), (53.7344, -6.5581, 0), (-13.7487, 84.6717, 0)]
    error = np.abs(sim.state["position"] - expected).max()
    print(f"two planets, {backend}: off by {error:.1e}")
    assert error < (2e-3 if backend == "gpu" else 1e-4)


def test_figure_eight_returns_after_a_period(backend):
    error = return_error("figure-eight", 10_000, backend=backend)
    print(f"figure-eight, {backend}: off by {error:.1e}")
    assert error < 1e-3


@pytest.mark.parametrize("orbit", PERIODS)
def test_a_presets_period_is_ten_thousand_steps(orbit):
    sim = gpusim.Simulation(f"gravity/{orbit}", backend="cpu")
    assert sim.params.dt * 10_000 == pytest.approx(PERIODS[orbit])


@pytest.mark.parametrize("backend", ["gpu", pytest.param("cpu", marks=pytest.mark.long)])
@pytest.mark.parametrize(
    ("orbit", "limit"), list(zip(PERIODS, [1e-7, 3e-4, 1e-3, 1e-2], strict=True))
)
def test_periodic_orbits_return_in_float64(backend, orbit, limit):
    error = return_error(orbit, 100_000, backend=backend, dtype="float64")
    print(f"{orbit}, float64, {backend}: off by {error:.1e}, limit {limit:g}")
    assert error < limit


@pytest.mark.parametrize(("integrator", "gain"), [("leapfrog", 4), ("euler", 2)])
def test_order_of_the_integrators(backend, integrator, gain):
    """A third of a period on, each body of the figure-eight is where another began."""
    errors = []
    for steps in 400, 800:
        settings = {"dt": PERIODS["figure-eight"] / 3 / steps, "integrator": integrator}
        sim = gpusim.Simulation(
            "gravity/figure-eight", backend=backend, dtype="float64", **settings
        )
        start = sim.state["position"]
        sim.step(steps)
        apart = np.linalg.norm(sim.state["position"][:, None] - start, axis=2)
        errors.append(apart.min(axis=1).max())
    print(f"{integrator}, {backend}: halving dt divides the error by {errors[0] / errors[1]:.3f}")
    assert errors[0] / errors[1] == pytest.approx(gain, rel=0.03)


@pytest.mark.parametrize("bystanders", [0, 40])  # massless, and enough to need the general passes
def test_kepler_orbit_keeps_its_period(bystanders):
    g, mass, axis, eccentricity = 2.0, np.array([3.0, 1.0]), 1.5, 0.6
    period = math.tau * math.sqrt(axis**3 / (g * mass.sum()))
    apart = axis * (1 + eccentricity)
    speed = math.sqrt(g * mass.sum() * (2 / apart - 1 / axis))
    lever = np.pad([[-0.25], [0.75]], ((0, bystanders), (0, 0)), constant_values=1000)
    state = {
        "position": lever * [apart, 0, 0],
        "velocity": lever * [0, 0.6 * speed, 0.8 * speed],
        "mass": np.pad(mass, (0, bystanders)),
    }
    sim = gpusim.Simulation("gravity/figure-eight", state=state, g=g, dt=period / 2000, **LEAPFROG)
    sim.step(3 * 2000)
    late = np.linalg.norm(sim.state["position"][1] - state["position"][1]) / (0.75 * speed)
    print(f"Kepler orbit: off by {late / (3 * period):.1e} of its period")
    assert late < 1e-4 * 3 * period


def test_planets_have_their_known_years():
    years = [0.2408, 0.6152, 1.0, 1.8808, 11.862, 29.457, 84.02, 164.8]
    sim = gpusim.Simulation("gravity/solar-system")
    position, velocity = (
        sim.state[name][1:] - sim.state[name][0] for name in ("position", "velocity")
    )
    pull = sim.params.g * (1 + sim.state["mass"][1:])
    axis = 1 / (2 / np.linalg.norm(position, axis=1) - (velocity**2).sum(axis=1) / pull)
    assert math.tau * np.sqrt(axis**3 / pull) == pytest.approx(years, rel=2e-3)
    sim.step(round(1 / sim.params.dt))
    assert sim.state["position"][3] - sim.state["position"][0] == pytest.approx(
        position[2], abs=3e-3
    )


def test_binary_keeps_its_planets_for_ten_minutes_on_screen():
    sim = gpusim.Simulation("gravity/binary", integrator="leapfrog")
    sim.step(int(sim.look.steps_per_frame * 60 * 600))
    assert np.linalg.norm(sim.state["position"], axis=1).max() < 1.6 * sim.params.radius


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_year_in_si_units(dtype):
    earth = [1.496e11, 0, 0]
    state = {
        "position": [[0, 0, 0], earth],
        "velocity": [[0, 0], [0, 29_785]],
        "mass": [1.9885e30, 6e24],
    }
    settings = {"g": 6.6743e-11, "dt": 3600, "dtype": dtype, "integrator": "leapfrog"}
    sim = gpusim.Simulation("gravity/figure-eight", state=state, **settings)
    sim.step(round(365.256 * 24))
    assert sim.state["position"][1] == pytest.approx(earth, abs=3e8)
    assert gpusim.compare(sim, steps=3).passed
