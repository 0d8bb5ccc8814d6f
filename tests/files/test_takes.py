"""Snapshots, pictures and videos hold the history of their run."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from PIL.PngImagePlugin import PngInfo

import gpusim
from gpusim.files import metadata
from tests.helpers import assert_same_state
from tests.models.strokes import brushed
from tests.videos import decoded

SIZE = 96, 64
RELEASED = Path(__file__).parents[1] / "released" / "1.0.0"


def perform(source="pps/classic"):
    """A run played frame by frame with edits between, and its last picture."""
    sim = gpusim.Simulation(source, look={"fade": 0.1, "steps_per_frame": 3, "spin": 0})
    for frame, picture in enumerate(gpusim.frames(sim, 20, size=SIZE)):  # noqa: B007
        if frame == 3:
            sim.set(look={"zoom": 1.5, "steps_per_frame": 6})
        elif frame in (12, 13):
            brushed(sim, (20, 20), (24, 30), inverted=frame == 13)
        elif frame == 15:
            sim.set(look={"palette": "ember"}, **{"beta" if "pps" in source else "g": 12})
    return sim, picture


def pixels(path):
    return np.asarray(Image.open(path)).astype(int)


@pytest.mark.parametrize("source", ["pps/classic", "gravity/two-planets"])
@pytest.mark.parametrize("first", [0, 33])
def test_a_take_recorded_again_ends_on_the_same_picture(cli, source, first):
    sim, picture = perform(source)
    sim.save("take.npz")
    assert cli("record", "take.npz", "--from", first, "-o", "a.png", "--size", "96x64").status == 0
    assert picture.std() > 5
    assert np.abs(pixels("a.png") - picture).max() <= 1


@pytest.mark.parametrize(("fps", "count"), [(60, 20), (24, 8), (25, 9), (120, 40)])
def test_a_take_lasts_as_long_and_ends_at_its_last_step_at_any_rate(tmp_path, fps, count):
    sim, _ = perform()
    expected, done = sim.state, []
    sim.seek(7)
    arguments = {"size": SIZE, "fps": fps, "progress": done.append}
    gpusim.record(sim, tmp_path / "a.png", frames=None, from_step=0, **arguments)
    assert done[-1] == count
    assert_same_state(sim.state, expected)


def test_another_look_holds_for_the_whole_take_and_keeps_its_camera(tmp_path):
    perform()[0].save(tmp_path / "take.npz")
    sim = gpusim.Simulation(tmp_path / "take.npz", look={"palette": "glacier"})
    for step, zoom in (0, 1), (sim.steps, 1.5):
        sim.seek(step)
        assert (sim.look.palette, sim.look.zoom) == ("glacier", zoom)


def test_a_parameter_set_on_opening_is_an_edit_at_that_step(cli):
    perform()[0].save("take.npz")
    sim = gpusim.Simulation("take.npz", alpha=100)
    last = sim.steps
    sim.step(3)
    expected = sim.state
    sim.seek(last - 1)
    assert sim.params.alpha != 100
    sim.step(4)
    assert_same_state(sim.state, expected)
    told = cli("record", "take.npz", "--from", 90, "--set=alpha=9", "-o", "a.png", "--size=64x64")
    assert told.status == 2 and f"alpha would change only at step {last}" in told.err


def test_a_new_snapshot_has_the_entries_of_format_1_whose_history_begins_at_its_own_step(cli):
    old = np.load(RELEASED / "pps.npz")
    sim = gpusim.Simulation(RELEASED / "pps.npz")
    first = int(old["steps"])
    assert (sim.history, sim.step_range) == ([], range(first, first + 1))
    sim.step(2)
    sim.save("new.npz")
    new = np.load("new.npz")
    assert new["format"] == 3 and set(old) <= set(new)
    assert all(name.startswith(("history.", "last_edit.", " ")) for name in set(new) - set(old))
    again = gpusim.Simulation("new.npz")
    again.seek(first)
    np.testing.assert_array_equal(again.state["position"], old["position"])
    refused = cli("record", "new.npz", "--from", 0, "-o", "a.mp4")
    assert refused.status == 2 and f"begins at step {first}" in refused.err
    assert not Path("a.mp4").exists()


def rewritten(path, change):
    entries = dict(np.load(path))
    document = json.loads(entries["history.json"].tobytes())
    change(document, entries)
    if "history.json" in entries:
        entries["history.json"] = np.frombuffer(json.dumps(document).encode(), np.uint8)
    np.savez(path := path.with_name("changed.npz"), **entries)
    return path


@pytest.fixture(scope="module")
def take(tmp_path_factory):
    perform()[0].save(path := tmp_path_factory.mktemp("take") / "take.npz")
    return path


def test_a_replay_on_another_device_says_so_once(take, recwarn):
    sim = gpusim.Simulation(rewritten(take, lambda _, entries: entries.update(device="Old GPU")))
    sim.step(2)
    sim.seek(sim.steps - 1)
    assert not recwarn
    for step in 5, 2:
        sim.seek(step)
    assert ["computed on Old GPU" in str(warning.message) for warning in recwarn] == [True]


@pytest.mark.parametrize(
    "damage",
    [
        lambda d, e: e.pop("history.json"),
        lambda d, e: e.pop("history.float64"),
        lambda d, e: d["edits"].reverse(),
        lambda d, e: d["edits"][0].update(type="eval"),
        lambda d, e: d["edits"][0].update(model="mine.py"),
        lambda d, e: d["edits"][0].update(params={"beta": 3}),
        lambda d, e: d["edits"][-1].update(params={"count": 3}),
        lambda d, e: d["edits"][-1].update(params={"beta": float("nan")}),
        lambda d, e: d["edits"][1]["arrays"]["position"].update(shape=[10**9, 2]),
        lambda d, e: d["edits"][1]["arrays"].pop("heading"),
        lambda d, e: d["edits"][2].update(type="push", strength=1, core=1),
        lambda d, e: d.update(last_step=3),
        lambda d, e: d.update(preset=d["preset"].replace("seed = 1", "seed = 2")),
    ],
)
def test_a_damaged_history_is_refused(take, damage):
    with pytest.raises(gpusim.GpusimError, match=r"changed\.npz: its history is damaged"):
        gpusim.Simulation(rewritten(take, damage))


def leaves(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from leaves(item)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=4 * settings().max_examples)
@given(
    place=st.integers(0, 999),
    junk=st.sampled_from([None, -1, 0, 2.5, 1e300, 10**30, "x", "", [], {}, [1], True, {"a": 1}]),
)
def test_any_value_in_a_history_is_refused_or_replayed(take, place, junk):
    def damage(document, _):
        found = list(leaves(document))
        owner, key = found[place % len(found)]
        owner[key] = junk

    try:
        sim = gpusim.Simulation(rewritten(take, damage))
    except gpusim.GpusimError as refusal:
        assert "history is damaged" in str(refusal)
    else:
        last = sim.steps
        sim.seek(sim.step_range[0])
        sim.seek(last)
        assert sim.steps == last


def test_our_picture_opens_the_run_that_made_it(cli):
    sim, picture = perform()
    gpusim.record(sim, "first.png", frames=None, from_step=0, size=SIZE)
    again = gpusim.Simulation("first.png")
    assert (again.steps, again.step_range, again.look.zoom) == (0, sim.step_range, 1)
    again.seek(sim.steps)
    assert_same_state(again.state, sim.state)
    assert cli("record", "first.png", "--from=0", "-o", "again.png", "--size=96x64").status == 0
    assert np.abs(pixels("again.png") - picture).max() <= 1
    with pytest.raises(gpusim.GpusimError, match="seed sets the starting state"):
        gpusim.Simulation("first.png", seed=9)


@pytest.mark.parametrize("name", ["a.mp4", "a.WEBM"])
@pytest.mark.parametrize("driven", [False, True])
def test_our_video_opens_the_run_that_made_it(tmp_path, name, driven):
    sim = gpusim.Simulation("pps/classic", seed=5, alpha=170)
    drive = (lambda sim: sim.set(beta=sim.steps)) if driven else None
    gpusim.record(sim, tmp_path / name, frames=5, size=SIZE, each_frame=drive)
    again = gpusim.Simulation(tmp_path / name)
    again.seek(sim.steps)
    assert len(again.history) == 5 * driven and len(decoded(tmp_path / name)) == 5
    assert_same_state(again.state, sim.state)
    assert driven or gpusim.Simulation(tmp_path / name, seed=6).params.alpha == 170
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_a_picture_of_release_1_opens_and_one_of_too_large_a_run_is_refused(tmp_path, monkeypatch):
    info, path = PngInfo(), tmp_path / "a.png"
    info.add_text("software", "gpusim 1.0.0")
    info.add_text("preset", (RELEASED / "pps.toml").read_text("utf-8"))
    Image.new("RGB", SIZE).save(path, pnginfo=info)
    assert_same_state(gpusim.Simulation(path).state, gpusim.Simulation(RELEASED / "pps.toml").state)

    monkeypatch.setattr(metadata, "MAX_HISTORY", 100)
    gpusim.record(perform()[0], path, frames=1, size=SIZE, embed=True)
    with pytest.raises(gpusim.GpusimError, match="too large to be kept in it"):
        gpusim.Simulation(path)


def test_a_picture_that_is_not_ours_says_so(cli):
    Image.new("RGB", SIZE).save("photo.png")
    gpusim.record(gpusim.Simulation("pps/classic"), "ours.gif", frames=1, size=SIZE, fps=25)
    for name in "text.png", "text.mp4":
        Path(name).write_text("hello")
    causes = {"photo.png": "gpusim did not write it", "ours.gif": "a GIF holds no run"}
    causes |= {"text.png": "no PNG", "text.mp4": "no such video", "none.png": "No such file"}
    for name, cause in causes.items():
        outcome = cli("show", name)
        assert outcome.status == 2 and cause in outcome.err and outcome.err.count("\n") == 1


@pytest.mark.parametrize("beta", [17, 3])
def test_a_parameter_that_is_set_on_opening_holds_and_the_other_edits_follow(tmp_path, beta):
    sim, _ = perform()
    gpusim.record(sim, tmp_path / "a.png", frames=None, from_step=0, size=SIZE)
    again = gpusim.Simulation(tmp_path / "a.png", beta=beta)
    again.step(sim.steps)
    assert again.params.beta == beta and "brush" in [entry.kind for entry in again.history]


@pytest.mark.parametrize("name", ["a.mp4", "frames"])
@pytest.mark.parametrize("drive", [None, lambda sim: sim.set(beta=sim.steps)])
def test_a_recording_knows_its_last_step_and_its_edits(tmp_path, name, drive):
    sim = gpusim.Simulation("pps/classic", look={"steps_per_frame": 0.7})
    gpusim.record(sim, tmp_path / name, frames=4, fps=24, skip=7, size=SIZE, each_frame=drive)
    again = gpusim.Simulation(tmp_path / (name if "." in name else "frames/000000.png"))
    assert (again.step_range, len(again.history)) == (range(15), len(sim.history))
