"""The rule on both backends, against values worked out from its formula, and at its extremes."""

import numpy as np
import pytest

import gpusim
from gpusim.model.model import Clock
from gpusim.models import MODELS
from tests.helpers import assert_same_state, assert_steps_as_written_by_hand
from tests.models.particle_life import reference
from tests.models.strokes import brushed

MODEL = MODELS["particle-life"]
CLASSIC = "particle-life/balanced"
MATRICES = {
    "attraction": [[-0.5, 0.2], [-0.1, 0.0]],
    "min_radius": [[10, 8], [18, 10]],
    "max_radius": [[20, 48], [38, 20]],
}


def world(position, species, backend="gpu", velocity=None, matrices=MATRICES, **params):
    velocity = np.zeros((len(position), 2)) if velocity is None else velocity
    state = {"position": position, "velocity": velocity, "species": species, **matrices}
    return gpusim.Simulation(CLASSIC, backend=backend, state=state, **({"friction": 0} | params))


@pytest.mark.parametrize(
    ("distance", "flat_force", "on_first", "on_second"),
    [
        (0.05, False, 0, 0),
        (2, False, 16 * (1 / 10 - 1 / 4), 36 * (1 / 20 - 1 / 4)),
        (14, False, 0.2 * 0.3, 36 * (1 / 20 - 1 / 16)),
        (28, False, 0.2, -0.1),
        (43, False, 0.2 * 0.25, 0),
        (20, True, 0.2, -0.1),
        (43, True, 0.2, 0),
        (49, True, 0, 0),
    ],
)
def test_each_of_a_pair_feels_its_own_row(backend, distance, flat_force, on_first, on_second):
    toward = np.array([0.6, -0.8])
    sim = world([(64, 64), 64 + distance * toward], [0, 1], backend, flat_force=flat_force)
    sim.step()
    expected = [on_first * toward, -on_second * toward]
    np.testing.assert_allclose(sim.state["velocity"], expected, atol=2e-5)


def test_friction_acts_after_the_move(backend):
    sim = world([(5, 5)], [0], backend, [(4, -8)], friction=0.25)
    sim.step()
    assert sim.state["position"].tolist() == [[9, 897]]
    assert sim.state["velocity"].tolist() == [[3, -6]]


def test_walls_clamp_and_reflect(backend):
    sim = world([(5, 5), (1599, 400)], [0, 0], backend, [(4, -8), (2, 1)], boundary="walls")
    sim.step()
    assert sim.state["position"].tolist() == [[9, 0], [1600, 401]]
    assert sim.state["velocity"].tolist() == [[4, 8], [-2, 1]]


@pytest.mark.parametrize(("boundary", "pull"), [("wrap", -0.2), ("walls", 0)])
def test_pull_crosses_an_edge_only_on_a_torus(backend, boundary, pull):
    sim = world([(14, 9), (1586, 9)], [0, 1], backend, boundary=boundary)
    sim.step()
    assert sim.state["velocity"][0] == pytest.approx([pull, 0], abs=1e-6)


def test_symmetric_matrices_conserve_momentum(backend):
    sim = gpusim.Simulation(CLASSIC, backend=backend, width=500, height=400, friction=0)
    attraction = sim.state["attraction"]
    sim.set(state={"attraction": attraction + attraction.T})
    before = sim.state["velocity"]
    sim.step(100)
    assert np.abs(sim.state["velocity"] - before).mean() > 0.3
    np.testing.assert_allclose(sim.state["velocity"].sum(0), before.sum(0), atol=2e-3)


@pytest.mark.parametrize("boundary", ["wrap", "walls", "soft"])
@pytest.mark.parametrize("flat_force", [False, True])
@pytest.mark.parametrize("size", [(400, 333.3), (97.1, 55)])
def test_gpu_matches_the_reference_with_nothing_symmetric(boundary, flat_force, size):
    random = np.random.default_rng(3)
    matrices = {
        "attraction": random.normal(0.02, 0.1, (5, 5)),
        "min_radius": random.uniform(0, 30, (5, 5)),
        "max_radius": random.uniform(10, 80, (5, 5)),  # some below min_radius
    }
    params = {"boundary": boundary, "flat_force": flat_force, "width": size[0], "height": size[1]}
    sim = gpusim.Simulation(CLASSIC, count=150, state=matrices, **params)
    sim.step(50)
    report = gpusim.compare(sim, steps=25)
    print(f"error {report.max_error:.1e} of {report.tolerance:.0e}, {report.borderline} borderline")
    assert report.passed
    periods = {"position": size if boundary == "wrap" else None}
    assert_steps_as_written_by_hand(sim, reference.step, 10, periods, 2e-4)


def test_rounding_excuses_only_a_pair_on_a_threshold():
    def verdict(distance):
        sim = world([(100, 100), (100 + distance, 100)], [0, 1], "cpu", flat_force=True)
        unmoved = sim.run.read()  # as if the first had found the second out of reach
        return MODEL.difference(sim.params, unmoved, unmoved, Clock(1, 0))

    on_it, near_it = verdict(48 - 1e-6), verdict(48 - 1e-3)
    assert on_it.error <= on_it.tolerance and on_it.borderline == 1
    assert near_it.error > near_it.tolerance and near_it.borderline == 0


@pytest.mark.parametrize("iterations", [30_000, 200])
def test_two_piles_push_far_past_32_bits(iterations, tune):
    tune(max_iterations=iterations)
    sim = world(np.repeat([(100, 100), (100.25, 100)], 700, axis=0), np.zeros(1400))
    sim.step()
    push = 700 * 20 * (1 / 2.25 - 1 / 12)
    np.testing.assert_allclose(sim.state["velocity"][:, 0], np.repeat([-push, push], 700), 1e-5)


def test_a_pull_a_millionth_of_the_strongest_push_is_kept():
    sim = world(
        [(50, 50), (78, 50)], [0, 1], matrices=MATRICES | {"attraction": np.full((2, 2), 1e-5)}
    )
    sim.step()
    np.testing.assert_allclose(sim.state["velocity"][:, 0], [1e-5, -1e-5], rtol=4e-3)


def test_dense_clusters_replay_bit_for_bit_in_any_order(tune):
    sim = gpusim.Simulation("particle-life/large-clusters", count=1200, width=450, height=350)
    sim.step(100)
    assert sim.measure()["neighbors"] > 100
    order, state = np.random.default_rng(0).permutation(1200), sim.state
    rows = ("position", "velocity", "species")
    shuffled = sim.copy()
    shuffled.set(state={name: state[name][order] for name in rows})
    sim.step(40)
    tune(max_iterations=200)  # and summed by groups
    shuffled = shuffled.copy()
    shuffled.step(40)
    assert_same_state(shuffled.state, sim.state | {name: sim.state[name][order] for name in rows})


@pytest.mark.parametrize(("attraction", "clumps"), [(-0.01, False), (-1, True)])
def test_strong_repulsion_makes_clumps(attraction, clumps):
    matrices = {"attraction": [[attraction]], "min_radius": [[10]], "max_radius": [[60]]}
    sim = gpusim.Simulation(CLASSIC, state=matrices, width=600, height=600, friction=0.2)
    sim.step(500)
    sim.set(state={"max_radius": [[15]]})
    near = sim.measure()["neighbors"]  # at random, 0.78 others lie within 15
    print(f"{near:.2f} others within 15")
    assert (near > 1.5) == clumps


def test_matrices_are_drawn_as_described():
    sim = gpusim.Simulation(CLASSIC, backend="cpu", species_count=64, count=5000)
    attraction, low, high = (sim.state[name] for name in MATRICES)
    others = attraction[~np.eye(64, dtype=bool)]
    assert (others.mean(), others.std()) == pytest.approx((-0.02, 0.06), abs=0.003)
    assert (attraction.diagonal() < 0).all() and (low.diagonal() == 10).all()
    assert (low == low.T).all() and (high == high.T).all() and (attraction != attraction.T).any()
    assert (low.min(), low.max(), high.min(), high.max()) == pytest.approx(
        (10, 20, 20, 70), abs=0.2
    )
    assert sim.state["velocity"].std() == pytest.approx(0.2, rel=0.03)
    sim.set(count=7)
    np.testing.assert_array_equal(sim.state["attraction"], attraction)


def test_saved_preset_keeps_an_edited_matrix(tmp_path):
    sim = gpusim.Simulation(CLASSIC, species_count=2)
    sim.step(3)
    sim.set(state={"attraction": [[0, 0.5], [-0.25, 0]]})
    assert sim.steps == 3
    sim.save(tmp_path / "mine.toml")
    state = gpusim.Simulation(tmp_path / "mine.toml", seed=99).state
    for name in MATRICES:
        np.testing.assert_array_equal(state[name], sim.state[name])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"state": {"species": [0, 9]}}, "species holds 9"),
        ({"state": {"attraction": [[0, 1, 2], [3, 4, 5]]}}, "disagree on species_count"),
        ({"state": {"max_radius": [[-1]]}}, "between 0 and 1000"),
        ({"max_radius_range": "70, 20"}, "smaller end first"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(gpusim.GpusimError, match=cause):
        gpusim.Simulation(CLASSIC, **arguments)


def test_measures_of_a_known_scene(backend):
    position, velocity = (
        [(0, 0), (15, 0), (40, 0), (500, 500)],
        [(3, 4), (0, 0), (0, 1), (600, 800)],
    )
    measured = world(position, [0, 0, 1, 1], backend, velocity).measure()
    assert measured == pytest.approx({"speed": 1006 / 4, "neighbors": 5 / 4, "segregation": 2 / 5})


@pytest.mark.parametrize(("inverted", "sign"), [(False, 1), (True, -1)])
def test_brush_attracts_and_repels_within_its_reach(inverted, sign):
    sim = world([(100, 450), (1555, 450), (800, 450)], [0, 0, 0])
    brushed(sim, (10, 450), (10, 450), inverted, reach=0.2)
    expected = sign * np.array([(-0.5, 0), (125 / 180, 0), (0, 0)])
    np.testing.assert_allclose(sim.state["velocity"], expected, rtol=1e-6)


@pytest.mark.parametrize("boundary", ["wrap", "soft"])
def test_inspector_shows_the_pull_that_the_step_applies(boundary):
    sim = gpusim.Simulation(CLASSIC, width=300, height=300, friction=0, boundary=boundary)
    before = sim.state
    inspection = MODEL.inspector.explain(sim.params, before, [7])
    sim.step()
    pull = sim.state["velocity"][7] - before["velocity"][7]
    arrow = np.diff(inspection.shapes[-1].points, axis=0)[0]
    np.testing.assert_allclose(arrow / np.hypot(*arrow), pull / np.hypot(*pull), atol=1e-3)
    assert f"net pull = {np.hypot(*pull):.3g}" in inspection.text


@pytest.mark.parametrize("preset", ["serpents", "creatures"])  # with equal radii, and with others
def test_the_shape_of_the_neighbor_loop_changes_no_bit(preset, tune):
    def state(**shape):
        tune(**shape)
        sim = gpusim.Simulation(f"particle-life/{preset}", count=301, width=400, height=300)
        sim.step(10)
        return sim.state

    plain = state(candidates_at_once=1, table_row_in_registers=0)
    np.testing.assert_equal(state(candidates_at_once=3, table_row_in_registers=8), plain)
