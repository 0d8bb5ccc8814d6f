"""The formats that draw or list cells: plaintext (`.cells`), Life 1.05 and Life 1.06."""

import re
import reprlib
from collections.abc import Iterator
from functools import partial

import numpy as np

from gpusim.model.errors import GpusimError
from gpusim.models.life.pattern import BATCH, Integers, Pattern, Runs, whole_lines

ALIVE = "Oo*Xx"
_POINT = r"[-+]?[0-9]{1,15}[ \t]+[-+]?[0-9]{1,15}"


def read_cells(text: str) -> Pattern:
    """Rows of `.` and `O` under comments that start with `!`. A blank line is a dead row."""
    _require_rows(text, comment="[!#]")
    return Pattern.of_runs(partial(_rows, text))


def read_life_105(text: str) -> Pattern:
    """Blocks of `.` and `*`, each under a line `#P x y` that places its top left corner."""
    _require_rows(text, comment="#")
    _refuse_line(text, rf"#[Pp](?![ \t]*+({_POINT})?[ \t]*$)", "#P and two whole numbers")
    return Pattern.of_runs(partial(_blocks, text))


def read_life_106(text: str) -> Pattern:
    """A line `x y` for each live cell."""
    _refuse_line(text, rf"(?!#|({_POINT})?[ \t]*$)", "two whole numbers")
    return Pattern.of_runs(partial(_points, text))


def _rows(text: str) -> Iterator[Runs]:
    top = 0
    for lines in whole_lines(text):
        rows = re.sub(r"(?m)^[ \t]*[!#].*\n?", "", lines)
        for x, y in _drawn(rows):
            yield Runs.of_points(x, y + top)
        top += rows.count("\n")


def _blocks(text: str) -> Iterator[Runs]:
    open_block = "0 0"  # where the next row lies, unless a #P line comes first
    for lines in whole_lines(text):
        uncommented = re.sub(r"(?m)^[ \t]*#(?![Pp]).*\n?", "", lines)
        parts = [open_block, *re.split(r"(?m)^[ \t]*#[Pp](.*)\n?", uncommented)]
        corners = np.array([place.split() or (0, 0) for place in parts[::2]], np.int64)
        heights = np.array([block.count("\n") for block in parts[1::2]])
        first_rows = np.cumsum(heights) - heights
        for x, y in _drawn("".join(parts[1::2])):
            block = np.searchsorted(first_rows, y, side="right") - 1
            yield Runs.of_points(x + corners[block, 0], y - first_rows[block] + corners[block, 1])
        open_block = f"{corners[-1, 0]} {corners[-1, 1] + heights[-1]}"


def _points(text: str) -> Iterator[Runs]:
    for lines in whole_lines(text):
        numbers = np.array(re.sub("#.*", "", lines).split(), np.int64)
        yield Runs.of_points(numbers[::2], numbers[1::2])


def _drawn(rows: str) -> Iterator[tuple[Integers, Integers]]:
    """Batches of the live cells' columns and rows."""
    row, last_break = 0, -1
    for start in range(0, len(rows), BATCH):
        text = np.frombuffer(rows[start : start + BATCH].encode(), np.uint8)
        breaks = np.append(last_break, start + np.flatnonzero(text == ord("\n")))
        places = start + np.flatnonzero(np.isin(text, list(ALIVE.encode())))
        y = np.searchsorted(breaks, places) - 1
        yield places - breaks[y] - 1, row + y
        row, last_break = row + len(breaks) - 1, breaks[-1]


def _require_rows(text: str, comment: str) -> None:
    _refuse_line(
        text, rf"(?!{comment}|[.{ALIVE}]*+[ \t]*$)", ". for dead cells and O or * for live ones"
    )


def _refuse_line(text: str, wrong: str, expected: str) -> None:
    if found := re.search(rf"(?m)^[ \t]*+{wrong}.*", text):
        number = text.count("\n", 0, found.start()) + 1
        raise GpusimError(f"line {number}, {reprlib.repr(found[0])}, should hold {expected}")
