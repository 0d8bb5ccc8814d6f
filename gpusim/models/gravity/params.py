"""The parameters, arrays and measures of gravity."""

from typing import Literal, Self

import numpy as np
from pydantic import model_validator

from gpusim.arrays import Array
from gpusim.errors import GpusimError
from gpusim.params import Params, param


class GravityParams(Params):
    count: int = param(20, "Bodies at the start", 0, 2**24, slider=(2, 30_000), restarts=True)
    g: float = param(20.0, "The gravitational constant", 0, 1e6, slider=(0, 50))
    dt: float = param(0.1, "The time that one step takes", 1e-9, 1e6, slider=(0.0001, 1))
    softening: float = param(
        1.0, "Distance within which the pull eases off", 0, 1e9, unit="units", slider=(0, 20)
    )
    integrator: Literal["leapfrog", "euler"] = param(
        "leapfrog", "Drift, kick, drift; or v += a dt, then x += v dt"
    )
    dtype: Literal["float32", "float64"] = param("float32", "Precision on the GPU")
    solver: Literal["direct", "tree"] = param(
        "direct", "Sum every pair, or let far groups act as one"
    )
    theta: float = param(0.7, "The tree's opening angle: smaller is truer and slower", 0, 1)
    merge_radius: float = param(
        0.0, "Bodies nearer than this become one; 0 is off", 0, 1e9, unit="units", slider=(0, 10)
    )
    keep_centered: bool = param(False, "Move the center of mass to the origin after each step")
    start: Literal["random", "symmetric", "disc", "collision", "plummer"] = param(
        "random",
        "Scattered bodies, the same with twins, a galaxy, two that meet, or a star cluster",
        restarts=True,
    )
    radius: float = param(
        100.0,
        "Half the height of the view, which the start fills",
        1e-3,
        1e15,
        unit="units",
        slider=(1, 300),
        restarts=True,
    )
    max_mass: float = param(
        50.0, "Scattered bodies weigh 1 to this + 1", 0, 1e12, slider=(0, 200), restarts=True
    )
    max_speed: float = param(
        10.0, "Their greatest speed along each axis", 0, 1e9, slider=(0, 20), restarts=True
    )
    total_mass: float = param(
        1000.0, "Mass of the galaxies or the cluster", 1e-6, 1e15, slider=(1, 5000), restarts=True
    )
    core_share: float = param(
        0.86, "Share of a galaxy's mass in its central body", 0, 0.999, restarts=True
    )
    arms: float = param(
        0.17, "Strength of the two-armed wave that a galaxy starts with", 0, 0.3, restarts=True
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.solver == "tree" and self.dtype != "float32":
            raise GpusimError('solver = "tree" computes in float32; for float64, use "direct"')
        return self

    @property
    def drifts(self) -> tuple[float, float]:
        """How long bodies coast before and after the kick."""
        return (self.dt / 2, self.dt / 2) if self.integrator == "leapfrog" else (0.0, self.dt)

    @property
    def starry(self) -> bool:
        """Whether the start is a swarm of stars in 3D, rather than a few bodies in a plane."""
        return self.start not in ("random", "symmetric")


ARRAYS = {
    "position": Array(("count", 3), np.float64, "x, y, z, with y up", accepts_flat=True),
    "velocity": Array(("count", 3), np.float64, "Units per unit of time", accepts_flat=True),
    "mass": Array(("count",), np.float64, "A body of mass 0 is pulled, and pulls nothing", low=0),
    "id": Array(("count",), np.int32, "Names a body, whose row changes when others merge", low=0),
    "color": Array(("count",), np.float64, "Place along the palette, 0 to 1", 0, 1),
}

MEASURES = {
    "bodies": "Bodies that have not been absorbed",
    "energy": "Kinetic plus potential energy, with the softening",
    "momentum": "Length of the total momentum",
    "angular_momentum": "Length of the total angular momentum about the origin",
}
