"""Tables as text: reading them as people save them, and writing them a row at a time."""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from gpusim.files.output import atomic_write, wait_until_closed, writing
from gpusim.model.errors import GpusimError

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")  # a spreadsheet would compute such a cell
DELIMITERS = ",;\t| "
HEADER_WITHIN = 100  # lines from the top
MAX_TABLE_BYTES = 2**29
ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]  # of a file with no BOM, in the order tried
BOM = "\ufeff"
# Between spaces: a heading, and any unit in brackets after it.
_SPACED_HEADING = re.compile(r"""("[^"]*"|[^\s([]+)((?:\s*(?:\([^)]*\)|\[[^]]*\]))?)""")


class Dialect(NamedTuple):
    """How a table is spelled. The defaults are gpusim's own; a spreadsheet may choose others."""

    delimiter: str = ","
    decimal: str = "."
    line_end: str = "\n"
    encoding: str = "utf-8"

    def line(self, cells: Iterable[str]) -> str:
        line = io.StringIO()
        csv.writer(line, delimiter=self.delimiter).writerow(cells)
        return line.getvalue().removesuffix("\r\n") + self.line_end

    def cell(self, value: Any) -> str:
        text = cell_text(value)
        return text.replace(".", self.decimal) if isinstance(value, float) else text

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "replace")


OWN_DIALECT = Dialect()


class TextRow(NamedTuple):
    line: int  # the number of its last line
    cells: list[str]
    text: str  # as it stands in the file

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()

    @property
    def is_comment(self) -> bool:
        """A spreadsheet's #N/A or ##### is a cell with no value, and no comment."""
        return self.text.lstrip()[:1] == "#" and not re.fullmatch(
            r"#(#{2,}|N/A|[A-Z/0]+[!?])", self.cells[0].strip()
        )


class TextTable(NamedTuple):
    """What a file holds. The dialect's decimal mark is left to the caller, who knows the cells."""

    dialect: Dialect
    above: str  # a BOM and a title, if any
    header: TextRow
    body: Iterator[TextRow]


def read_table(path: Path, name_of: Callable[[str], str | None]) -> TextTable:
    """Read a table whose header is the line with the most headings that `name_of` knows.

    That also tells the delimiter, about which titles and decimal commas mislead `csv.Sniffer`.
    """
    from bs4 import UnicodeDammit

    if path.stat().st_size > MAX_TABLE_BYTES:
        raise GpusimError(f"it is larger than the limit of {MAX_TABLE_BYTES >> 20} MiB")
    data = path.read_bytes() or b"\n"
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS)
    if "\0" in (text := decoded.unicode_markup or ""):
        raise GpusimError("it is not plain text; save it as CSV in UTF-8")
    lines = io.StringIO(text, newline="")
    top = list(itertools.islice(lines, HEADER_WITHIN)) or [""]

    def fit(candidate: tuple[str, int]) -> tuple[int, int]:
        delimiter, place = candidate
        names = [name_of(heading) for heading in split_heading(top[place], delimiter) if heading]
        return len(set(names) - {None}), -names.count(None)

    delimiter, place = max(itertools.product(DELIMITERS, range(len(top))), key=fit)
    header = TextRow(place + 1, split_heading(top[place], delimiter), top[place])
    line_end = header.text[len(header.text.rstrip("\r\n")) :] or "\n"
    return TextTable(
        Dialect(delimiter, ".", line_end, str(decoded.original_encoding)),
        BOM * (len(decoded.markup) < len(data)) + "".join(top[:place]),
        header,
        _records(itertools.chain(top[place + 1 :], lines), delimiter, header.line),
    )


def split_heading(line: str, delimiter: str) -> list[str]:
    """The cells of a line that may be a header."""
    bare = line.lstrip("#").rstrip("\r\n")  # numpy writes a header as a comment
    if delimiter == " ":
        return [name.strip('"') + unit for name, unit in _SPACED_HEADING.findall(bare)]
    with suppress(csv.Error):
        return next(csv.reader([bare], delimiter=delimiter, skipinitialspace=True))
    return []


def _records(lines: Iterable[str], delimiter: str, lines_above: int) -> Iterator[TextRow]:
    taken: list[str] = []

    def source() -> Iterator[str]:
        for line in lines:
            is_comment = not taken and line[:1] == "#"  # a quote there opens no cell
            taken.append(line)
            if delimiter == " ":
                line = line.replace("\t", " ").rstrip(" \r\n")
            yield line.replace('"', "") if is_comment else line

    reader = csv.reader(source(), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            yield TextRow(lines_above + reader.line_num, cells, "".join(taken))
            taken.clear()
    except csv.Error as error:
        raise GpusimError(f"line {lines_above + reader.line_num:,} is not CSV: {error}") from None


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
    return OWN_DIALECT.line(map(cell_text, values))


@dataclass(frozen=True)
class TableWriter:
    """A file to which rows are added. Columns that a row lacks, such as a user's, stay empty."""

    path: Path
    columns: Sequence[str]
    dialect: Dialect = OWN_DIALECT

    @classmethod
    def create(cls, path: Path, columns: Sequence[str]) -> "TableWriter":
        with atomic_write(path) as file:
            file.write(csv_line(columns).encode())
        return cls(path, columns)

    def add(self, row: Mapping[str, Any]) -> None:
        line = self.dialect.line(self.dialect.cell(row.get(name, "")) for name in self.columns)
        with writing(self.path), self._open_to_append() as file:
            file.write(self.dialect.encode(line))

    def _open_to_append(self) -> BinaryIO:
        while True:
            try:
                return self.path.open("ab")
            except PermissionError:
                if not wait_until_closed(self.path):
                    return self.path.open("ab")  # fails again, unless it was closed just now
