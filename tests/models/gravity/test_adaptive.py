"""Close encounters, against 42 digits and against REBOUND."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import gpusim
from gpusim.model.errors import StepError
from gpusim.models.gravity import adaptive
from tests.helpers import assert_same_state

REBOUND = json.loads(Path(__file__).with_name("rebound.json").read_text())
HEAD_ON = {"position": [[0, 0], [1, 0]], "mass": [1, 1]}


def bodies(state, **params):
    return gpusim.Simulation("gravity/pythagorean", state=state, **{"dt": 0.1} | params)


def test_the_pythagorean_problem_ends_as_it_does_in_42_digits(backend):
    sim = gpusim.Simulation("gravity/pythagorean", dt=0.1, backend=backend)
    assert sim.measure()["energy"] == pytest.approx(-769 / 60, rel=1e-15)
    sim.step(100)
    assert sim.state["position"][0] == pytest.approx([0.77848041, 0.14139230, 0], abs=1e-8)
    sim.step(600)
    assert sim.time == 70
    assert sim.state["position"][0] == pytest.approx([6.933464, 20.261804, 0], abs=1e-3)
    binary = sim.orbits(primary=2)
    assert (binary["a"][1], binary["e"][1]) == pytest.approx((0.552496, 0.988699), abs=2e-6)
    assert sim.measure()["energy_error"] < 1e-11


@pytest.mark.parametrize("case", REBOUND["systems"], ids=lambda case: str(len(case["mass"])))
def test_random_systems_end_where_ias15_leaves_them(backend, case):
    sim = bodies({name: case[name] for name in ("position", "velocity", "mass")}, backend=backend)
    assert case["time"] > 1
    sim.step(round(case["time"] / 0.1))
    assert np.abs(sim.state["position"] - case["end"]).max() < 1e-5


def test_the_length_of_a_step_does_not_matter():
    long, short = (gpusim.Simulation("gravity/pythagorean", dt=dt) for dt in (10, 0.25))
    long.step(2)
    short.step(80)
    assert np.abs(long.state["position"] - short.state["position"]).max() < 1e-9


def test_it_replays_exactly_across_a_snapshot_a_seek_and_a_change_of_integrator(tmp_path):
    sim = gpusim.Simulation("gravity/pythagorean", dt=0.01, integrator="leapfrog")
    sim.step(50)
    sim.set(integrator="adaptive", dt=0.1)
    sim.step(20)
    sim.save(tmp_path / "run.npz")
    sim.step(20)
    sim.set(integrator="leapfrog", dt=0.001)
    sim.step(5)
    end, again = sim.state, gpusim.Simulation(tmp_path / "run.npz")
    assert again.run.on_cpu and not sim.run.on_cpu
    again.step(20)
    sim.seek(90)
    assert_same_state(sim.state, again.state)
    sim.seek(3)
    sim.seek(95)
    assert_same_state(sim.state, end)


@pytest.mark.parametrize("origin", [0, -0.5, 1e6])
def test_a_true_collision_ends_the_run_at_its_step(backend, origin):
    state = HEAD_ON | {"position": [[origin, 0], [origin + 1, 0]]}
    sim = bodies(state, backend=backend, names="Castor")
    with pytest.raises(StepError, match=r"collision of Castor and body 1 at step 8.*softening"):
        sim.step(100)
    assert sim.steps == math.floor(math.pi / 4 / 0.1)  # the time of the fall


def test_bodies_that_start_at_one_place_have_collided():
    with pytest.raises(StepError, match=r"collision .* at step 1"):
        bodies(HEAD_ON | {"position": np.zeros((2, 2))}).step()


def test_softening_or_merging_carries_a_run_through_a_collision():
    soft, merging = bodies(HEAD_ON, softening=0.01), bodies(HEAD_ON, merge_radius=1e-4)
    for sim in soft, merging:
        sim.step(30)
    assert soft.measure()["energy_error"] < 1e-12
    assert merging.state["mass"] == [2]
    assert merging.state["position"][0] == pytest.approx([0.5, 0, 0])


def test_massless_bodies_may_share_a_place_and_no_bodies_may_step():
    state = {"position": [[0, 0], [1, 0], [1, 0]], "velocity": [[0, 0], [0, 1], [0, 1]]}
    sim = bodies(state | {"mass": [1, 0, 0]}, dt=math.tau)
    sim.step()
    assert sim.state["position"][1:] == pytest.approx(np.array([[1, 0, 0]] * 2), abs=1e-13)
    sim.remove([0, 1, 2])
    sim.step()
    assert sim.steps == 2


def test_a_step_that_would_take_for_ever_ends_the_run(monkeypatch):
    monkeypatch.setattr(adaptive, "MAX_SUBSTEPS", 100)
    with pytest.raises(StepError, match="over 100 substeps at step 1; lower dt"):
        gpusim.Simulation("gravity/planets", dt=1000).step()


def test_too_many_bodies_are_refused():
    with pytest.raises(gpusim.GpusimError, match="up to 500 bodies, not 8,000"):
        gpusim.Simulation("gravity/galaxy", integrator="adaptive")


def test_compare_says_that_it_is_on_the_cpu_and_can_still_fail(monkeypatch):
    sim = gpusim.Simulation("gravity/pythagorean", dt=1)
    report = gpusim.compare(sim, 5)
    assert report.passed and "the CPU under either backend" in report.device
    monkeypatch.setattr(adaptive, "MAX_ITERATIONS", 1)
    assert not gpusim.compare(sim, 5).passed
