"""What holds for every cluster, whatever its motion and nucleus."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import gpusim
from tests.helpers import assert_same_state, long_cases

ROUNDING = 3e-5
MOTIONS = {
    "straight": {"motion": "ballistic", "rate": 37},
    "wiggly": {"motion": "ballistic", "rate": 9, "wiggle": 12},
    "bouncing": {"motion": "ballistic", "rate": 9, "stickiness": 0.4},
    "brownian": {"motion": "brownian", "moves": 24, "crowding": 3, "stickiness": 0.8},
}
NUCLEI = ["point", "line", "ring", "scatter"]


def small(motion, nucleus, **overrides):
    params = {"radius": 23.4, "nucleus_radius": 6.5, "nuclei": 5, "nucleus": nucleus}
    return gpusim.Simulation("dla/coral", **(params | MOTIONS[motion] | overrides))


def grown(sim):
    sim.step(100_000)
    assert sim.finished
    return sim


def assert_sound(sim, rounding=ROUNDING):
    """No two discs overlap, and each touches its parent, which came no later."""
    state = sim.state
    position, parent = state["position"].astype(float), state["parent"]
    (child,) = np.nonzero(parent >= 0)
    link, images = position[child] - position[parent[child]], position
    if sim.params.nucleus == "line":
        width = 2 * int(sim.params.radius)
        link[:, 0] -= width * np.round(link[:, 0] / width)
        images = np.vstack([position, position + np.array([width, 0])])
    assert len(child) > 20
    assert not KDTree(images).query_pairs(1 - rounding)
    np.testing.assert_allclose(np.hypot(*link.T), 1, atol=rounding)
    assert (parent[child] < child).all()
    assert (state["arrival"][child] >= state["arrival"][parent[child]]).all()
    assert (state["generation"][child] == state["generation"][parent[child]] + 1).all()
    assert (state["tree"][child] == state["tree"][parent[child]]).all()


@pytest.mark.parametrize("nucleus", NUCLEI)
@pytest.mark.parametrize("motion", MOTIONS)
def test_cluster_is_sound_and_the_same_across_a_save(motion, nucleus, tmp_path):
    whole, halved = grown(small(motion, nucleus)), small(motion, nucleus)
    assert_sound(whole)
    halved.step(whole.steps // 2)
    halved.save(tmp_path / "half.npz")
    resumed = gpusim.Simulation(tmp_path / "half.npz")
    while not resumed.finished:
        resumed.step()
    assert resumed.steps == whole.steps
    assert_same_state(resumed.state, whole.state)
    assert len(grown(small(motion, nucleus, seed=2)).state["parent"]) != len(whole.state["parent"])


@pytest.mark.parametrize("nucleus", NUCLEI)
@pytest.mark.parametrize("motion", MOTIONS)
def test_gpu_matches_the_reference_until_growth_ends(motion, nucleus):
    sim = small(motion, nucleus, radius=14.5)
    report = gpusim.compare(sim, steps=1000)
    assert report.passed
    assert len(report.by_step) == grown(sim).steps + 1


@pytest.mark.parametrize("motion", MOTIONS)
def test_reference_grows_sound_clusters(motion):
    assert_sound(grown(small(motion, "line", radius=9, backend="cpu")), rounding=1e-9)


@pytest.mark.parametrize("motion", MOTIONS)
def test_growth_ends_with_the_first_disc_beyond_the_radius_less_one(motion, backend):
    sim = grown(small(motion, "point", radius=12, backend=backend))
    distance = np.hypot(*sim.state["position"].T)
    assert distance[:-1].max() <= 11 < distance[-1]
    assert sim.steps == sim.state["arrival"].max()
    assert len(sim.state["walker"]) == 0


@pytest.mark.parametrize("motion", MOTIONS)
def test_growth_ends_at_max_discs_and_goes_on_when_that_is_raised(motion, backend):
    sim = grown(small(motion, "ring", max_discs=77, backend=backend))
    assert sim.measure()["discs"] == 77
    sim.set(max_discs=101)
    assert grown(sim).measure()["discs"] == 101


@pytest.mark.parametrize("nucleus", ["point", "line"])
@pytest.mark.parametrize("motion", MOTIONS)
def test_no_discs_overlap_however_many_walkers_arrive_at_once(motion, nucleus):
    assert_sound(grown(small(motion, nucleus, rate=300, crowding=20, moves=256)))


@pytest.mark.parametrize("nucleus", NUCLEI)
def test_rate_and_tuning_never_change_a_straight_cluster(nucleus, request):
    slow = grown(small("straight", nucleus, rate=1)).state
    fast = grown(small("straight", nucleus, rate=700)).state
    request.getfixturevalue("other_tuning")
    for state in fast, grown(small("straight", nucleus, rate=300)).state:
        np.testing.assert_array_equal(state["position"], slow["position"])
        np.testing.assert_array_equal(state["parent"], slow["parent"])


@pytest.mark.parametrize("nucleus", long_cases(["point", "line"], "line"))
@pytest.mark.parametrize("motion", MOTIONS)
def test_steps_taken_at_once_equal_those_taken_pass_by_pass(motion, nucleus, request, tune):
    at_once = grown(small(motion, nucleus, rate=40, crowding=12)).state
    request.getfixturevalue("other_tuning")
    np.testing.assert_equal(grown(small(motion, nucleus, rate=40, crowding=12)).state, at_once)
    tune(max_persistent_threads=0)
    np.testing.assert_equal(grown(small(motion, nucleus, rate=40, crowding=12)).state, at_once)


def test_a_crowd_that_rarely_sticks_stays_within_the_drivers_loop_limit():
    sim = gpusim.Simulation("dla/moss", stickiness=0.002, moves=256, crowding=8, backend="gpu")
    sim.step(300)
    assert len(sim.state["walker"]) > 100
    assert_sound(sim)


def test_every_straight_disc_is_its_walkers_first_contact(backend):
    state = grown(gpusim.Simulation("dla/ballistic", rate=50, backend=backend)).state
    position = state["position"].astype(float)
    for row in range(1, len(position)):
        distance = np.hypot(*position[row])
        outward = position[row] / distance
        nearest = np.clip(position[:row] @ outward, distance, 31)  # on the way that it came
        assert np.hypot(*(position[:row] - np.outer(nearest, outward)).T).min() > 1 - ROUNDING


def test_straight_walkers_fly_one_diameter_a_step(backend):
    sim = gpusim.Simulation("dla/ballistic", radius=31.5, backend=backend)
    sim.step(5)
    flights = sim.run.picture().layers[-1].position
    with sim.run.backend.active():
        flights = flights if backend == "cpu" else flights.read()
    assert sim.state["arrival"][1] == 31  # 30.5 to go
    np.testing.assert_allclose(np.hypot(*flights[1:].T), 31.5 - np.arange(5, 0, -1), atol=1)
    assert sim.measure()["discs"] == 1


@pytest.mark.parametrize("motion", ["bouncing", "brownian"])
def test_nothing_sticks_at_stickiness_zero_and_no_walker_enters_a_disc(motion):
    sim = small(motion, "ring", stickiness=0, rate=200, crowding=20)
    sim.step(300)
    state = sim.state
    assert not sim.finished and (state["parent"] == -1).all()
    assert KDTree(state["position"]).query(state["walker"])[0].min() > 1 - ROUNDING
    assert np.hypot(*state["walker"].T).min() > 6.5


def test_a_change_of_wiggle_keeps_the_discs_that_are_in_flight(backend):
    sim = small("straight", "point", rate=5, backend=backend)
    sim.step(10)
    sim.set(wiggle=5)
    sim.step(40)
    assert len(sim.state["walker"])
    sim.set(wiggle=0)
    assert_sound(grown(sim))


def test_a_flight_down_the_longest_shaft_is_right_or_reported():
    height = np.arange(-5000, 4990.0)
    walls = [np.column_stack([np.full_like(height, x), height]) for x in (0, 3.2, 6.4, 9.6, 12.8)]
    sim = gpusim.Simulation(
        "dla/rain", radius=5000, rate=8192, state={"position": np.vstack(walls)}
    )
    try:
        assert gpusim.compare(sim, steps=1).passed
    except gpusim.GpusimError as error:
        assert "gave up on a long flight" in str(error)


@pytest.mark.parametrize("name", [name for name in gpusim.presets() if name.startswith("dla/")])
def test_preset_matches_the_reference(name):
    sim = gpusim.Simulation(name)
    sim.step(600 if sim.params.wiggle else 100)
    assert gpusim.compare(sim, steps=3).passed


@pytest.mark.long
def test_a_million_discs_are_sound_and_match_the_reference():
    sim = gpusim.Simulation("dla/coral", max_discs=1_000_000)
    assert grown(sim).measure()["discs"] == 1_000_000
    print(sim.steps, "steps;", sim.measure())
    assert_sound(sim, rounding=1e-3)
    sim.set(max_discs=1_001_000)
    assert gpusim.compare(sim, steps=3).passed


@pytest.mark.parametrize("count", [2**31, 10**30])
@pytest.mark.parametrize(
    ("source", "params"),
    [("coral", {"max_discs": 20}), ("ballistic", {"radius": 8}), ("feathers", {"radius": 6})],
)
def test_any_number_of_steps_ends_with_the_growth(backend, source, params, count):
    sim, stepwise = (gpusim.Simulation(f"dla/{source}", backend=backend, **params) for _ in "ab")
    sim.step(count)
    sim.step(count)
    while not stepwise.finished:
        stepwise.step()
    assert sim.finished and sim.steps == stepwise.steps
