"""A twin is a run of its own that differs in one way, whatever is done to its leader."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.model.picture import Frame
from gpusim.model.work import finish
from gpusim.models import MODELS
from gpusim.run import twin as twins
from gpusim.run.playback import Playback
from gpusim.run.twin import Twin, distance
from tests.experiments import SET_SMALL, SMALL
from tests.helpers import assert_same_state, contract_of

PLAIN = {"fade": 1, "glow": 0, "membrane": 0, "steps_per_frame": 1}


def twinned(kind, source="pps/paper", steps=0, **params):
    sim = gpusim.Simulation(source, look=PLAIN, **(params or SMALL))
    sim.step(steps)
    playback = Playback(sim)
    playback.twin = Twin(sim, kind)
    finish(playback.advance(0, []))
    return sim, playback, playback.twin


def play(playback, frames):
    for _ in range(frames):
        finish(playback.advance(1, []))


@pytest.mark.parametrize("name", MODELS)
def test_a_nudge_changes_one_number_of_every_model(device, name):
    source, params = contract_of(name).SMALL
    sim, playback, twin = twinned("nudge", source, steps=3, **params)
    changed = {key: (sim.state[key] != twin.sim.state[key]).sum() for key in sim.state}
    assert sum(changed.values()) == next(iter(changed.values())) == 1
    assert twin.distances[3] > 0
    play(playback, 4)
    assert twin.sim.steps == sim.steps == 7 and sorted(twin.distances) == [3, 4, 5, 6, 7]


def test_a_nudge_grows_in_a_chaotic_model_and_not_in_a_regular_one(device):
    for beta, least, most in (17, 1, 30), (0, 0, 2e-3):
        _, playback, twin = twinned("nudge", steps=20, **SMALL, beta=beta, alpha=170)
        first = twin.distances[20]
        assert first == pytest.approx(1e-2 / math.sqrt(120), rel=0.02)
        finish(playback.advance_to(1000, []))
        assert least < twin.distances[1000] < most


def test_watching_a_twin_leaves_the_run_as_it_is(device):
    for kind in "nudge", "cpu", {"beta": 3}:
        sim, playback, _ = twinned(kind, steps=2)
        play(playback, 6)
        with gpusim.Simulation("pps/paper", **SMALL) as alone:
            alone.step(8)
            assert_same_state(sim.state, alone.state)
        assert not sim.history


ACTIONS = st.one_of(
    st.tuples(st.just("play"), st.integers(1, 4)),
    st.tuples(st.just("seek"), st.integers(5, 14)),
    st.tuples(st.sampled_from(["alpha", "beta", "add"]), st.integers(1, 20)),
    st.tuples(st.sampled_from(["bookmark", "undo"]), st.none()),
)


@given(actions=st.lists(ACTIONS, max_size=10))
def test_a_twin_is_the_leaders_edits_under_its_own_parameter(device, actions):
    sim, playback, twin = twinned({"beta": -9}, steps=5)
    bookmark = sim.run.bookmark()
    for action, number in actions:
        if action == "play":
            play(playback, number)
        elif action == "seek":
            finish(playback.seek(number, [], 0))
        elif action == "add":
            sim.add(position=[number, 3], heading=1)
        elif action == "bookmark":
            bookmark = sim.run.bookmark()
        elif action == "undo":
            sim.run.restore(bookmark)
            finish(playback.seek(bookmark.step, [], 0))
        else:
            sim.set(**{action: number})
        finish(playback.advance(0, []))

    with gpusim.Simulation("pps/paper", **SMALL) as expected:
        expected.step(5)
        expected.set(beta=-9)
        for entry in sim.history:
            if entry.step <= sim.steps and "beta" not in getattr(entry.edit, "params", ()):
                expected.step(entry.step - expected.steps)
                expected.run.apply(entry.edit)
        expected.step(sim.steps - expected.steps)
        assert (twin.first_step, twin.sim.steps) == (5, sim.steps)
        assert_same_state(twin.sim.state, expected.state)


def test_going_back_before_the_twin_began_makes_it_begin_there(device):
    sim, playback, twin = twinned({"beta": -9}, steps=9)
    play(playback, 3)
    finish(playback.seek(4, [], 0))
    assert (twin.first_step, twin.distances) == (4, {4: 0})
    assert_same_state(twin.sim.state, sim.state)


def test_a_parameter_of_the_start_differs_from_step_0(device):
    _, _, twin = twinned("Count=80", steps=6)
    with gpusim.Simulation("pps/paper", **SMALL | {"count": 80}) as expected:
        expected.step(6)
        assert_same_state(twin.sim.state, expected.state)
    assert twin.captions == ("count = 120", "count = 80")


def test_a_table_that_does_not_fit_the_twin_is_left_out_with_a_note(device):
    sim, playback, twin = twinned({"species_count": 2}, "particle-life/balanced", count=50)
    sim.set(state={"attraction": 0 * sim.run.tables["attraction"]})
    with pytest.warns(UserWarning, match=r"left out.*another size"):
        play(playback, 2)
    assert twin.sim.run.tables["attraction"].any() and twin.sim.steps == 2


def test_the_twin_follows_all_keys_but_those_of_its_parameter(device, tmp_path):
    keys = "".join(
        f"[[keys]]\nstep = {step}\nparams.alpha = {alpha}\nparams.beta = {beta}\n"
        for step, alpha, beta in [(0, 180, 17), (6, 100, 30)]
    )
    (path := tmp_path / "keyed.toml").write_text(f'model = "pps"\n{keys}')
    sim, playback, twin = twinned({"beta": 5}, path, **SMALL)
    play(playback, 8)
    with gpusim.Simulation(path, beta=5, **SMALL) as expected:
        expected.step(8)
        assert_same_state(twin.sim.state, expected.state)
    assert (sim.params.beta, twin.sim.params.alpha) == (30, 100)


@pytest.mark.parametrize("name", ["pps", "gravity", "dla", "life", "clusters"])
def test_each_step_beside_the_reference_has_the_error_that_compare_finds(device, name):
    source, params = contract_of(name).SMALL
    sim, playback, twin = twinned("cpu", source, **params)
    by_step = gpusim.compare(sim, 6).by_step
    finish(playback.advance_to(6, []))
    assert twin.sim.run.backend.name == "cpu" and twin.sim.steps == 6
    assert twin.errors == {
        n: error / (limit or 1) for n, (error, limit, _) in enumerate(by_step, 1)
    }


def test_a_wrong_shader_passes_the_tolerance_and_an_edit_does_not(device, break_shader):
    sim, playback, twin = twinned("cpu")
    play(playback, 2)
    sim.set(state={"heading": np.zeros(120)})
    play(playback, 2)
    finish(playback.seek(1, [], 0))
    play(playback, 3)
    assert sorted(twin.errors) == [1, 2, 3, 4] and max(twin.errors.values()) < 1
    break_shader(*contract_of("pps").WRONG_SHADERS[0])
    _, playback, twin = twinned("cpu")
    play(playback, 4)
    assert max(twin.errors.values()) > 1


@pytest.mark.filterwarnings("ignore:the given state")
def test_a_twin_that_blows_up_says_so_and_the_run_goes_on(device):
    state = {"velocity": [[0, 0], [1e31, 0]], "position": [[0, 0], [1, 0]]}
    own = {"state": state, "dt": 1e-9, "merge_radius": 0, "keep_centered": False}
    sim, playback, twin = twinned({"dt": 4e4}, "gravity/sandbox", **own)
    play(playback, 5)
    assert sim.steps == 5 and twin.captions[1] == "dt = 40000: blew up at step 3"
    finish(playback.seek(1, [], 0))
    assert not twin.failure and twin.sim.steps == 1


def test_distance_goes_the_short_way_and_matches_bodies_by_id():
    torus, space = Frame.box(10, 10, wraps=True), Frame((0, 0, 0), (1, 1))
    first, second = ({"position": np.array([[x, 1.0], [5, 5]])} for x in (0.5, 9.5))
    assert distance(MODELS["pps"], first, second, torus) == pytest.approx(math.sqrt(0.5))
    first = {"position": np.eye(3), "id": np.array([0, 1, 2])}
    second = {"position": np.eye(3)[1:] + np.array([0, 0, 2]), "id": np.array([1, 2])}
    assert distance(MODELS["gravity"], first, second, space) == 2
    boards = {"cells": np.eye(4, dtype=np.uint8)}, {"cells": np.zeros((4, 4), np.uint8)}
    assert distance(MODELS["life"], *boards, space) == 0.25


def test_thinning_keeps_the_worst_step():
    samples = {}
    for step in range(20_000):
        twins._add(samples, step, 7.0 if step == 4321 else 0.1)
    assert len(samples) <= twins.MAX_SAMPLES and samples[4321] == 7


def panes(image):
    top = round(0.24 * len(image))
    width = (image.shape[1] - 2) // 2
    return image[top:, :width].astype(int), image[top:, -width:].astype(int)


@pytest.mark.parametrize(
    "look", [{"fade": 0.1}, {"steps_per_frame": 0.4, "spin": 90, "shutter": 0.5}]
)
def test_each_picture_is_that_of_its_run_alone(look):
    def last_frame(size, twin=None, **params):
        with gpusim.Simulation("pps/classic", look=look, count=300, **params) as sim:
            return list(gpusim.frames(sim, 8, size=size, twin=twin))[-1]

    left, right = panes(last_frame((322, 200), {"beta": -20}))
    assert np.abs(left - last_frame((160, 152))).max() <= 1
    assert np.abs(right - last_frame((160, 152), beta=-20)).max() <= 1
    assert np.abs(left - right).max() > 50


def test_both_are_seen_through_the_leaders_camera():
    """By itself, the twin's camera would follow its own, larger cluster."""
    with gpusim.Simulation("dla/coral", max_discs=3000, rate=1, crowding=20, look=PLAIN) as sim:
        sim.set(look={"steps_per_frame": 20})
        *_, image = gpusim.frames(sim, 12, size=(322, 200), twin="rate=60")
    left, right = ((pane.max(axis=2) > 120).mean() for pane in panes(image))
    assert right > 2 * left > 0


@pytest.mark.parametrize("kind", ["nudge", "CPU", "beta=20"])
def test_the_command_line_records_a_twin(cli, kind):
    import av

    size = "--size", "320x180", "--frames", 4
    assert cli("record", "pps/paper", *SET_SMALL, *size, "--twin", kind, "-o", "t.mp4").status == 0
    with av.open("t.mp4") as video:
        frames = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    assert [frame.shape for frame in frames] == [(180, 320, 3)] * 4
    assert all(pane.max() > 100 for pane in panes(frames[-1])) and frames[-1][:40].max() > 100


@pytest.mark.parametrize("size", [(1, 1), (3, 2), (40, 9)])
def test_the_smallest_pictures_still_hold_a_twin(size):
    with gpusim.Simulation("pps/paper", look={"background": "transparent"}, **SMALL) as sim:
        (image,) = gpusim.frames(sim, 1, size=size, twin="cpu")
    assert image.shape == (*size[::-1], 4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--twin chaos", "nudge, cpu, or one parameter"),
        ("--twin bta=3", "did you mean 'beta'"),
        ("--twin beta=900", "between"),
        ("--twin cpu --backend cpu", "reference itself"),
        ("--twin nudge --loop", "can't loop"),
        ("--twin nudge --set count=0", "no particle to nudge"),
    ],
)
def test_a_twin_that_cannot_be_is_refused(cli, tmp_path, arguments, cause):
    refused = cli("record", "pps/paper", "--frames", 2, "-o", "t.mp4", *arguments.split())
    assert refused.status == 2 and cause in refused.err and not list(tmp_path.iterdir())
