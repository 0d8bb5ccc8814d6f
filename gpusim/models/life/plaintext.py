"""The formats that draw or list cells: plaintext (`.cells`), Life 1.05 and Life 1.06."""

import re
import reprlib

import numpy as np

from gpusim.errors import GpusimError
from gpusim.models.life.pattern import Integers, Pattern

ALIVE = "Oo*Xx"
_POINT = r"[-+]?[0-9]{1,15}[ \t]+[-+]?[0-9]{1,15}"


def read_cells(text: str) -> Pattern:
    """Rows of `.` and `O` under comments that start with `!`. A blank line is a dead row."""
    _require_rows(text, comment="[!#]")
    return Pattern.of_points(*_drawn(re.sub(r"(?m)^[ \t]*[!#].*\n?", "", text)))


def read_life_105(text: str) -> Pattern:
    """Blocks of `.` and `*`, each under a line `#P x y` that places its top left corner."""
    _require_rows(text, comment="#")
    _refuse_line(text, rf"#[Pp](?![ \t]*+({_POINT})?[ \t]*$)", "#P and two whole numbers")
    parts = re.split(r"(?m)^[ \t]*#[Pp](.*)\n?", re.sub(r"(?m)^[ \t]*#(?![Pp]).*\n?", "", text))
    corners = np.array([place.split() or (0, 0) for place in ["", *parts[1::2]]], np.int64)
    first_rows = np.cumsum([0, *(block.count("\n") for block in parts[:-1:2])])
    x, y = _drawn("".join(parts[::2]))
    block = np.searchsorted(first_rows, y, side="right") - 1
    return Pattern.of_points(x + corners[block, 0], y - first_rows[block] + corners[block, 1])


def read_life_106(text: str) -> Pattern:
    """A line `x y` for each live cell."""
    _refuse_line(text, rf"(?!#|({_POINT})?[ \t]*$)", "two whole numbers")
    numbers = np.array(re.sub("#.*", "", text).split(), np.int64)
    return Pattern.of_points(numbers[::2], numbers[1::2])


def _drawn(rows: str) -> tuple[Integers, Integers]:
    text = np.frombuffer(f"\n{rows}".encode(), np.uint8)
    breaks = np.flatnonzero(text == ord("\n"))
    places = np.flatnonzero(np.isin(text, list(ALIVE.encode())))
    y = np.searchsorted(breaks, places) - 1
    return places - breaks[y] - 1, y


def _require_rows(text: str, comment: str) -> None:
    _refuse_line(
        text, rf"(?!{comment}|[.{ALIVE}]*+[ \t]*$)", ". for dead cells and O or * for live ones"
    )


def _refuse_line(text: str, wrong: str, expected: str) -> None:
    if found := re.search(rf"(?m)^[ \t]*+{wrong}.*", text):
        number = text.count("\n", 0, found.start()) + 1
        raise GpusimError(f"line {number}, {reprlib.repr(found[0])}, should hold {expected}")
