"""Run-length encoded patterns: `b` is a dead cell, `o` a live one, `$` ends a row and `!` all."""

import re
import reprlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.model.boards import MAX_SIDE, Board
from gpusim.model.errors import GpusimError
from gpusim.models.life.pattern import (
    BATCH,
    Box,
    Integers,
    Pattern,
    Runs,
    require_within_limit,
    whole_lines,
)

DEAD, ALIVE = "b.", "oxyzA"
COUNT_DIGITS = len(str(MAX_SIDE))
LINE_LENGTH = 70
_HEADER = re.compile(
    r"x\s*=\s*(\d+)[\s,]*y\s*=\s*(\d+)[\s,]*(?:rule\s*=(.*))?", re.IGNORECASE | re.ASCII
)


class Rle(NamedTuple):
    size: tuple[int, int]  # as the header gives it, rightly or not
    rule: str
    body: str

    @classmethod
    def split(cls, text: str) -> "Rle":
        """Take the header and the comments off the runs."""
        body = "".join(re.sub(r"(?m)^[ \t]*#.*", "", lines) for lines in whole_lines(text)).strip()
        first, _, rest = body.partition("\n")
        if not re.match(r"x\s*=", first, re.IGNORECASE):
            return cls((0, 0), "", body)
        header = _HEADER.fullmatch(first.strip())
        if header is None or max(len(header[1]), len(header[2])) > 30:
            raise GpusimError(
                f"the header {reprlib.repr(first)} should read like x = 3, y = 3, rule = B3/S23"
            )
        return cls((int(header[1]), int(header[2])), (header[3] or "").strip(), rest)

    def pattern(self) -> Pattern:
        """Give the pattern in the header's box, enlarged where the live cells need it."""
        runs, ended, rest = self.body.partition("!")
        if rest and not runs and self.size == (0, 0):
            raise GpusimError("it starts with !, as a .cells file does and RLE does not")
        if ended and "O" in runs and re.fullmatch(r"[\sBO$0-9]*", runs):
            runs = runs.lower()  # among other tags, capitals would be the states of a larger rule
        pattern = Pattern.of_runs(partial(_live_runs, runs))
        left, top, width, height = pattern.live
        width, height = left + width, top + height
        box = Box(0, 0, max(width, self.size[0]), max(height, self.size[1]))
        pattern = replace(pattern, box=box)
        if not ended and height < self.size[1]:
            raise GpusimError(
                f"it is cut short: it has no !, and only {height} of {self.size[1]} rows"
            )
        return pattern


def encode(cells: Board, rule: str = "") -> str:
    """The header and the runs of a whole board."""
    height, width = cells.shape
    lines = [f"x = {width}, y = {height}" + (f", rule = {rule}" if rule else "")]
    last_line = ""
    for runs in _encoded_rows(cells):
        *full, last_line = re.findall(rf".{{0,{LINE_LENGTH - 1}}}\D", last_line + runs)
        lines += ["\n".join(full)] if full else []
    return "\n".join([*lines, last_line, ""])


def _encoded_rows(cells: Board) -> Iterator[str]:
    """The runs of a few rows at a time, and then the end mark."""
    band, last_row = BATCH // max(cells.shape[1], 1) + 1, 0
    for top in range(0, len(cells), band):
        if not cells[top : top + band].any():
            continue
        y, x = np.nonzero(np.diff(np.pad(cells[top : top + band], ((0, 0), (1, 1)))))
        y, first, end = top + y[::2], x[::2], x[1::2]
        rows, last_row = np.diff(y, prepend=last_row), y[-1]
        gaps = first - np.where(rows, 0, np.append(0, end[:-1]))
        counts = np.column_stack([rows, gaps, end - first]).ravel()
        kinds = np.arange(len(counts)) % 3
        codes, which = np.unique((3 * counts + kinds)[counts > 0], return_inverse=True)
        words = [f"{code // 3 if code > 5 else ''}{'$bo'[code % 3]}" for code in codes.tolist()]
        yield "".join(np.array(words, object)[which])
    yield "!"


def _live_runs(runs: str) -> Iterator[Runs]:
    x, y, open_count = 0, 0, ""
    for start in range(0, len(runs), BATCH):
        text = open_count + "".join(runs[start : start + BATCH].split())
        tags, counts = _tokens(text)
        open_count = text[len(text.rstrip("0123456789")) :]
        if not len(tags):
            continue
        new_row = tags == ord("$")
        rows = y + np.cumsum(counts * new_row)
        ends = x + np.cumsum(counts * ~new_row)
        ends -= np.maximum.accumulate(ends * new_row)
        alive = np.isin(tags, list(ALIVE.encode()))
        yield Runs(ends[alive] - counts[alive], rows[alive], counts[alive])
        x, y = ends[-1], rows[-1]
    if open_count:
        raise GpusimError("it is cut short: it ends in a run count")


def _tokens(runs: str) -> tuple[NDArray[np.uint8], Integers]:
    """Split runs into each tag and the count before it. A count at the end is left out."""
    if stray := re.search(f"[^0-9${DEAD}{ALIVE}]", runs):
        raise GpusimError(
            f"unexpected {stray[0]!r} in {runs[max(stray.start() - 8, 0) : stray.end() + 8]!r}; "
            "two-state RLE has counts, b for dead, o for alive, $ and !"
        )
    text = np.frombuffer(runs.encode(), np.uint8)
    places = np.flatnonzero((text < ord("0")) | (text > ord("9")))
    digits = np.diff(places, prepend=-1) - 1
    if np.diff(places, prepend=-1, append=len(text)).max() - 1 > COUNT_DIGITS:
        raise GpusimError(f"a run count is past the limit of {MAX_SIDE:,} cells")
    counts = np.where(digits, 0, 1)
    for power in range(digits.max(initial=0)):
        longer = digits > power
        counts[longer] += (text[places[longer] - 1 - power].astype(np.int64) - ord("0")) * 10**power
    require_within_limit("a run count", int(counts.max(initial=0)))
    if not counts.all():
        raise GpusimError("it has a run count of 0")
    return text[places], counts
