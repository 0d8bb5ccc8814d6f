"""CSV tables that grow a row at a time, and survive a kill or a visit to a spreadsheet."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gpusim.errors import GpusimError, RunError
from gpusim.files.output import atomic_write

LARGEST_TABLE = 2**27  # bytes
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would compute such a cell


def plain_text(value: Any) -> str:
    """A value as `--set` takes it. A number gets the fewest digits that read back exactly."""
    if isinstance(value, tuple):
        return " ".join(map(plain_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def cell_text(value: Any) -> str:
    text = plain_text(value)
    is_formula = isinstance(value, str | tuple) and text.startswith(FORMULA_STARTS)
    return f"'{text}" if is_formula else text


def csv_line(values: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(cell_text, values))
    return line.getvalue().removesuffix("\r\n") + "\n"


@dataclass(frozen=True)
class Table:
    """A file to which rows are added. Columns that a row lacks, such as a user's, stay empty."""

    path: Path
    columns: Sequence[str]

    @classmethod
    def create(cls, path: Path, columns: Sequence[str]) -> "Table":
        with atomic_write(path) as file:
            file.write(csv_line(columns).encode())
        return cls(path, columns)

    def add(self, row: Mapping[str, Any]) -> None:
        try:
            with self.path.open("ab") as file:
                file.write(csv_line(row.get(column, "") for column in self.columns).encode())
        except OSError as error:
            raise RunError(f"{self.path}: could not be written: {error.strerror}") from None


@dataclass(frozen=True)
class StoredTable:
    """What a file holds, less a last row that may have been cut short and has no user's cells."""

    path: Path
    columns: list[str]
    rows: dict[int, dict[str, str]]  # by line number
    cut_row: dict[str, str]
    whole_lines: str

    def reopen(self) -> Table:
        """Make the file end with its last whole row, ready for more."""
        with atomic_write(self.path) as file:
            file.write(self.whole_lines.encode())
        return Table(self.path, self.columns)


def read_table(path: Path, needed: Sequence[str]) -> StoredTable:
    """The `needed` columns may stand in any order and letter case, and among others."""
    lines = _lines(path)
    reader = csv.reader(lines, skipinitialspace=True)
    try:
        records = [(reader.line_num, cells) for cells in reader if "".join(cells).strip()]
    except csv.Error as error:
        raise GpusimError(f"line {reader.line_num} is not CSV: {error}") from None
    columns = _columns(records[0][1] if records else [], needed)

    last_line, last_cells = records[-1]
    last_row = {name: cell.strip() for name, cell in zip(columns, last_cells, strict=False)}
    is_annotated = any(cell for name, cell in last_row.items() if name not in needed)
    if not lines[last_line - 1].endswith(("\n", "\r")):
        last_cells = last_cells[:-1]  # 0.25 may be what is left of 0.2513
    sure = dict(zip(columns, last_cells, strict=False))
    # A spreadsheet fills up a cut row with empty cells.
    is_whole = sure.keys() >= set(needed) and sure[needed[-1]].strip()
    is_cut = len(records) > 1 and not is_whole and not is_annotated
    if is_cut:
        records.pop()
    rows = {}
    for line, cells in records[1:]:
        if any(cell.strip() for cell in cells[len(columns) :]):
            raise GpusimError(f"line {line} has more cells than the header has names")
        given = dict(zip(columns, cells, strict=False))
        rows[line] = {name: given.get(name, "").strip() for name in needed}
    whole_lines = "".join(lines[: records[-1][0]]).rstrip("\r\n") + "\n"
    return StoredTable(path, columns, rows, last_row if is_cut else {}, whole_lines)


def _lines(path: Path) -> list[str]:
    if path.stat().st_size > LARGEST_TABLE:
        raise GpusimError(f"it is larger than the limit of {LARGEST_TABLE >> 20} MiB")
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return file.readlines()
    except UnicodeDecodeError:
        raise GpusimError("it is not UTF-8 text; save it with that encoding") from None


def _columns(header: list[str], needed: Sequence[str]) -> list[str]:
    columns = [name.strip().lower() for name in header]
    if len(columns) == 1 and (";" in columns[0] or "\t" in columns[0]):
        raise GpusimError(
            "its cells are separated by semicolons or tabs; save it with commas and decimal points"
        )
    for name in needed:
        if columns.count(name) != 1:
            raise GpusimError(f"it should have one column {name!r}, and has {columns.count(name)}")
    return columns
