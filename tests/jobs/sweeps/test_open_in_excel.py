"""A table that Excel has open can't be written. Off Windows, the tests imitate that refusal."""

import csv
import warnings
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

import gpusim
from gpusim.files import output
from gpusim.files.table import TableWriter
from gpusim.jobs.sweeps.results import SweepResults
from gpusim.model.errors import RunError
from tests.experiments import SMALL, read_numbers, read_rows
from tests.platforms import WINDOWS

SWEEP = {"source": "pps/paper", "vary": {"beta": range(4)}, "steps": 2, "backend": "cpu", **SMALL}


@contextmanager
def held(path):
    """As Excel holds a file: others may only read it."""
    if WINDOWS:
        import _winapi as windows

        access, share_read = windows.GENERIC_READ | windows.GENERIC_WRITE, 1
        handle = windows.CreateFile(str(path), access, share_read, 0, windows.OPEN_EXISTING, 0, 0)
        try:
            yield
        finally:
            windows.CloseHandle(handle)
        return

    def refusing(file, mode="r", *rest, usual=Path.open, **options):
        if file == path and "r" not in mode:
            raise PermissionError(13, "Permission denied")
        return usual(file, mode, *rest, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(output, "is_open_elsewhere", lambda file: file == path)
        patch.setattr(Path, "open", refusing)
        yield


class User(ExitStack):
    """Closes the table on being told to, after which `save` may have changed it."""

    def __init__(self):
        super().__init__()
        self.told, self.save = [], lambda: None

    def read(self, message, *_, **__):
        self.told.append(str(message))
        self.close()
        self.save()


@pytest.fixture
def user(monkeypatch):
    monkeypatch.setattr(output, "POLL_SECONDS", 0)
    with User() as someone:
        yield someone


@contextmanager
def reading_warnings(user):
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = user.read
        yield


def open_after_second_row(monkeypatch, user, table):
    def add(results, result, usual=SweepResults.add):
        usual(results, result)
        if result.run["beta"] == 1:
            user.enter_context(held(table))

    monkeypatch.setattr(SweepResults, "add", add)


def test_a_sweep_says_so_once_and_waits_with_its_rows(table, user, monkeypatch):
    expected = gpusim.sweep(**SWEEP)
    open_after_second_row(monkeypatch, user, table)
    with reading_warnings(user):
        assert gpusim.sweep(**SWEEP, path=table) == read_numbers(table) == expected
    assert len(user.told) == 1 and "out.csv is open in another program" in user.told[0]


@pytest.mark.parametrize("resumed", [False, True])
def test_rows_follow_what_the_spreadsheet_saved_meanwhile(table, user, monkeypatch, resumed):
    def save_with_a_note_and_semicolons():
        rows = [{"note": "mine"} | row for row in read_rows(table)]
        with table.open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], delimiter=";")
            writer.writeheader()
            writer.writerows(rows)

    expected, user.save = gpusim.sweep(**SWEEP, path=table), save_with_a_note_and_semicolons
    if resumed:
        table.write_bytes(b"".join(table.read_bytes().splitlines(keepends=True)[:3]))
        user.enter_context(held(table))
    else:
        table.unlink()
        open_after_second_row(monkeypatch, user, table)
    with reading_warnings(user):
        gpusim.sweep(**SWEEP, path=table)
    rows = list(csv.DictReader(table.read_text().splitlines(), delimiter=";"))
    assert [row.pop("note") for row in rows] == ["mine", "mine", "", ""]
    assert [{name: float(cell) for name, cell in row.items()} for row in rows] == expected


def test_any_growing_table_waits(table, user):
    growing = TableWriter.create(table, ["step"])
    user.enter_context(held(table))
    with reading_warnings(user):
        growing.add({"step": 7})
    assert table.read_bytes() == b"step\n7\n" and len(user.told) == 1


def test_a_table_that_cannot_be_written_for_another_reason_is_not_waited_for(table):
    growing = TableWriter.create(table, ["step"])
    table.unlink()
    table.mkdir()  # on Windows, opening this gives a PermissionError too
    with pytest.raises(RunError, match="could not be written"):
        growing.add({"step": 7})
