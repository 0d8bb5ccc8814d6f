"""The PPS on the GPU. Particles stay in cell order, and each carries its row."""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np

from gpusim.arrays import State
from gpusim.compute.grid import NeighborGrid
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.model import Clock, Stepper
from gpusim.models.pps import params as pps
from gpusim.models.pps.params import PpsParams
from gpusim.picture import Column

LATTICE_BAND = 2**21  # points measured in one go


class PpsStepper(Stepper):
    def __init__(self, device: Device, params: PpsParams, state: State, clock: Clock) -> None:
        self._device, self._params = device, params
        self._count = len(state["heading"])
        particles = np.empty((self._count, 4), np.float32)
        particles[:, :2], particles[:, 2] = state["position"], state["heading"]
        particles[:, 3] = np.arange(self._count)
        # Rounding may have carried a value up to the end of its range, which is its beginning.
        ends = np.array([*(params.torus or (np.inf, np.inf)), math.tau, np.inf], np.float32)
        particles[particles == ends] = 0
        self._particles = Buffer.of(device, particles, np.float32)
        sensed = np.column_stack([state["neighbors"], state["kind"]])
        self._sensed = Buffer.of(device, sensed, np.int32)
        self._grid = self._grid_for(params.radius)
        self._step = self._grid.kernel("pps/step")
        self._bindings = {
            "alpha": _fraction_of_turn(params.alpha),
            "beta": _fraction_of_turn(params.beta),
            "radius": params.radius,
            "speed": params.speed,
            "sensed": self._sensed,
        }

    def step(self, clock: Clock) -> None:
        self._grid.sort()
        self._grid.visit(self._step, self._count, **self._bindings)

    def read(self) -> State:
        particles = self._particles.read()
        slot_of_row = np.empty(self._count, np.intp)
        slot_of_row[particles[:, 3].astype(np.intp)] = np.arange(self._count)
        particles, sensed = particles[slot_of_row], self._sensed.read()[slot_of_row]
        return {
            "position": particles[:, :2].copy(),
            "heading": particles[:, 2].copy(),
            "neighbors": sensed[:, 0].copy(),
            "kind": sensed[:, 1].copy(),
        }

    def view(self, name: str) -> Column:
        return {
            "position": self._particles.column(0, 2),
            "heading": self._particles.column(2, 1),
            "neighbors": self._sensed.column(0, 1),
            "kind": self._sensed.column(1, 1),
        }[name]

    def measure(self, clock: Clock) -> dict[str, float]:
        tally = Buffer(self._device, np.uint32, 2)
        self._grid.sort()
        self._grid.visit(
            self._grid.kernel("pps/census"), self._count, tally=tally, **self._bindings
        )
        self._grid.count()
        in_cells, in_spores = tally.read()
        return {
            "cells": in_cells / pps.PARTICLES_PER_CELL,
            "spores": in_spores / pps.PARTICLES_PER_SPORE,
            "dhi": self._dense_share(),
        }

    def _dense_share(self) -> float:
        grid, tally = self._lattice_grid, Buffer(self._device, np.uint32, 1)
        grid.count()
        grid.sort()
        columns, rows = math.ceil(self._params.width), math.ceil(self._params.height)
        band = LATTICE_BAND // columns
        for first_row in range(0, rows, band):
            grid.visit(
                grid.kernel("pps/lattice"),
                columns * min(band, rows - first_row),
                columns=columns,
                first_row=first_row,
                reach=pps.DHI_REACH,
                threshold=pps.DHI_THRESHOLD,
                tally=tally,
            )
            self._device.breathe()
        return int(tally.read()[0]) / (columns * rows)

    @cached_property
    def _lattice_grid(self) -> NeighborGrid:
        return self._grid_for(pps.DHI_REACH)

    def _grid_for(self, reach: float) -> NeighborGrid:
        wrap = self._params.boundary == "wrap"
        return NeighborGrid(self._device, self._particles, self._params.world, reach, wrap)


def _fraction_of_turn(degrees: float) -> tuple[int, int]:
    """In 64-bit fixed point, as its high and low words."""
    return divmod(round(Fraction(degrees) / 360 * 2**64) % 2**64, 2**32)
