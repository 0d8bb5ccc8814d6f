"""With no integrator, precision or softening named, an orbit is Newton's or the run stops."""

import math

import numpy as np
import pytest

import gpusim
from gpusim.model.errors import StepError
from gpusim.models.gravity.params import MAX_ADAPTIVE_BODIES
from tests.helpers import assert_same_state

pytestmark = pytest.mark.filterwarnings("error")

CIRCLE = {
    "position": [[0, 0], [100, 0]],
    "velocity": [[0, 0], [0, math.sqrt(20 * 1000 / 100)]],
    "mass": [1000, 0],
}


def apart(sim, first=0, second=1):
    position = sim.state["position"]
    return np.linalg.norm(position[first] - position[second])


def given_at_the_start():
    return gpusim.Simulation("gravity", g=20, state=CIRCLE)


def given_later():
    sim = gpusim.Simulation("gravity")
    sim.set(state=CIRCLE)
    return sim


def added_to_no_stars():
    sim = gpusim.Simulation("gravity", count=0)
    sim.add(**CIRCLE)
    return sim


def added_after_the_stars_have_gone():
    sim = gpusim.Simulation("gravity")
    sim.remove(np.arange(sim.params.count))
    sim.add(**CIRCLE)
    return sim


@pytest.mark.parametrize(
    "opened", [given_at_the_start, given_later, added_to_no_stars, added_after_the_stars_have_gone]
)
def test_own_bodies_inherit_nothing_that_suited_a_galaxy(opened):
    sim = opened()
    sim.set(dt=5)
    for _ in range(9):
        sim.step()
        assert apart(sim) == pytest.approx(100, rel=1e-12)
    end = sim.state
    sim.seek(0)
    sim.step(9)
    assert_same_state(sim.state, end)


def test_stars_keep_their_softening_and_the_gpu():
    for name in "galaxy", "collision", "cluster":
        sim = gpusim.Simulation(f"gravity/{name}", count=200)
        sim.set(state={"position": sim.state["position"] + 1})
        assert sim.params.softening > 0 and sim.state["position"].dtype == np.float32
    assert gpusim.Simulation("gravity", start="random", count=20).params.softening == 0


def test_a_sungrazing_comet_stays_on_its_orbit():
    sim = gpusim.Simulation("gravity/solar-system")
    sim.add(name="Comet", a=2, e=0.995, M=-0.5)
    sim.step(round(0.5 / sim.params.dt))  # it rounds the Sun after 0.23 years
    assert sim.orbits()["a"][-1] == pytest.approx(2, abs=1e-3)


def test_random_bodies_end_with_the_energy_of_the_adaptive_integrator():
    sim = gpusim.Simulation("gravity/random")
    sim.step(300)
    same = gpusim.Simulation("gravity/random", integrator="adaptive", merge_by="position")
    same.step(300)
    assert sim.measure() == same.measure() and sim.measure()["energy"] < 0


def test_two_planets_stay():
    sim = gpusim.Simulation("gravity/two-planets")
    for _ in range(180):
        sim.step(10)
        assert np.linalg.norm(sim.state["position"], axis=1).max() < 98
    assert sim.measure()["energy_error"] < 1e-12


@pytest.mark.long
@pytest.mark.parametrize("name", ["super-eight", "five-chain", "moth"])
def test_periodic_orbits_keep_their_energy_for_a_minutes_play(name):
    sim = gpusim.Simulation(f"gravity/{name}")
    sim.step(round(3600 * sim.look.steps_per_frame))
    assert sim.measure()["energy_error"] < 1e-6


def test_twins_lose_energy_only_by_merging():
    sim = gpusim.Simulation("gravity/symmetric")
    before = sim.measure()
    for _ in range(200):
        sim.step()
        now = sim.measure()
        if now["bodies"] == before["bodies"]:
            assert now["energy"] == pytest.approx(before["energy"], rel=1e-9)
        before = now


@pytest.mark.parametrize("named", [{}, {"integrator": "leapfrog"}])
def test_a_satellite_keeps_its_height_in_si_units(named):
    g, sun, earth, au = 6.674e-11, 1.989e30, 5.972e24, 1.496e11
    around_sun, around_earth = math.sqrt(g * sun / au), math.sqrt(g * earth / 7e6)
    state = {
        "position": [[0, 0], [au, 0], [au + 7e6, 0]],
        "velocity": [[0, 0], [0, around_sun], [0, around_sun + around_earth]],
        "mass": [sun, earth, 1000],
    }
    sim = gpusim.Simulation("gravity", g=g, dt=5, state=state, **named)
    sim.step(600)
    assert apart(sim, 1, 2) == pytest.approx(7e6, abs=1e3)


@pytest.mark.parametrize("integrator", ["auto", "adaptive", "leapfrog", "euler"])
@pytest.mark.parametrize("mass", [0, 1, 50])
def test_bodies_that_meet_head_on_always_merge(backend, integrator, mass):
    for half in np.linspace(10.5, 20.5, 10):
        state = {"position": [[-half, 0], [half, 0]], "velocity": [[10, 0], [-10, 0]]}
        state["mass"] = [mass, mass]
        named = {"integrator": integrator, "energy_tolerance": 0}
        sim = gpusim.Simulation("gravity/random", backend=backend, state=state, **named)
        sim.step(5)
        assert sim.state["mass"].tolist() == [2 * mass]


@pytest.mark.parametrize("integrator", ["auto", "leapfrog", "euler"])
def test_bodies_that_start_flying_apart_have_not_met(backend, integrator):
    state = {"position": [[-1, 0], [1, 0]], "velocity": [[-10, 0], [10, 0]]}
    sim = gpusim.Simulation(
        "gravity/random", backend=backend, state=state, integrator=integrator, g=0, dt=1
    )
    sim.step(5)
    assert len(sim.state["mass"]) == 2


def belt(backend, **params):
    sim = gpusim.Simulation("gravity/solar-system", backend=backend, **params)
    count = MAX_ADAPTIVE_BODIES
    sim.add(a=np.linspace(2, 3, count), f=np.arange(count))
    return sim


def test_too_many_bodies_for_the_adaptive_integrator_go_to_the_gpu_in_float64():
    sim = belt("gpu")
    assert not sim.run.on_cpu and gpusim.compare(sim, 3).passed
    sim.step(50)
    assert sim.orbits("Sun")["a"][9:] == pytest.approx(np.linspace(2, 3, 500), rel=1e-3)
    sim.remove(np.arange(100, 509))
    sim.step()
    assert sim.run.on_cpu


def test_a_step_too_long_for_a_weightless_comet_stops_the_run(backend):
    sim = belt(backend)
    sim.add(a=2, e=0.995, M=-0.01)
    with pytest.raises(StepError, match=r"lost its accuracy at step 1[789]; dt = 0.0002 is too"):
        sim.step(100)
    sim.seek(10)
    sim.set(integrator="leapfrog")
    sim.step(30)


def test_bodies_that_mergers_leave_few_go_on_as_their_snapshot_does(tmp_path):
    count = MAX_ADAPTIVE_BODIES + 2
    position = np.c_[100.0 * np.arange(count), np.zeros(count)]
    position[[1, 3], 0], velocity = (3.5, 203.5), np.zeros((count, 2))
    velocity[[1, 3], 0] = -1
    state = {"position": position, "velocity": velocity}
    sim = gpusim.Simulation("gravity/sandbox", state=state, g=1e-6, dt=1)
    sim.step(2)
    sim.save(tmp_path / "run.npz")
    whole, resumed = (gpusim.Simulation(tmp_path / "run.npz") for _ in range(2))
    whole.seek(0)
    assert not whole.run.on_cpu
    whole.step(3)
    resumed.step()
    assert whole.run.on_cpu and len(whole.state["id"]) == MAX_ADAPTIVE_BODIES
    assert_same_state(whole.state, resumed.state)


def test_a_drift_stops_a_run_whose_integrator_nobody_chose(backend, tmp_path):
    coarse = {"count": 100, "softening": 0.3, "dt": 2, "backend": backend}
    sim = gpusim.Simulation("gravity/cluster", **coarse)
    with pytest.raises(StepError, match="had lost its accuracy at step") as stop:
        sim.step(1000)
    for use in sim.measure, sim.step, lambda: sim.state, lambda: sim.save(tmp_path / "run.npz"):
        with pytest.raises(StepError):
            use()
    sim.seek(stop.value.step - 1)
    assert sim.measure()["energy_error"] <= 0.05
    with pytest.warns(UserWarning, match="had lost its accuracy"):
        assert gpusim.sweep("gravity/cluster", {"g": [20, 21]}, steps=1000, **coarse) == []


@pytest.mark.parametrize("primary", ["Sun", "Earth"])
@pytest.mark.parametrize(
    "elements",
    [{}, {"f": 2}, {"e": 0.3}, {"e": 0.9, "M": 4}, {"e": 0.2, "inc": 1, "Omega": 2, "omega": 3}],
)
def test_elements_read_back_as_they_were_given(primary, elements):
    sim = gpusim.Simulation("gravity/solar-system")
    given = {"a": 4.7e-5, "e": 0, "inc": 0, "Omega": 0, "omega": 0} | (elements or {"f": 0})
    sim.add(primary=primary, **given)
    found = sim.orbits()
    assert {name: found[name][-1] for name in given} == pytest.approx(given, rel=1e-7, abs=1e-8)


@pytest.mark.parametrize(
    ("source", "params", "elements", "cause"),
    [
        ("gravity/sandbox", {}, {"a": 1}, "merge_radius"),
        ("gravity", {"count": 10}, {"a": 10}, "softening"),
        ("gravity/planets", {}, {"a": 17.8, "inc": 162.3}, "in radians"),
    ],
)
def test_an_orbit_that_the_run_would_not_follow_is_refused(source, params, elements, cause):
    sim = gpusim.Simulation(source, **params)
    sim.add(position=[900, 0], mass=1)
    with pytest.raises(gpusim.GpusimError, match=cause):
        sim.add(**elements)


@pytest.mark.parametrize("wrong", ["", "position", "velocity", "mass"])
def test_compare_checks_a_merging_step_of_the_adaptive_integrator(wrong):
    state = {"position": [[0, 0], [0.12, 0], [5, 0], [0, 7]], "mass": [1, 2, 1, 1]}
    state["velocity"] = np.zeros((4, 2))
    sim = gpusim.Simulation("gravity/sandbox", state=state, merge_radius=0.1, g=1, dt=0.05)
    before, clock = sim.run.read(), sim.run.clock
    sim.step()
    after = sim.run.read()
    if wrong:
        after[wrong] = after[wrong] * 1.02
    found = sim.run.preset.model.difference(sim.params, before, after, clock)
    assert len(after["id"]) == 3 and (found.error <= found.tolerance) == (not wrong)
