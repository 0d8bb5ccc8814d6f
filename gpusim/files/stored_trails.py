"""A snapshot's trails: for each layer, the rows of `render/trail_history.py` and their counts."""

import re

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError

TRAILS = "trails."  # prefix of their entries
MAX_ROWS = 2**21


def read_trails(entries: State) -> State:
    found = {
        name.removeprefix(TRAILS): entries[name] for name in entries if name.startswith(TRAILS)
    }
    for name, rows in found.items():
        layer = re.fullmatch(r"(\d\d?)\.(discs|streaks|links|counts)", name)
        if layer is None or (
            layer[2] != "counts" and not _fits(rows, layer[2], found.get(f"{layer[1]}.counts"))
        ):
            raise GpusimError("its trails are damaged")
    return found


def _fits(rows: np.ndarray, kind: str, counts: np.ndarray | None) -> bool:
    if counts is None or counts.ndim != 1 or counts.dtype.kind != "i" or rows.dtype != np.float32:
        return False
    if not (
        counts.size and 0 < counts.min() <= counts.max() <= (100 if kind == "links" else MAX_ROWS)
    ):
        return False
    lead_ins = 2 * counts[np.diff(counts, prepend=0) != 0].sum() * (kind == "streaks")
    return rows.shape == (counts.sum() + lead_ins, 8) and len(rows) <= MAX_ROWS
