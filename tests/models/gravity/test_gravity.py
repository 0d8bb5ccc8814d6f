import numpy as np
import pytest

import gpusim
from gpusim.gpu.tree import DEFAULT_THETA
from gpusim.model.model import Clock
from gpusim.models.gravity import MODEL
from tests.helpers import LEAPFROG

PRESETS = [name for name in gpusim.presets() if name.startswith("gravity/")]


def world(backend, state, **params):
    settings = LEAPFROG | {"merge_radius": 0} | params
    return gpusim.Simulation("gravity/sandbox", backend=backend, state=state, **settings)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.long] * ("million" in name)) for name in PRESETS],
)
def test_preset_matches_the_reference(name):
    sim = gpusim.Simulation(name)
    report = gpusim.compare(sim, steps=2 if sim.params.has_stars else 60)
    print(f"{name}: error {report.max_error:.1e}, tolerance {report.tolerance:.1e}")
    assert report.passed


@pytest.mark.long
def test_sampled_forces_at_70000_bodies():
    assert gpusim.compare(gpusim.Simulation("gravity/cluster", count=70_000), steps=1).passed


@pytest.mark.parametrize("integrator", ["leapfrog", "euler"])
@pytest.mark.parametrize("settings", [{}, {"dtype": "float64"}, {"solver": "tree"}])
def test_every_way_of_stepping_matches_the_reference_and_measures_alike(integrator, settings):
    sim = gpusim.Simulation(
        "gravity/collision", count=601, integrator=integrator, keep_centered=True, **settings
    )
    assert gpusim.compare(sim, steps=3).passed
    assert sim.state["position"].dtype == sim.params.dtype
    assert sim.measure() == pytest.approx(sim.copy("cpu").measure(), rel=2e-3, abs=1e-9)


@pytest.mark.parametrize(
    ("right", "wrong", "settings"),
    [
        ("g_dt * field[row].xyz", "1.001 * g_dt * field[row].xyz", {"count": 3000}),
        ("g_dt * field[row].xyz", "1.02 * g_dt * field[row].xyz", {"solver": "tree"}),
        (
            "g_dt * field[row].xyz",
            "float(row % 20u > 0u) * g_dt * field[row].xyz",
            {"solver": "tree"},
        ),
        ("body.xyz + first_drift", "body.xyz + 0.99 * first_drift", {}),
        ("g_dt * field[row]", "1.000000001lf * g_dt * field[row]", {"dtype": "float64"}),
    ],
)
def test_compare_catches_a_wrong_shader(break_shader, right, wrong, settings):
    break_shader(right, wrong)
    sim = gpusim.Simulation("gravity/cluster", **({"count": 500, "dt": 0.2} | settings))
    assert not gpusim.compare(sim, steps=2).passed


def test_compare_fails_on_nan():
    sim = gpusim.Simulation("gravity/figure-eight", backend="cpu", **LEAPFROG)
    before = sim.state
    sim.step()
    broken = sim.state | {"velocity": sim.state["velocity"] * [[1], [np.nan], [1]]}
    found = MODEL.difference(sim.params, before, broken, Clock(1, 0))
    assert not found.error <= found.tolerance


def test_force_and_measures_by_hand(backend):
    state = {"position": [[1, 0, 0], [1, 0, 3]], "velocity": [[0, 2], [0, 0]], "mass": [2, 5]}
    sim = world(backend, state, g=10, softening=4, dt=0.5, integrator="euler")
    expected = {"bodies": 2, "energy": 4 - 10 * 2 * 5 / 5, "momentum": 4, "angular_momentum": 4}
    expected |= {"kinetic": 4, "potential": -10 * 2 * 5 / 5, "energy_error": 0}
    assert sim.measure() == pytest.approx(expected)
    sim.step()
    kick = 0.5 * 10 * 3 / 5**3
    assert sim.state["velocity"] == pytest.approx(np.array([[0, 2, 5 * kick], [0, 0, -2 * kick]]))
    assert sim.state["position"][0] == pytest.approx([1, 1, 0.5 * 5 * kick])


@pytest.mark.parametrize("count", [2, 100])
@pytest.mark.parametrize("softening", [0, 1e-15, 2])
def test_coincident_bodies_add_nothing(backend, count, softening):
    sim = world(backend, {"position": np.ones((count, 3))}, softening=softening)
    sim.step(3)
    assert (sim.state["position"] == 1).all()
    pairs = count * (count - 1) / 2
    assert sim.measure()["energy"] == pytest.approx(-20 * pairs / (softening or np.inf), rel=1e-5)


@pytest.mark.parametrize("count", [10, 200])
def test_momenta_are_conserved(backend, count):
    settings = LEAPFROG | {"softening": 5, "dt": 0.05, "merge_radius": 0, "keep_centered": False}
    sim = gpusim.Simulation("gravity/random", backend=backend, count=count, **settings)
    before = sim.measure()
    sim.step(100)
    for name in "momentum", "angular_momentum":
        assert sim.measure()[name] == pytest.approx(before[name], rel=1e-4)


@pytest.mark.parametrize("count", [10, 2100])
def test_keep_centered(backend, count):
    sim = gpusim.Simulation(
        "gravity/random", backend=backend, count=count, merge_radius=0, **LEAPFROG
    )
    sim.step()
    center = np.average(sim.state["position"].astype(float), axis=0, weights=sim.state["mass"])
    assert np.abs(center).max() < 1e-3


def test_a_body_far_out_of_view_keeps_its_path(backend):
    sim = world(backend, {"position": [[0, 0]], "velocity": [[512, -256]]}, dt=1)
    sim.step(1000)
    assert sim.state["position"].tolist() == [[512_000, -256_000, 0]]


@pytest.mark.parametrize("solver", ["direct", "tree"])
def test_an_empty_world(backend, solver):
    look = {"follow": True}
    sim = gpusim.Simulation(
        "gravity/sandbox", backend=backend, solver=solver, look=look, **LEAPFROG
    )
    sim.step(3)
    assert sim.state["position"].shape == (0, 3)
    assert set(sim.measure().values()) == {0}
    assert np.ptp(sim.render((32, 18)), axis=(0, 1)).max() <= 1


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        ({"solver": "tree", "dtype": "float64"}, "float32"),
        ({"state": {"id": [4, 4, 5]}}, "id holds 4 twice"),
        ({"state": {"mass": [1, -1, 1]}}, "mass holds -1"),
        ({"state": {"mass": [1e36] * 3}}, "add up"),
    ],
)
def test_refusals(overrides, cause):
    with pytest.raises(gpusim.GpusimError, match=cause):
        gpusim.Simulation("gravity/two-planets", **overrides)


def test_default_theta_is_the_trees():
    assert MODEL.params().theta == DEFAULT_THETA


@pytest.mark.parametrize(("count", "every"), [(1000, 67), (1000, 1000), (20_000, 20_000)])
@pytest.mark.parametrize("solver", ["tree", "direct"])
def test_compare_catches_a_few_wild_forces(break_shader, solver, count, every):
    wrong = f"(row % {every}u == 7u ? -1000.0 : 1.0) * g_dt * field[row].xyz"
    break_shader("g_dt * field[row].xyz", wrong)
    assert not gpusim.compare(
        gpusim.Simulation("gravity/cluster", count=count, solver=solver), 1
    ).passed
