"""What `near` stands for, against sums over all pairs that share no code with gpusim."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpusim
from tests.helpers import assert_same_state
from tests.rules.models import model, stepped, zeros


def start(self, rng):
    axes = 3 if self.depth else 2
    return {
        "weight": 10 ** rng.uniform(-12, 12, self.count),
        "label": rng.integers(-1000, 1000, self.count),
        "seen": 0,
        "highest": 0,
        "total": 0.0,
        "nearest": 0.0,
        "scatter": 0.0,
        "pull": np.zeros((self.count, axes)),
    }


def step(self, me, near):
    mean = near.mean(near.distance)
    return {
        "seen": near.count,
        "highest": near.max(near.label),
        "total": near.sum(near.weight),
        "nearest": np.minimum(near.min(near.distance), 99),
        "scatter": near.sum((near.distance - mean) ** 2),
        "pull": near.sum(near.offset, where=near.label > me.label),
    }


SENSING = model(step, start)


def assert_right(sim):
    params, state = sim.params, sim.state
    position, label = state["position"].astype(float), state["label"]
    world = np.array([params.width, params.height, params.depth][: position.shape[1]])
    offset = position - position[:, None]
    if params.boundary == "wrap":
        offset -= world * np.round(offset / world)
    distance = np.linalg.norm(offset, axis=2)
    near = (distance < (params.radius or np.inf)) & ~np.eye(len(position), dtype=bool)
    mean = (distance * near).sum(axis=1) / np.maximum(near.sum(axis=1), 1)
    sim.step()
    state = sim.state
    assert state["seen"].tolist() == near.sum(axis=1).tolist()
    assert state["highest"].tolist() == np.where(near, label, -(2**31)).max(axis=1).tolist()
    assert state["total"] == pytest.approx(near @ state["weight"].astype(float), rel=1e-5, abs=0)
    assert state["nearest"] == pytest.approx(np.where(near, distance, 99).min(axis=1), abs=1e-5)
    scatter = ((distance - mean[:, None]) ** 2 * near).sum(axis=1)
    assert state["scatter"] == pytest.approx(scatter, rel=1e-4, abs=1e-4)
    pull = (offset * (near & (label > label[:, None]))[..., None]).sum(axis=1)
    assert state["pull"] == pytest.approx(pull, abs=1e-3)


@pytest.mark.parametrize("depth", [0, 0.9, 8.7])
@pytest.mark.parametrize("boundary", ["wrap", "open"])
@pytest.mark.parametrize("radius", [0.3, 1.5, 3.0, 6.0, 50.0, None])
def test_each_other_particle_counts_once_at_its_nearest_image(backend, depth, boundary, radius):
    position = np.random.default_rng(0).uniform(-9, 15, (150, 3 if depth else 2))
    world = {"depth": depth, "boundary": boundary, "radius": radius}
    assert_right(gpusim.Simulation(SENSING, backend=backend, state={"position": position}, **world))


@settings(max_examples=15)
@given(
    st.lists(st.floats(0.5, 30), min_size=3, max_size=3), st.floats(0.2, 12), st.integers(1, 400)
)
def test_any_box(sides, radius, count):
    world = dict(zip(("width", "height", "depth"), np.float32(sides).tolist(), strict=True))
    assert_right(gpusim.Simulation(SENSING, backend="gpu", count=count, radius=radius, **world))


@pytest.mark.parametrize("depth", [0, 5])
@pytest.mark.parametrize("radius", [2.0, None])
def test_a_group_of_threads_gives_a_crowd_the_same_sums(tune, depth, radius):
    tune(max_iterations=200)
    assert_right(gpusim.Simulation(SENSING, backend="gpu", count=333, depth=depth, radius=radius))


@pytest.mark.parametrize("count", [5000, pytest.param(70_000, marks=pytest.mark.long)])
def test_a_crowd_in_one_cell(count):
    def sums(self, me, near):
        return {"n": near.count, "total": near.sum(0.1 * near.one)}

    position = np.vstack([np.full((count, 2), 5.0), [[5, 4.1], [5, 5.9], [1, 1]]])
    cls = model(sums, zeros("n", "total", one=1.0), radius=1.0)
    state = stepped(cls, "gpu", state={"position": position})
    assert state["n"].tolist() == [count + 1] * count + [count, count, 0]
    assert state["total"] == pytest.approx(0.1 * state["n"], rel=1e-4)


def test_sums_of_floats_do_not_depend_on_where_the_particles_lay_before(tmp_path):
    def drift(self, me, near):
        return {"position": me.position + 0.3 * np.sin(1e3 * near.sum(near.offset))}

    sim = gpusim.Simulation(cls := model(drift, count=3000), backend="gpu")
    sim.step(20)
    sim.remove(range(0, 3000, 7))
    sim.save(tmp_path / "run.npz")
    reopened = gpusim.Simulation(tmp_path / "run.npz", model=cls)
    for run in sim, reopened:
        run.step(20)
    assert_same_state(sim.state, reopened.state)


def test_random_numbers_are_fresh_uniform_normal_and_alike_on_both_backends():
    def draw(self, me, near):
        return {"a": me.random(), "b": me.random(), "c": me.normal(), "n": near.count}

    cls = model(draw, zeros("a", "b", "c", "n"), count=20_000, radius=0.05)
    gpu, cpu, later = stepped(cls, "gpu"), stepped(cls, "cpu"), stepped(cls, "gpu", 2)
    assert gpu["a"] == pytest.approx(cpu["a"], rel=2e-7) and gpu["c"] == pytest.approx(
        cpu["c"], abs=2e-3
    )
    columns = [gpu["a"], gpu["b"], gpu["c"], later["a"], stepped(cls, "gpu", seed=2)["a"]]
    assert np.abs(np.corrcoef(columns) - np.eye(5)).max() < 0.035  # five standard errors
    from scipy.stats import kstest

    assert kstest(gpu["a"], "uniform").pvalue > 1e-4 and kstest(gpu["c"], "norm").pvalue > 1e-4


@pytest.mark.parametrize("count", [0, 1])
def test_no_particles_and_no_neighbors(backend, count):
    sim = gpusim.Simulation(SENSING, backend=backend, count=count)
    sim.step(2)
    assert sim.state["nearest"].tolist() == [99] * count
    assert sim.measure() == {"particles": count}
    assert sim.render((32, 32)).shape == (32, 32, 3) and gpusim.compare(sim, 1).passed


@pytest.mark.parametrize("radius", [1.5, None])
@pytest.mark.parametrize("name", ["value", "position"])
def test_a_run_that_blows_up_names_its_step_and_the_usual_causes(backend, name, radius):
    def age(self, me, near):
        return {"age": me.age + 1, name: me[name] + np.sqrt(40.5 - me.age) + near.count}

    sim = gpusim.Simulation(model(age, zeros("age", "value"), radius=radius), backend=backend)
    with pytest.raises(gpusim.GpusimError, match=r"step 42; .*near\.count"):
        sim.step(500)


def test_a_neighbors_position_is_that_of_its_nearest_image(backend):
    def step(self, me, near):
        return {"v": near.sum(near.position)}

    cls = model(step, zeros(v=np.zeros((2, 2))), count=2, width=10)
    state = stepped(cls, backend, state={"position": [[0.25, 1], [9.5, 1]]})
    assert state["v"].tolist() == [[-0.5, 1], [10.25, 1]]


@pytest.mark.parametrize("radius", [2.0, None])
def test_each_pair_has_a_random_number_of_its_own(radius):
    def step(self, me, near):
        return {"n": near.count, "hits": near.sum(near.random() < 0.3)}

    cls = model(step, zeros("n", "hits"), count=900, radius=radius)
    state = stepped(cls, "gpu")
    assert (
        state["hits"] == stepped(cls, "cpu")["hits"]
    ).mean() > 0.99  # but for pairs on the radius
    binomial = (state["hits"] - 0.3 * state["n"]) / np.sqrt(0.21 * state["n"])
    assert abs(binomial.mean()) < 0.17 and abs(binomial.std() - 1) < 0.12  # five standard errors
    assert gpusim.compare(gpusim.Simulation(cls), 1).passed
