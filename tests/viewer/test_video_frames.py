"""The order in which a video's frames are drawn and read back, as a real GPU would see it."""

import numpy as np
import pytest

import gpusim
from gpusim.files.video import VideoWriter
from gpusim.gpu.context import open_device
from gpusim.gpu.profile import HARDWARE
from gpusim.gpu.readback import Readback
from gpusim.model.work import finish
from gpusim.run.playback import Playback
from gpusim.run.view import View
from gpusim.viewer.capture import Recording
from tests.videos import decoded, small

SIZE, FRAMES = (64, 48), 6


def with_record():
    gpusim.record(small(), "video.mp4", frames=FRAMES, size=SIZE)


def as_the_window_does(size=SIZE, after_frame=lambda view, playback: None):
    sim = small()
    with sim.run.backend.active() as device:
        playback, view = Playback(sim), View(device, size)
        recording = Recording(view, playback)
        after_frame(view, playback)
        for _ in range(FRAMES - 1):
            finish(playback.advance(1, [view.renderer]))
            recording.add_frame(playback)
            after_frame(view, playback)
    recording.close(sim)
    return recording.path


@pytest.fixture(autouse=True)
def hardware_profile(monkeypatch, tmp_path):
    monkeypatch.setattr(open_device(), "profile", HARDWARE)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("record", [with_record, as_the_window_does])
def test_a_frame_is_read_once_the_next_is_sent_through_two_buffers(record, gl_calls, monkeypatch):
    gl_calls.watch(monkeypatch, Readback, "request_pixels", lambda *_: gl_calls.append("sent"))
    gl_calls.watch(monkeypatch, Readback, "read_pixels", lambda *_: gl_calls.append("read"))
    record()
    order = [call for call in gl_calls if call in ("sent", "read", "finish")]
    assert order == ["sent", *["sent", "read"] * (FRAMES - 1), "read"]
    pictures = [read for read in gl_calls.reads if read.size == 4 * SIZE[0] * SIZE[1]]
    assert len(pictures) == FRAMES and all(read.staged for read in pictures)
    assert len({read.buffer for read in pictures}) == 2


def test_the_windows_video_equals_one_of_pictures_taken_one_by_one(tmp_path):
    with VideoWriter(tmp_path / "plain.mp4", (66, 48), 60, {}) as plain:
        path = as_the_window_does(
            (67, 49), lambda view, playback: plain.write(view.image_later(playback)()[:48, :66])
        )
    frames = decoded(path)
    assert len(frames) == FRAMES and not np.array_equal(frames[-2], frames[-1])
    np.testing.assert_array_equal(frames, decoded(tmp_path / "plain.mp4"))
