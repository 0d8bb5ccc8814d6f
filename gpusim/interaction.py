"""What a model offers the pointer: a brush that edits, and an inspector that explains."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from gpusim.arrays import State
from gpusim.params import Params

Point: TypeAlias = NDArray[np.float64]  # x, y, z in world units


@dataclass(frozen=True)
class Stroke:
    """A move of the pointer with its button down, on the world's z = 0 plane."""

    start: Point
    end: Point
    inverted: bool  # Shift is held: erase rather than draw, repel rather than attract
    random: np.random.Generator


@dataclass(frozen=True)
class Brush:
    """`apply(params, state, settings, stroke)` returns the arrays that it changes.

    An aimed brush gets one stroke, from press to release. Any other gets a stroke on each frame
    while the button is down, from where the last one ended.
    """

    help: str
    settings: type[Params]
    apply: Callable[[Any, State, Any, Stroke], State]
    aimed: bool = False


@dataclass(frozen=True)
class Line:
    """A path through (n, 2) or (n, 3) points."""

    points: NDArray[np.float64]
    tone: Literal["plain", "first", "second"] = "plain"
    arrow: bool = False


@dataclass(frozen=True)
class Circle:
    center: NDArray[np.float64]
    radius: float  # world units; the window keeps a circle large enough to see
    tone: Literal["plain", "first", "second"] = "plain"


@dataclass(frozen=True)
class Inspection:
    focus: NDArray[np.float64]  # what the camera follows
    shapes: Sequence[Line | Circle]
    text: str


def row_numbers(state: State) -> NDArray[Any]:
    return np.arange(len(state["position"]))


@dataclass(frozen=True)
class Inspector:
    """`explain(params, state, rows)` describes the picked rows of `position`: 1 to `picks`."""

    help: str
    explain: Callable[[Any, State, Sequence[int]], Inspection]
    picks: int = 1
    identities: Callable[[State], NDArray[Any]] = row_numbers  # what a pick holds on to
