import errno
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpusim
from gpusim.files import snapshot
from tests.helpers import assert_same_state
from tests.platforms import needs_byte_names


@pytest.fixture
def saved(tmp_path):
    sim = gpusim.Simulation("pps/classic", count=20, seed=3, look={"zoom": 2})
    sim.step(7)
    sim.save(tmp_path / "run é.npz")
    return tmp_path / "run é.npz"


def rewritten(path, **changes):
    entries = dict(np.load(path)) | changes
    np.savez(path, **{name: value for name, value in entries.items() if value is not None})


def test_snapshot_is_plain_npz(saved):
    entries = np.load(saved, allow_pickle=False)
    assert entries["position"].shape == (20, 2) and entries["steps"] == 7
    assert entries["release"] == gpusim.__version__ and "count = 20" in str(entries["preset"])


def test_live_parameters_and_look_may_be_overridden_but_not_the_start(saved):
    sim = gpusim.Simulation(saved, beta=3, look={"fade": 0.5})
    assert (sim.steps, sim.seed, sim.params.beta, sim.look.zoom, sim.look.fade) == (7, 3, 3, 2, 0.5)
    for override in {"seed": 4}, {"count": 21}, {"state": {"heading": np.zeros(20)}}:
        with pytest.raises(
            gpusim.GpusimError, match=f"{next(iter(override))} sets the starting state"
        ):
            gpusim.Simulation(saved, **override)


def test_restart_from_a_snapshot_returns_to_the_given_arrays(tmp_path):
    sim = gpusim.Simulation("pps", state={"position": [[1, 2], [3, 4]]})
    first = sim.state
    sim.step(3)
    sim.save(tmp_path / "run.npz")
    again = gpusim.Simulation(tmp_path / "run.npz")
    again.reset()
    assert_same_state(again.state, first)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: np.savez(path, other=[1, 2]), "not a gpusim snapshot"),
        (lambda path: rewritten(path, position=np.array([{}])), "pickled"),
        (lambda path: rewritten(path, format=snapshot.FORMAT + 1), "newer format"),
        (lambda path: rewritten(path, heading=None), "lacks the array 'heading'"),
        (lambda path: rewritten(path, heading=np.zeros(3)), "disagree"),
        (lambda path: rewritten(path, heading=np.full(20, np.nan)), "NaN"),
        (lambda path: rewritten(path, steps=-1), "step count"),
        (lambda path: path.unlink(), "No such file"),
    ],
)
def test_bad_snapshot_is_refused_with_its_name_and_the_cause(saved, spoil, cause):
    spoil(saved)
    with pytest.raises(gpusim.GpusimError, match=f"run é.npz: .*{cause}"):
        gpusim.Simulation(saved)


def test_oversize_snapshot_is_refused_before_it_is_unpacked(saved, monkeypatch):
    monkeypatch.setattr(snapshot, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(gpusim.GpusimError, match="unpacks to more"):
        gpusim.Simulation(saved)


@given(place=st.floats(0, 1, exclude_max=True), flip=st.integers(1, 255))
def test_damaged_byte_is_refused_or_harmless(saved, place, flip):
    data = bytearray(saved.read_bytes())
    data[int(place * len(data))] ^= flip
    damaged = saved.with_name("damaged.npz")
    damaged.write_bytes(data)
    try:
        sim = gpusim.Simulation(damaged)
    except gpusim.GpusimError as refusal:
        assert "damaged.npz" in str(refusal)
    else:
        assert_same_state(sim.state, gpusim.Simulation(saved).state)


def test_full_disk_leaves_the_earlier_file_whole(saved, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    earlier = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(gpusim.GpusimError, match="No space left"):
        gpusim.Simulation("pps").save(saved)
    assert saved.read_bytes() == earlier and list(saved.parent.iterdir()) == [saved]


def test_kill_during_a_save_leaves_the_earlier_file_whole(saved):
    script = (
        "import gpusim, numpy, os, sys\n"
        "numpy.savez = lambda file, **_: (file.write(b'half'), file.flush(), os._exit(9))\n"
        "gpusim.Simulation('pps', backend='cpu').save(sys.argv[1])"
    )
    earlier = saved.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == 9
    assert saved.read_bytes() == earlier


@pytest.mark.parametrize("right_checksum", [True, False])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (b"(2000, 2)", b"(2000, 2 "),
        (b"(2000, 2)", b"(1000, 2)"),
        (b"(2000, 2), }        ", b"(200000000000, 2), }"),
        (b"'descr'", b"[1,2,3]"),
        (b"'<f4'", b"'<,4'"),
        (b"'<f4'", b"'<f2'"),
        (b"'<f4'", b"()   "),
        (b"{'descr'", b"\0'''escr"),
    ],
)
def test_damaged_array_header_is_refused(tmp_path, right, wrong, right_checksum):
    path = tmp_path / "run.npz"
    gpusim.Simulation("pps/classic", count=2000).save(path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    array = members["position.npy"]
    members["position.npy"] = array.replace(right, wrong, 1)
    if right_checksum:
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
    else:
        path.write_bytes(path.read_bytes().replace(array, members["position.npy"]))
    with pytest.raises(gpusim.GpusimError, match=r"run\.npz: it is damaged.*'position'"):
        gpusim.Simulation(path)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (None, "str or a pathlib.Path, not None"),
        (3, "not 3"),
        (b"a.npz", "not b'a.npz'"),
        (sys.stdout, "str or a pathlib.Path"),
        ("a\0.npz", "character"),
        pytest.param("\ud800.npz", "character", marks=needs_byte_names),
        ("a.npz/", "folder"),
        ("", "should end in"),
        ("a" * 300 + ".npz", "too long"),
    ],
    ids=lambda value: ascii(value)[:12],
)
def test_what_is_no_files_path_is_refused(tmp_path, monkeypatch, path, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(gpusim.GpusimError, match=cause):
        gpusim.Simulation("pps/classic", count=20).save(path)
    assert not any(tmp_path.iterdir())
