"""How the bodies lie in GPU memory."""

from typing import NamedTuple, Self

import numpy as np

from gpusim.arrays import State
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.picture import Column


class Bodies(NamedTuple):
    """The fields have the names under which the shaders bind them."""

    bodies: Buffer  # x, y, z, mass
    motions: Buffer  # velocity, color
    ids: Buffer

    @classmethod
    def of(cls, device: Device, state: State, dtype: str) -> Self:
        return cls(
            Buffer.of(device, np.column_stack([state["position"], state["mass"]]), dtype),
            Buffer.of(device, np.column_stack([state["velocity"], state["color"]]), dtype),
            Buffer.of(device, state["id"], np.int32),
        )

    @property
    def rows(self) -> int:
        return self.ids.rows

    @property
    def double(self) -> bool:
        return self.bodies.dtype == np.float64

    def read(self) -> State:
        bodies, motions = self.bodies.read(), self.motions.read()
        return {
            "position": bodies[:, :3].copy(),
            "velocity": motions[:, :3].copy(),
            "mass": bodies[:, 3].copy(),
            "id": self.ids.read(),
            "color": motions[:, 3].copy(),
        }

    def view(self, name: str) -> Column:
        buffer, first, width = {
            "position": (self.bodies, 0, 3),
            "velocity": (self.motions, 0, 3),
            "mass": (self.bodies, 3, 1),
            "id": (self.ids, 0, 1),
            "color": (self.motions, 3, 1),
        }[name]
        return buffer.column(first, width)
