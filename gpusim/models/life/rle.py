"""Run-length encoded patterns: `b` is a dead cell, `o` a live one, `$` ends a row and `!` all."""

import re
import reprlib
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.models.life.pattern import LONGEST_SIDE, Integers, Pattern, require_within_limit

DEAD, ALIVE = "b.", "oxyzA"
COUNT_DIGITS = len(str(LONGEST_SIDE))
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
        body = re.sub(r"(?m)^[ \t]*#.*", "", text).strip()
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
        """In the header's box, enlarged where the live cells need it."""
        runs, ended, rest = self.body.partition("!")
        if rest and not runs and self.size == (0, 0):
            raise GpusimError("it starts with !, as a .cells file does and RLE does not")
        if ended and "O" in runs and re.fullmatch(r"[\sBO$0-9]*", runs):
            runs = runs.lower()  # among other tags, capitals would be the states of a larger rule
        tags, counts = _tokens("".join(runs.split()))
        new_row = tags == ord("$")
        y = np.cumsum(counts * new_row)
        ends = np.cumsum(counts * ~new_row)
        ends -= np.maximum.accumulate(ends * new_row)
        alive = np.isin(tags, list(ALIVE.encode()))
        width, height = int(ends[alive].max(initial=0)), int(y[alive].max(initial=-1)) + 1
        size = max(width, self.size[0]), max(height, self.size[1])
        pattern = Pattern(ends[alive] - counts[alive], y[alive], counts[alive], size)
        if not ended and height < self.size[1]:
            raise GpusimError(
                f"it is cut short: it has no !, and only {height} of {self.size[1]} rows"
            )
        return pattern


def encode(pattern: Pattern, rule: str = "") -> str:
    """The header and the runs, keeping the pattern's place in its box."""
    rows = np.diff(pattern.y, prepend=0)
    gaps = pattern.x - np.where(rows, 0, np.append(0, pattern.x + pattern.length)[:-1])
    counts = np.column_stack([rows, gaps, pattern.length]).ravel()
    kinds = np.arange(len(counts)) % 3
    codes, which = np.unique((3 * counts + kinds)[counts > 0], return_inverse=True)
    words = np.array(
        [f"{code // 3 if code > 5 else ''}{'$bo'[code % 3]}" for code in codes], object
    )
    lines = re.findall(rf".{{0,{LINE_LENGTH - 1}}}\D", "".join(words[which]) + "!")
    header = "x = {}, y = {}".format(*pattern.size) + (f", rule = {rule}" if rule else "")
    return "\n".join([header, *lines, ""])


def _tokens(runs: str) -> tuple[NDArray[np.uint8], Integers]:
    """Each tag, and the count before it."""
    if stray := re.search(f"[^0-9${DEAD}{ALIVE}]", runs):
        raise GpusimError(
            f"unexpected {stray[0]!r} in {runs[max(stray.start() - 8, 0) : stray.end() + 8]!r}; "
            "two-state RLE has counts, b for dead, o for alive, $ and !"
        )
    if runs[-1:].isdigit():
        raise GpusimError("it is cut short: it ends in a run count")
    text = np.frombuffer(runs.encode(), np.uint8)
    places = np.flatnonzero((text < ord("0")) | (text > ord("9")))
    digits = np.diff(places, prepend=-1) - 1
    if digits.max(initial=0) > COUNT_DIGITS:
        raise GpusimError(f"a run count is past the limit of {LONGEST_SIDE:,} cells")
    counts = np.where(digits, 0, 1)
    for power in range(digits.max(initial=0)):
        longer = digits > power
        counts[longer] += (text[places[longer] - 1 - power].astype(np.int64) - ord("0")) * 10**power
    require_within_limit("a run count", int(counts.max(initial=0)))
    if not counts.all():
        raise GpusimError("it has a run count of 0")
    return text[places], counts
