"""The parameters, arrays and measures of movers."""

from typing import Self

import numpy as np
from pydantic import model_validator

from gpusim.core.arrays import Array
from gpusim.core.errors import GpusimError
from gpusim.core.params import Params, param

LIGHTEST = 1e-6  # a force is divided by the mass


class MoversParams(Params):
    count: int = param(
        7, "Movers and attractors together", 0, 2**20, slider=(2, 100), restarts=True
    )
    g: float = param(1.0, "Strength of the pull", 0, 1e4, slider=(0, 5))
    min_distance: float = param(
        5.0, "Nearer than this, the pull grows no more", 0.01, 1e6, unit="units", slider=(1, 25)
    )
    max_distance: float = param(
        25.0, "Farther than this, it falls no more", 0.01, 1e6, unit="units", slider=(25, 200)
    )
    repulsion_radius: float = param(
        50.0, "Movers nearer than this push each other", 0, 1e6, unit="units", slider=(0, 200)
    )
    repulsion_force: float = param(
        0.5,
        "The push at that radius",
        0,
        1e6,
        slider=(0, 10),
        only_if=lambda p: p.repulsion_radius > 0,
    )
    attractors: int = param(
        1, "How many of the bodies are pinned", 0, 2**20, slider=(0, 12), restarts=True
    )
    rings: int = param(1, "Circles that the movers start on", 1, 100, slider=(1, 6), restarts=True)
    radius: float = param(
        100.0, "Radius of the outer circle", 1, 1e6, unit="units", slider=(20, 400), restarts=True
    )
    attractor_radius: float = param(
        0.0,
        "Radius of the attractors' circle",
        0,
        1e6,
        unit="units",
        slider=(0, 400),
        restarts=True,
        only_if=lambda p: p.attractors > 0,
    )
    speed: float = param(
        1.0,
        "Speed along the circles",
        -1e4,
        1e4,
        unit="units/step",
        slider=(-10, 10),
        restarts=True,
    )
    mover_mass: float = param(10.0, "Mass of a mover", LIGHTEST, 1e6, slider=(1, 50), restarts=True)
    attractor_mass: float = param(
        100.0,
        "Mass of an attractor",
        LIGHTEST,
        1e6,
        slider=(1, 500),
        restarts=True,
        only_if=lambda p: p.attractors > 0,
    )
    nudge: float = param(
        0.001,
        "How far the first mover is out of place, which ends the symmetry",
        0,
        1e3,
        unit="units",
        slider=(0, 1),
        restarts=True,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.min_distance > self.max_distance:
            raise GpusimError(
                f"min_distance = {self.min_distance:g} is beyond "
                f"max_distance = {self.max_distance:g}"
            )
        return self

    @property
    def stiffness(self) -> float:
        """The push per unit of distance. Within a radius too small to square, there is none."""
        return self.repulsion_force / max(self.repulsion_radius, 1e-20)


ARRAYS = {
    "position": Array(("count", 2), np.float64, "x, y, with y up"),
    "velocity": Array(("count", 2), np.float64, "Units per step"),
    "mass": Array(
        ("count",), np.float64, "How hard it pulls, and resists a push", LIGHTEST / 2, 1e15
    ),
    "pinned": Array(("count",), np.bool_, "True for an attractor, which pulls but never moves"),
    "color": Array(("count",), np.float64, "Place along the palette, 0 to 1", 0, 1, label=True),
}

MEASURES = {
    "kinetic_energy": "The movers' sum of m v^2 / 2",
    "spread": "Their root-mean-square distance from the origin",
    "asymmetry": "Scatter of those distances, over the spread: 0 while a single ring holds",
}
