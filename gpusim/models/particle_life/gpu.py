"""Particle Life on the GPU. The grid keeps particles in cell order; their motion stays in rows."""

import numpy as np
from numpy.typing import NDArray

from gpusim.arrays import State
from gpusim.compute.grid import NeighborGrid
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.model import Clock, Stepper
from gpusim.models.particle_life.params import MATRICES, ParticleLifeParams, means, pull_unit
from gpusim.picture import Column


class ParticleLifeStepper(Stepper):
    def __init__(
        self, device: Device, params: ParticleLifeParams, state: State, clock: Clock
    ) -> None:
        self._device, self._count = device, len(state["species"])
        self._matrices = {name: state[name].astype(np.float32) for name in MATRICES}
        position = state["position"].astype(np.float32)
        wrap = params.boundary == "wrap"
        if wrap:  # rounding may have carried a coordinate up to the far edge, which is the near one
            position[position == np.array(params.world, np.float32)] = 0
        particles = np.column_stack([position, state["species"], np.arange(self._count)])
        self._motion = Buffer.of(device, np.hstack([position, state["velocity"]]), np.float32)
        self._species = Buffer.of(device, state["species"], np.int32)
        reach = float(self._matrices["max_radius"].max())
        self._grid = NeighborGrid(
            device, Buffer.of(device, particles, np.float32), params.world, reach, wrap
        )
        self._step = self._grid.kernel("particle_life/step", FLAT_FORCE=params.flat_force)
        unit = pull_unit(self._matrices)
        self._bindings = {
            "rules": Buffer.of(device, _rules(self._matrices, params.flat_force, unit), np.float32),
            "species_count": len(state["attraction"]),
            "pull_unit": unit,
            "kept": 1 - params.friction,
            "motion": self._motion,
        }

    def step(self, clock: Clock) -> None:
        self._grid.sort()
        self._grid.visit(self._step, self._count, **self._bindings)

    def read(self) -> State:
        motion = self._motion.read()
        return {
            "position": motion[:, :2].copy(),
            "velocity": motion[:, 2:].copy(),
            "species": self._species.read(),
            **{name: matrix.copy() for name, matrix in self._matrices.items()},
        }

    def view(self, name: str) -> Column:
        return {
            "position": self._motion.column(0, 2),
            "velocity": self._motion.column(2, 2),
            "species": self._species.column(),
        }[name]

    def measure(self, clock: Clock) -> dict[str, float]:
        tally = Buffer(self._device, np.uint32, 6)
        self._grid.sort()
        census = self._grid.kernel("particle_life/census")
        self._grid.visit(census, self._count, tally=tally, **self._bindings)
        self._grid.count()
        speeds, neighbors, kin = tally.read().view(np.uint64).tolist()
        return means(self._count, speeds / 2**24, neighbors, kin)


def _rules(matrices: State, flat_force: bool, unit: float) -> NDArray[np.float64]:
    """A row for each ordered pair of species, as `particle_life/rules.glsl` describes it."""
    attraction, low, high = (matrices[name].astype(np.float64).ravel() for name in MATRICES)
    if not flat_force:
        attraction *= 2 / np.maximum(high - low, 1e-20)
    return np.column_stack([low, high, 2 * low / (low + 2) / unit, attraction / unit])
