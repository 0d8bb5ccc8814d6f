"""One writer to an output at a time, and what a replaced file keeps."""

import errno
import os
import shutil
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gpusim.files.output import GrowingFile, atomic_write, check_output, exclusive
from gpusim.model.errors import GpusimError, RunError
from tests.platforms import needs_long_paths, needs_modes, needs_symlinks, only_on_windows

HOLDER = """
import pathlib, sys
from gpusim.files.output import exclusive
with exclusive(pathlib.Path(sys.argv[1])):
    print("held", flush=True)
    sys.stdin.read()
"""


def write(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def in_another_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_another_process_is_refused_until_the_writer_is_killed(tmp_path):
    path = tmp_path / "a.csv"
    command = [sys.executable, "-c", HOLDER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline().strip() == b"held"
        with pytest.raises(GpusimError, match=r"a\.csv: another run is writing it") as refusal:
            write(path)
        assert not isinstance(refusal.value, RunError)
        holder.kill()
    write(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "name",
    ["a.csv", pytest.param("a" * 250 + ".csv", marks=needs_long_paths)],
    ids=["short", "long"],
)
def test_only_the_thread_that_holds_an_output_may_write_it(tmp_path, name):
    path = tmp_path / name
    with exclusive(path):
        write(path, b"mine")
        with pytest.raises(GpusimError, match="another run"):
            in_another_thread(write, path)
        in_another_thread(write, tmp_path / "other.csv")
    assert path.read_bytes() == b"mine"
    in_another_thread(write, path)
    assert {entry.name for entry in tmp_path.iterdir()} == {name, "other.csv"}


@pytest.mark.parametrize("other_name", ["a.csv", "sub/../a.csv", "link.csv", "sub/up/a.csv"])
@needs_symlinks
def test_the_lock_covers_every_name_of_a_file(tmp_path, monkeypatch, other_name):
    monkeypatch.chdir(tmp_path)
    Path("sub").mkdir()
    Path("sub/up").symlink_to(tmp_path, target_is_directory=True)
    Path("link.csv").symlink_to("a.csv")
    with exclusive(tmp_path / "a.csv"), pytest.raises(GpusimError, match="another run"):
        in_another_thread(write, Path(other_name))


def test_locking_makes_no_folder(tmp_path):
    with pytest.raises(GpusimError, match="cannot write in the folder"):
        write(tmp_path / "missing" / "a.csv")
    assert not list(tmp_path.iterdir())


def test_a_folder_that_denies_writing_is_refused_after_one_try(tmp_path, monkeypatch):
    """On Windows `os.access` passes such a folder, and `tempfile` then tries 2^31 names."""
    tries = []

    def denying(path, *_, **__):
        tries.append(path)
        assert len(tries) == 1
        raise PermissionError(errno.EACCES, "Permission denied")

    with monkeypatch.context() as patch, pytest.raises(GpusimError, match=r"folder .* denied"):
        patch.setattr(os, "open", denying)
        check_output(tmp_path / "a.csv", [".csv"])


@only_on_windows
def test_a_name_that_windows_would_take_for_a_hidden_stream_is_refused(tmp_path):
    with pytest.raises(GpusimError, match="can't hold :"):
        check_output(tmp_path / "10:30.mp4", [".mp4"])


@pytest.mark.skipif(sys.platform == "win32", reason="needs flock")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("code", [errno.ENOLCK, errno.ENOSYS])
def test_without_flock_a_killed_jobs_lock_blocks_nothing(tmp_path, monkeypatch, code):
    import fcntl

    def no_locks_here(descriptor, how, usual=fcntl.flock):
        if os.fstat(descriptor).st_ino in [path.stat().st_ino for path in tmp_path.iterdir()]:
            raise OSError(code, "No locks available")
        usual(descriptor, how)

    monkeypatch.setattr(fcntl, "flock", no_locks_here)
    (tmp_path / ".a.csv.gpusim.lock").write_text("4242\nanother-node\n")
    write(tmp_path / "a.csv")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]
    with exclusive(tmp_path / "a.csv"), pytest.raises(GpusimError, match="another run"):
        in_another_thread(write, tmp_path / "a.csv")


def test_the_lock_covers_hard_links(tmp_path):
    write(tmp_path / "a.csv")
    (tmp_path / "b.csv").hardlink_to(tmp_path / "a.csv")
    with exclusive(tmp_path / "a.csv"), pytest.raises(GpusimError, match="another run"):
        in_another_thread(write, tmp_path / "b.csv")


def grow(path, data=b"new"):
    file = GrowingFile(path)
    file.path.write_bytes(data)
    file.finish()


@pytest.fixture(params=[write, grow])
def replace(request):
    return request.param


@pytest.fixture
def old(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"earlier")
    return tmp_path / "a.csv"


def test_a_file_that_is_being_read_can_be_replaced(old, replace):
    with old.open("rb"):
        replace(old)
    assert old.read_bytes() == b"new" and list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("mode", [0o600, 0o666, 0o751])
@needs_modes
def test_a_replaced_file_keeps_its_mode(old, replace, mode):
    old.chmod(mode)
    replace(old)
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"new", mode)


@needs_modes
def test_the_replacement_of_a_private_file_is_private_from_the_start(old):
    old.chmod(0o600)
    with atomic_write(old) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == 0o600


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
@pytest.mark.parametrize("may_chown", [True, False])
def test_a_replaced_file_keeps_its_owner_and_group(old, replace, may_chown, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EPERM, "Operation not permitted")

    os.chown(old, 1234, 5678)
    if not may_chown:
        monkeypatch.setattr(os, "chown", refuse)
    replace(old)
    assert (old.read_bytes(), old.stat().st_uid, old.stat().st_gid) == (b"new", 1234, 5678)


def test_a_replaced_file_keeps_its_extended_attributes(old, replace):
    try:
        os.setxattr(old, "user.comment", b"keep")
    except (AttributeError, OSError):
        pytest.skip("this file system has none")
    replace(old)
    assert (old.read_bytes(), os.getxattr(old, "user.comment")) == (b"new", b"keep")


@pytest.mark.parametrize(
    "link", [pytest.param(Path.symlink_to, marks=needs_symlinks), Path.hardlink_to]
)
@pytest.mark.parametrize("data", [b"short", b"longer than before"])
def test_both_names_of_a_linked_file_get_the_new_contents(old, replace, link, data):
    other = old.with_name("b.csv")
    link(other, old)
    replace(other, data)
    assert other.samefile(old) and old.read_bytes() == data
    assert set(old.parent.iterdir()) == {old, other}


@needs_long_paths
def test_a_file_of_the_longest_name_can_be_replaced(tmp_path, replace):
    path = tmp_path / ("é" * 125 + ".csv")
    path.write_bytes(b"earlier")
    replace(path)
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize(("failing_copy", "whole"), [(1, b"earlier"), (2, b"longer than before")])
def test_a_failed_copy_over_a_hard_link_leaves_one_version_whole(
    old, monkeypatch, failing_copy, whole
):
    copy, copies = shutil.copyfileobj, []

    def failing(source, file):
        copies.append(source)
        if len(copies) == failing_copy:
            file.write(source.read(2))
            raise OSError(errno.ENOSPC, "No space left on device")
        copy(source, file)

    old.with_name("b.csv").hardlink_to(old)
    monkeypatch.setattr(shutil, "copyfileobj", failing)
    with pytest.raises(RunError, match="No space left") as failure:
        write(old, b"longer than before")
    named = [path for path in old.parent.iterdir() if str(path) in str(failure.value)]
    assert whole in [path.read_bytes() for path in named]


def test_ctrl_c_waits_for_the_end_of_a_copy_over_a_hard_link(old, monkeypatch):
    copy = shutil.copyfileobj
    old.with_name("b.csv").hardlink_to(old)
    monkeypatch.setattr(
        shutil, "copyfileobj", lambda *files: (copy(*files), signal.raise_signal(signal.SIGINT))
    )
    with pytest.raises(KeyboardInterrupt):
        write(old, b"longer than before")
    assert old.read_bytes() == b"longer than before"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: os.mkfifo(path), "not a regular file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("missing/b.csv"), "cannot write in the folder .*missing"),
    ],
)
@needs_symlinks
def test_a_name_that_cannot_hold_a_file_is_refused_and_left_alone(tmp_path, make, cause):
    make(path := tmp_path / "a.csv")
    before = path.lstat()
    for attempt in (lambda: check_output(path, [".csv"]), lambda: write(path)):
        with pytest.raises(GpusimError, match=cause):
            attempt()
    assert list(tmp_path.iterdir()) == [path] and os.path.samestat(path.lstat(), before)
