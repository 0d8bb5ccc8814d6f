"""Values that accumulate keep their small steps, and paths go on across the edges."""

import gsd.hoomd
import numpy as np
import pytest

import gpusim
from gpusim import Param, vector
from gpusim.model.errors import StepError
from gpusim.parts import PerParticle, Push, require, toward
from tests.helpers import assert_same_state
from tests.rules.models import grid, model, stepped, write_flock, zeros


def swimmers(**attributes):
    def step(self, me, near):
        return {"position": me.position + self.speed * toward(me.heading)}

    def start(self, rng):
        return {"heading": rng.uniform(0, 2 * np.pi, self.count)}

    return model(step, start, **{"speed": Param(2e-5, 0, 1e4)} | attributes)


@pytest.mark.parametrize("boundary", ["wrap", "open", "walls"])
def test_swimmers_keep_their_speed_in_a_large_box(boundary):
    sim = gpusim.Simulation(swimmers(width=1000, height=1000, boundary=boundary), backend="gpu")
    before = sim.state["unwrapped"]
    sim.step(500)
    speeds = np.linalg.norm(sim.state["unwrapped"] - before, axis=1) / 500 / 2e-5
    assert speeds == pytest.approx(1, rel=1e-4)


BRACKETINGS = {
    "plain": lambda a, d: a + d,
    "first": lambda a, d: d + a,
    "in halves": lambda a, d: (a + d / 2) + d / 2,
    "negated": lambda a, d: -(-d - a),
    "as a factor": lambda a, d: a * (1 + d / 1000),
    "relaxing": lambda a, d: (1 - d / 1000) * a + d * 2,
    "averaged": lambda a, d: (2 * a + 2 * d) / 2,
    "clipped": lambda a, d: np.clip(a + d, 0, 2000),
    "chosen": lambda a, d: np.where(a > 0, a + d, 0),
    "wrapped": lambda a, d: (a + d) % 1024,
    "in a vector": lambda a, d: (vector(a, a) + vector(d, 0))[0],
}


@pytest.mark.parametrize("make", [model, grid])
def test_a_sum_keeps_its_small_steps_however_it_is_bracketed(make):
    def step(self, me, near):
        return {name: form(me[name], self.rate) for name, form in BRACKETINGS.items()}

    cls = make(step, lambda self, rng: dict.fromkeys(BRACKETINGS, 1000.0), rate=Param(1e-5, 0, 1))
    state = stepped(cls, "gpu", 300)
    for name, form in BRACKETINGS.items():
        expected = 1000.0
        for _ in range(300):
            expected = form(expected, 1e-5)
        assert state[name] - 1000 == pytest.approx(float(expected) - 1000, rel=1e-4), name


def test_so_does_one_that_goes_through_another_array_or_phase():
    def step(self, me, near):
        yield {"half_way": me.a + 1e-5, "b": me.c + 1e-5, "c": me.b}
        yield {"a": me.half_way + 1e-5}

    state = stepped(model(step, zeros("half_way", a=1e3, b=1e3, c=1e3)), "gpu", 200)
    assert state["a"] - 1000 == pytest.approx(4e-3, rel=1e-4)
    assert state["b"] - 1000 == pytest.approx(1e-3, rel=1e-4)


def test_a_snapshot_and_a_given_state_keep_every_bit(tmp_path):
    sim = gpusim.Simulation(cls := swimmers(width=1000, height=1000), backend="gpu")
    sim.step(7)
    sim.save(tmp_path / "run.npz")
    others = [
        gpusim.Simulation(tmp_path / "run.npz", model=cls),
        gpusim.Simulation(cls, state=sim.state),
    ]
    for each in sim, *others:
        each.step(9)
    for other in others:
        assert_same_state(sim.state, other.state)


def test_compare_holds_the_change_and_not_only_the_value(break_shader):
    break_shader("= self_speed *", "= 1.01 * self_speed *")
    assert not gpusim.compare(gpusim.Simulation(swimmers(width=1000, height=1000)), 1).passed


@pytest.mark.parametrize("speed", [0.9, 37.3])  # the second laps the box in one step
def test_unwrapped_positions_follow_each_path(backend, speed):
    sim = gpusim.Simulation(swimmers(), speed=speed, backend=backend)
    start = sim.state
    sim.step(30)
    expected = start["position"] + 30 * speed * toward(start["heading"].astype(float))
    assert sim.state["unwrapped"] == pytest.approx(expected, abs=1e-3)
    assert sim.state["image"] == pytest.approx(np.floor(expected / (10.3, 7.1)))
    sim.seek(10)
    sim.remove([0])
    sim.step(20)
    assert sim.state["unwrapped"] == pytest.approx(expected[1:], abs=1e-3)


def test_a_rule_that_wraps_by_itself_is_followed_too_and_measure_can_read_it(backend):
    def step(self, me, near):
        return {"position": (me.position + vector(1, 0)) % (self.width, self.height)}

    cls = model(step, measure=lambda self, state: {"x": state["unwrapped"][:, 0].mean()})
    sim = gpusim.Simulation(cls, backend=backend)
    before = sim.measure()["x"]
    sim.step(40)
    assert sim.measure()["x"] - before == pytest.approx(40)


def test_a_trajectory_has_images_and_diameters(cli, tmp_path):
    write_flock(tmp_path / "flock.py", "radius = 1.0", "radius, look = 1e-9, {'size': 0.3}")
    settings = "--set=speed=1", "--set=noise=0"
    assert not cli("run", "flock.py", *settings, "--steps", 40, "--trajectory", "a.gsd").status
    with gsd.hoomd.open("a.gsd") as file:
        first, last = (f.particles for f in (file[0], file[-1]))
    start, end = (p.position + p.image * (12, 9, 0) for p in (first, last))
    assert np.linalg.norm(end - start, axis=1) == pytest.approx(40, rel=1e-4)
    assert last.diameter == pytest.approx(0.3)


def test_an_angle_with_a_period_keeps_its_small_steps():
    cls = model(
        lambda self, me, near: {"a": me.a + 1e-8}, zeros(a=6.0), a=PerParticle("", period=7)
    )
    assert stepped(cls, "gpu", 100)["a"] - 6 == pytest.approx(1e-6, rel=1e-3)


def test_a_close_pass_stops_the_power_law_and_names_dt(backend):
    sim = gpusim.Simulation("power-law/ellipses", launch=0.2, backend=backend)
    with pytest.raises(StepError, match="lower dt"):
        sim.step(400)


def test_the_pps_keeps_a_second_float_just_where_its_steps_are_small():
    sim = gpusim.Simulation("pps/paper", count=300, alpha=0, beta=0, backend="gpu")
    assert sim.state["position"].dtype == np.float32
    sim.set(speed=2e-6, alpha=1e-6)
    before = sim.state
    sim.step(100)
    moves = np.linalg.norm(sim.state["unwrapped"] - before["unwrapped"], axis=1)
    assert moves == pytest.approx(2e-4, rel=1e-4)
    assert sim.state["heading"] - before["heading"] == pytest.approx(np.radians(1e-4), rel=1e-3)


def test_so_it_follows_paths_across_the_edges_with_one():
    sim = gpusim.Simulation("pps/paper", count=300, alpha=0, beta=0, speed=70, backend="gpu")
    before = sim.state["unwrapped"]
    sim.step(20)
    assert np.linalg.norm(sim.state["unwrapped"] - before, axis=1) == pytest.approx(1400, rel=1e-5)


@pytest.mark.parametrize("moves", [True, False])
def test_a_push_leaves_those_beyond_its_reach_as_they_were(moves):
    """Where nobody moves, the velocity's low part gets a place that is sorted with the rest."""

    def step(self, me, near):
        velocity = me.velocity + 1e-3 * near.sum(near.offset)
        return {"velocity": velocity} | (
            {"position": me.position + 0.1 * velocity} if moves else {}
        )

    def start(self, rng):
        return {"velocity": rng.normal(0, 1, (self.count, 2))}

    sim = gpusim.Simulation(model(step, start, count=3000, width=60, height=60), backend="gpu")
    sim.step(5)
    before = dict(sim.state)
    sim.run.apply(Push((30, 30), 15, 0.5, 1))
    beyond = np.linalg.norm(before["position"] - 30, axis=1) > 15.001
    assert (sim.state["velocity"] != before["velocity"]).any()
    np.testing.assert_array_equal(sim.state["velocity"][beyond], before["velocity"][beyond])


def test_a_rule_still_names_its_fault_after_many_other_rules():
    def step(self, me, near):
        require(me.position[0] < 0, "stay left")
        return {"position": me.position}

    first, *_ = (gpusim.Simulation(model(step, count=2), backend="gpu") for _ in range(70))
    with pytest.raises(StepError, match="stay left"):
        first.step()
        _ = first.state
