"""The parameters, arrays and measures of Life."""

import math
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import field_validator

from gpusim.arrays import Array
from gpusim.errors import GpusimError, about
from gpusim.models.life.pattern import LONGEST_SIDE, Pattern
from gpusim.models.life.rle import Rle
from gpusim.models.life.rule import CONWAY, Rule
from gpusim.params import Params, param


class LifeParams(Params):
    width: int = param(
        320, "Width of the board", 1, LONGEST_SIDE, unit="cells", slider=(32, 2048), restarts=True
    )
    height: int = param(
        180, "Height of the board", 1, LONGEST_SIDE, unit="cells", slider=(32, 2048), restarts=True
    )
    rule: str = param(CONWAY, "Numbers of live neighbors for birth and for survival")
    boundary: Literal["wrap", "dead"] = param("wrap", "A torus, or dead cells all around")
    density: float = param(0.35, "Share of live cells in a random start", 0, 1, restarts=True)
    pattern: str = param(
        "", "RLE to center on an empty board, in place of a random start", restarts=True
    )

    @field_validator("rule")
    @classmethod
    def _standard_spelling(cls, rule: str) -> str:
        return str(Rule.parse(rule))

    @field_validator("pattern")
    @classmethod
    def _readable(cls, pattern: str) -> str:
        decoded(pattern)
        return pattern

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height


@lru_cache(maxsize=1)  # every edit of a run checks its parameters again
def decoded(pattern: str) -> Pattern:
    with about("pattern"):
        rle = Rle.split(pattern)
        if rle.rule:
            raise GpusimError("take the rule out of its header, and give it as the parameter rule")
        return rle.pattern()


def at_size(cells: int) -> dict[str, int]:
    """A square board."""
    return dict.fromkeys(("width", "height"), math.isqrt(cells))


ARRAYS = {"cells": Array(("height", "width"), np.uint8, "1 for alive, 0 for dead", 0, 1)}

MEASURES = {
    "population": "Live cells",
    "activity": "Cells that the next step changes",
}
