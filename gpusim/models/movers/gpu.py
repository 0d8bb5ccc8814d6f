"""Movers on the GPU: the forces of all pairs, then the move."""

import numpy as np

from gpusim.arrays import State
from gpusim.compute.all_pairs import AllPairs
from gpusim.compute.finite import FiniteWatch
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.model import Clock, Stepper
from gpusim.models.movers import reference
from gpusim.models.movers.params import MoversParams
from gpusim.picture import Column


class MoversStepper(Stepper):
    def __init__(self, device: Device, params: MoversParams, state: State, clock: Clock) -> None:
        self._params = params
        bodies = np.column_stack([state["position"], state["mass"], state["pinned"]])
        self._bodies = Buffer.of(device, bodies, np.float32)
        self._velocities = Buffer.of(device, state["velocity"], np.float32)
        self._colors = Buffer.of(device, state["color"], np.float32)
        self._forces = Buffer(device, np.float32, len(bodies), 4)
        self._pairs = AllPairs(device, "movers/forces", self._bodies)
        self._move = Kernel(device, "movers/move", GROUP_SIZE=64)
        self._watch = FiniteWatch(device, clock.steps)
        self._uniforms = dict(params) | {"stiffness": params.stiffness}
        del self._uniforms["count"]  # of the start: the brush changes the number of rows

    def step(self, clock: Clock) -> None:
        self._pairs.run(self._forces, **self._uniforms)
        self._move.run(
            self._bodies.rows,
            bodies=self._bodies,
            velocities=self._velocities,
            forces=self._forces,
            **self._uniforms,
            **self._watch.over(1),
        )

    def check(self) -> None:
        self._watch.check()

    def read(self) -> State:
        bodies = self._bodies.read()
        return {
            "position": bodies[:, :2].copy(),
            "velocity": self._velocities.read(),
            "mass": bodies[:, 2].copy(),
            "pinned": bodies[:, 3] != 0,
            "color": self._colors.read(),
        }

    def view(self, name: str) -> Column:
        return {
            "position": self._bodies.column(0, 2),
            "velocity": self._velocities.column(),
            "mass": self._bodies.column(2, 1),
            "pinned": self._bodies.column(3, 1),
            "color": self._colors.column(),
        }[name]

    def measure(self, clock: Clock) -> dict[str, float]:
        """Reading the bodies back costs far less than a step over all their pairs."""
        return reference.measure(self._params, self.read(), clock)
