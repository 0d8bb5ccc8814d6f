"""What the real window shows and saves is what Python gives."""

import signal

import av
import numpy as np
import pytest
from PIL import Image

import gpusim
from gpusim.files.output import exclusive
from tests.helpers import assert_same_state, long_cases
from tests.viewer.desktop import PATIENCE, SCREEN, WINDOW

SOURCE, LOOK = "pps/classic", {"fade": 1, "membrane": 0, "marks": "discs", "tile": False}
SETTINGS = {f"look_{key}": value for key, value in LOOK.items()}


def rendered(steps, size):
    with gpusim.Simulation(SOURCE, look=LOOK) as sim:
        sim.step(steps)
        return sim.render(size).astype(int)


def decoded(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode()]


def test_a_snapshot_equals_pythons_with_panel_plots_and_inspector_on(play):
    user = play("pps/paper")
    user.do("Tab", "i")
    user.click((150, 240))
    user.wait(lambda now: len(now.plotted) >= 3 and now.inspection)
    with (
        gpusim.Simulation(user.saved("s", ".npz")) as saved,
        gpusim.Simulation("pps/paper") as sim,
    ):
        assert saved.steps > 0
        sim.step(saved.steps)
        assert_same_state(saved.state, sim.state)


def test_pictures_get_new_names_and_hold_no_panel(play):
    user = play(SOURCE, **SETTINGS)
    taken = user.folder / "pps-classic-001.png"
    taken.write_text("mine")
    steps = user.do("Tab", "space").steps
    path = user.saved("p", ".png")
    assert (path.name, taken.read_text()) == ("pps-classic-002.png", "mine")
    with Image.open(path) as picture:
        assert picture.text["source"] == SOURCE
        assert np.abs(np.asarray(picture) - rendered(steps, WINDOW)).max() <= 1


@pytest.mark.long
def test_twenty_fullscreen_toggles_and_a_resize_during_a_recording(play):
    user = play(SOURCE, **SETTINGS)
    user.resize(481, 361)
    first = user.do("space", "Tab").steps
    path = user.saved("v", ".mp4")
    user.press("space")
    for toggle in range(20):
        size = [481, 361] if toggle % 2 else list(SCREEN)
        user.press("f")
        user.wait(lambda now, size=size: now.size == size)
    user.resize(700, 400)
    now = user.do("space", "Tab", "v")
    assert now.recorded is None and now.alive == 2

    uncovered = np.s_[130:280]  # by cards
    shown = user.screenshot()[uncovered]
    assert np.abs(shown - rendered(now.steps, (700, 400))[uncovered]).max() <= 1

    frames = decoded(path)
    assert len(frames) == 1 + (now.steps - first) / now.look["steps_per_frame"] > 20
    assert {frame.shape for frame in frames} == {(360, 480, 3)}
    errors = [
        np.abs(frames[-1] - rendered(steps, (481, 361))[:360, :480]).mean()
        for steps in (now.steps, now.steps - 2)
    ]
    # H.264 loses 2.5 to 3.1 levels, by the frame; a picture of another step is twice as far off.
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.parametrize(
    "ending", long_cases([None, signal.SIGINT, signal.SIGTERM], None, signal.SIGTERM)
)
def test_a_video_is_whole_however_the_window_ends(play, ending):
    user = play(SOURCE)
    path = user.saved("v", ".mp4")
    user.wait(lambda now: now.recorded > 5)
    recorded = user.do("space").recorded
    if ending is None:
        user.press("q")
    else:
        user.process.send_signal(ending)
    assert user.process.wait(PATIENCE) == (128 + ending if ending else 0)
    assert "Traceback" not in user.stderr
    assert len(decoded(path)) == recorded and list(user.folder.iterdir()) == [path]


@pytest.mark.long
def test_a_name_that_another_window_is_writing_is_passed_over(play):
    user = play(SOURCE)
    for key, suffix in ("s", ".npz"), ("p", ".png"), ("v", ".mp4"):
        with exclusive(user.folder / f"pps-classic-001{suffix}"):
            assert user.saved(key, suffix).name == f"pps-classic-002{suffix}"


@pytest.mark.long
def test_a_folder_that_is_gone_gives_a_message(launch):
    user = launch("play", SOURCE, "--size", "320x240")
    user.folder.rmdir()
    for key in "spv":
        user.press("c")
        user.wait(lambda now: "Palette" in now.message)
        assert "cannot write in the folder" in user.do(key).message
    steps = user.now.steps
    user.wait(lambda now: now.steps > steps)


@pytest.mark.long
def test_the_smallest_window_still_records_and_holds_its_panel(launch):
    user = launch("play", SOURCE, "--size", "1x1")
    path = user.saved("v", ".mp4")
    user.do("Tab", "h", "i", "v")
    assert decoded(path)[0].shape == (64, 64, 3)
