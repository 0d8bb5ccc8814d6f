"""Pattern files as presets, and a board as a file that Golly reads."""

import io
import re
import reprlib
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from gpusim.model.arrays import State
from gpusim.model.errors import GpusimError
from gpusim.model.model import FileFormat
from gpusim.model.text import one_line
from gpusim.models.life import plaintext
from gpusim.models.life.params import LifeParams
from gpusim.models.life.pattern import Pattern, require_within_limit
from gpusim.models.life.rle import Rle, encode
from gpusim.models.life.rulestring import CONWAY, Rulestring, without_spaces

MARGIN = 300  # free cells on each side of the starting board
FRAMED_MARGIN = 40  # of those, what the camera shows at first
MAX_TITLE_LENGTH = 100
BOUNDARIES = {"T": "wrap", "P": "dead"}  # Golly's letters for a torus and a bounded plane
LOOK = {"palette": "abyss", "fade": 0.08, "glow": 0.6, "steps_per_frame": 0.5}

Parsed = tuple[Pattern, dict[str, Any]]  # with the parameters that its file sets


def read(parse: Callable[[str], Parsed], data: bytes, given: Mapping[str, Any]) -> dict[str, Any]:
    # Only comments hold anything but ASCII, and they come in any encoding.
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", errors="replace").read()
    if "\0" in text:
        raise GpusimError("it is not plain text; save it as UTF-8")
    if not text.strip():
        raise GpusimError("it is empty")
    pattern, params = parse(text)
    live = pattern.cropped().size
    params.setdefault("boundary", "dead" if {"width", "height"} & given.keys() else "open")
    for side, length in zip(("width", "height"), live, strict=True):
        if side in given:
            params[side] = given[side]
        elif side not in params:
            params[side] = length + 2 * MARGIN
            require_within_limit(f"with {MARGIN} free cells on each side, its {side}", params[side])
    size = LifeParams.parse(params).size
    pattern.placed(size)  # so that a refusal names the file
    zoom = min(side / (length + 2 * FRAMED_MARGIN) for side, length in zip(size, live, strict=True))
    name = re.search(r"(?mi)^(?:#N[ \t]|(?:!|#D)[ \t]*Name:)(.*)", text)
    return {
        "title": _tidy_title(name[1]) if name else "",
        "params": {"pattern": encode(pattern.board())} | params,
        "look": LOOK | ({} if pattern.size == size else {"zoom": round(max(zoom, 1), 2)}),
    }


def write_rle(params: LifeParams, state: State, title: str, steps: int) -> bytes:
    """The rule names a board that has edges, so that the run goes on alike in other programs."""
    cells, rule = state["cells"], params.rule
    if params.boundary != "open":
        letter = next(letter for letter, name in BOUNDARIES.items() if name == params.boundary)
        rule += f":{letter}{params.width},{params.height}"
    elif cells.any():
        rows, columns = np.flatnonzero(cells.any(axis=1)), np.flatnonzero(cells.any(axis=0))
        cells = cells[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    name = f"#N {_tidy_title(title)}\n" if title else ""
    generation, extended = steps + params.odd_start, ""
    if Rulestring.parse(params.rule).alternates:  # Golly reads this from the first line only
        left, top = (-(side // 2) for side in cells.shape[::-1])
        extended = f"#CXRLE Pos={left},{top} Gen={generation}\n"
    return (extended + name + encode(cells, rule)).encode()


def _rle(text: str) -> Parsed:
    rle = Rle.split(text)
    params = _rule_and_board(rle.rule or _after("#r", text) or CONWAY)
    if re.match(r"#CXRLE.*\bGen *= *[0-9,]*[13579](?![0-9,])", text):
        params["odd_start"] = True
    pattern = rle.pattern()
    if "width" not in params:
        return pattern.cropped(), params
    # Between dead edges the place matters. Golly counts it from the middle of the board.
    position = re.search(r"(?m)^#CXRLE.*\bPos *= *(-?\d{1,9}) *, *(-?\d{1,9})\b", text)
    if position and params["boundary"] == "dead":
        width, height = params["width"], params["height"]
        corner = int(position[1]) + width // 2, int(position[2]) + height // 2
        pattern = pattern.placed((width, height), corner)
    return pattern, params


def _cells(text: str) -> Parsed:
    return plaintext.read_cells(text), {}


def _lif(text: str) -> Parsed:
    version = _after("(?i:#Life)", text)
    if version not in ("1.05", "1.06"):
        if Rle.split(text).size != (0, 0):  # Golly's own collection has RLE under this suffix
            return _rle(text)
        raise GpusimError("it should start with #Life 1.05 or #Life 1.06")
    params = _rule_and_board(_after("#[Rr]", text) or CONWAY)
    return (plaintext.read_life_105 if version == "1.05" else plaintext.read_life_106)(text), params


def _rule_and_board(text: str) -> dict[str, Any]:
    """The parameters that a rule such as `B3/S23:T31,20` sets."""
    name, _, grid = text.partition(":")
    if not grid:
        return {"rule": str(Rulestring.parse(name))}
    match = re.fullmatch(
        r"([TP])([1-9]\d{0,17})(?:,([1-9]\d{0,17}))?", without_spaces(grid).upper()
    )
    if match is None:
        raise GpusimError(
            f"the grid of {reprlib.repr(text)} is not supported; a board is a finite torus "
            "(:T31,20) or has dead edges (:P31,20)"
        )
    width, height = int(match[2]), int(match[3] or match[2])
    require_within_limit("the grid's side", max(width, height))
    board = {"boundary": BOUNDARIES[match[1]], "width": width, "height": height}
    return {"rule": str(Rulestring.parse(name))} | board


def _after(marker: str, text: str) -> str:
    """The rest of the first line that starts with `marker` and a space."""
    found = re.search(rf"(?m)^[ \t]*{marker}[ \t](.*)", text)
    return found[1].strip() if found else ""


def _tidy_title(title: str) -> str:
    return one_line(title.strip()[:MAX_TITLE_LENGTH])


FORMATS: dict[str, FileFormat[LifeParams]] = {
    ".rle": FileFormat(partial(read, _rle), write_rle),
    ".cells": FileFormat(partial(read, _cells)),
    ".lif": FileFormat(partial(read, _lif)),
}
