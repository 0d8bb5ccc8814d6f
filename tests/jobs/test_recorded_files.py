"""What recordings do to files that exist, and how other programs read them."""

import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import gpusim
from gpusim.files.image import MAX_REPEATED
from gpusim.files.metadata import preset_tags
from gpusim.files.output import WriterThread
from gpusim.files.sources import open_source
from gpusim.files.video import VideoWriter
from tests.helpers import assert_same_state
from tests.platforms import needs_modes
from tests.videos import SIZE, contents, decoded, frame_times, gif_delays, small


@pytest.mark.parametrize("name", ["a.mp4", "a.png", "frames"])
def test_progress_may_be_none(name, tmp_path):
    gpusim.record(small(), tmp_path / name, frames=2, size=SIZE, progress=None)
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["take.v2/", "take.gif/", "take.png/."])
def test_a_final_slash_makes_a_folder(name, tmp_path):
    gpusim.record(small(), f"{tmp_path}/{name}", frames=7, size=(33, 33))
    assert [Image.open(path).size for path in (tmp_path / name).iterdir()] == [(33, 33)] * 7


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.gif", "a.png", "frames"])
def test_a_second_recording_is_refused_and_spoils_nothing(name, tmp_path):
    path, second = tmp_path / name, small()

    def record_again(done):
        if done == 3:
            with ThreadPoolExecutor(1) as pool, pytest.raises(gpusim.GpusimError, match="another"):
                pool.submit(gpusim.record, second, path, frames=2, size=(32, 32)).result()

    gpusim.record(small(), path, frames=6, size=SIZE, fps=25, progress=record_again)
    assert second.steps == 0 and list(tmp_path.iterdir()) == [path]
    images = decoded(path if path.suffix else path / "%06d.png")
    assert [image.shape for image in images] == [(96, 160, 3)] * (1 if name == "a.png" else 6)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.gif", "frames"])
def test_ctrl_c_keeps_the_earlier_recording_and_names_the_new_one(name, tmp_path):
    def interrupt(done):
        if done == 3:
            raise KeyboardInterrupt

    gpusim.record(small(), tmp_path / name, frames=5, size=(32, 32), fps=25)
    earlier = contents(tmp_path)
    with pytest.warns(UserWarning) as notes, pytest.raises(KeyboardInterrupt):
        gpusim.record(small(), tmp_path / name, size=SIZE, fps=25, progress=interrupt)
    assert contents(tmp_path).items() > earlier.items()
    (new,) = tmp_path.rglob("*partial*")
    assert str(new) in str(notes[0].message)
    assert len(decoded(new if new.suffix else new / "%06d.png")) == 3


def test_a_video_that_ends_before_its_first_frame_leaves_nothing(tmp_path):
    path = tmp_path / "out.mp4"
    path.write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt), VideoWriter(path, SIZE, 60, {}):
        raise KeyboardInterrupt
    assert contents(tmp_path) == {path: b"earlier"}


def test_ctrl_c_while_a_video_closes_waits_for_it(tmp_path, monkeypatch):
    finish = WriterThread.finish
    monkeypatch.setattr(
        WriterThread, "finish", lambda self: (signal.raise_signal(signal.SIGINT), finish(self))
    )
    with pytest.raises(KeyboardInterrupt):
        gpusim.record(small(), tmp_path / "out.mp4", frames=20, size=SIZE)
    assert len(decoded(tmp_path / "out.mp4")) == 20


@pytest.mark.parametrize("name", ["a.mp4", "frames/000001.png"])
@needs_modes
def test_a_replaced_recording_keeps_its_mode_and_links(name, tmp_path):
    output, file, link = tmp_path / name.split("/")[0], tmp_path / name, tmp_path / "link"
    gpusim.record(small(), output, frames=2, size=(32, 32))
    file.chmod(0o640)
    link.hardlink_to(file)
    gpusim.record(small(), output, frames=2, size=SIZE)
    assert decoded(link)[0].shape == (96, 160, 3) and file.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize("start", ["pattern", "arrays"])
def test_only_the_first_frame_of_a_folder_holds_a_large_start(start, tmp_path):
    if start == "pattern":
        sim = gpusim.Simulation(
            "life", width=200, height=200, pattern=("ob" * 99 + "$") * 199 + "!"
        )
    else:
        position = np.random.default_rng(0).uniform(0, 50, (2000, 2))
        sim = gpusim.Simulation("pps/classic", state={"position": position})
    gpusim.record(sim, tmp_path / "frames", frames=3, size=(16, 16), embed=True)
    first, *later = sorted((tmp_path / "frames").iterdir())
    assert [path.stat().st_size < 2000 for path in later] == [True, True]
    assert first.name in Image.open(later[0]).text["preset"]
    (tmp_path / "again.toml").write_text(Image.open(first).text["preset"])
    again = gpusim.Simulation(tmp_path / "again.toml")
    again.step(sim.steps)
    assert_same_state(again.state, sim.state)


def test_every_frame_holds_a_bundled_preset():
    for name in gpusim.presets():
        preset, _ = open_source(name, params={})
        assert len(preset_tags(preset, embed=False)["preset"]) <= MAX_REPEATED, name


@pytest.mark.parametrize("suffix", [".mp4", ".webm", ".gif"])
@pytest.mark.parametrize("fps", [1, 29.97, 50])
def test_frames_fall_at_their_times_from_0(suffix, fps, tmp_path):
    with VideoWriter(tmp_path / f"a{suffix}", (32, 32), fps, {}) as video:
        for frame in range(40):
            video.write(np.full((32, 32, 3), frame, np.uint8))
    times = frame_times(tmp_path / f"a{suffix}")
    assert times[0] == 0 and times == pytest.approx(np.arange(40) / fps, abs=0.0051)


@pytest.mark.filterwarnings("ignore:.gif plays at most 50")
@pytest.mark.parametrize(
    ("count", "fps"), [(1, 3), (7, 7), (31, 29.97), (30, 60), (25, 60), (51, 51), (333, 1000)]
)
def test_gif_lasts_as_long_and_goes_as_far_as_asked_at_any_rate(count, fps, tmp_path):
    sim, done = small(steps_per_frame=1), []
    gpusim.record(sim, tmp_path / "a.gif", frames=count, fps=fps, size=SIZE, progress=done.append)
    delays = gif_delays(tmp_path / "a.gif")
    assert sum(delays) == 10 * round(100 * count / fps) and min(delays) >= 20
    assert sim.steps == int(60 * count / fps) and done[-1] == count


@pytest.mark.parametrize(
    ("seconds", "fps"), [(0.5, 60), (0.5, 25), (1.4, 1), (0.33, 50), (0.02, 1), (0.7, 29.97)]
)
def test_gif_lasts_its_seconds_even_if_they_are_no_whole_number_of_frames(cli, seconds, fps):
    length = "--seconds", seconds, "--fps", fps
    done = cli("record", "life/acorn", *length, "--size", "32x32", "-o", "a.gif")
    assert sum(gif_delays("a.gif")) == round(1000 * seconds)
    assert ("at most 50" in done.err) == (fps > 50)
