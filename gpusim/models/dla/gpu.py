"""Aggregation on the GPU. Its cell lists and nearness grids follow from the discs alone."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpusim.arrays import State
from gpusim.errors import RunError
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.model import Clock, Stepper
from gpusim.models.dla import measures
from gpusim.models.dla.params import DlaParams
from gpusim.models.dla.passes import Passes
from gpusim.models.dla.survey import Survey
from gpusim.picture import Column

STEPS_UNSEEN = 32  # at most, between two looks at the status, each of which ends a submission
FLIGHT_WORDS = 12  # of the struct in `dla/flights.glsl`, which begins with the walker
LINEAGE = ("parent", "arrival", "tree", "generation")


class Status(NamedTuple):
    """The block of that name in `dla/world.glsl`."""

    disc_count: int
    first_new: int
    walker_count: int
    launched: int
    extent_bits: int = 0
    last_arrival: int = 0
    first_beyond: int = 2**31 - 1
    cut_short: int = 0


class DlaStepper(Stepper):
    _most_discs: int
    _most_walkers: int
    _most_extent: float
    _survey: Survey | None = None

    def __init__(self, device: Device, params: DlaParams, state: State, clock: Clock) -> None:
        self._device, self._params = device, params
        count, walkers = len(state["position"]), len(state["launch"])
        self._discs = Buffer(device, np.float32, max(params.max_discs, count), 4)
        self._discs.write(np.column_stack([state["position"], np.arange(count), np.zeros(count)]))
        self._lineage = Buffer(device, np.int32, self._discs.rows, 4)
        self._lineage.write(np.column_stack([state[name] for name in LINEAGE]))
        room = max(params.walkers_allowed(self._discs.rows), walkers)
        flights = np.zeros((room, FLIGHT_WORDS), np.float32)
        flights[:walkers, :3] = np.column_stack([state["walker"], state["heading"]])
        flights[:walkers, 3] = state["launch"].view(np.float32)
        self._walkers = Buffer.of(device, flights, np.float32)
        status = Status(count, 0, walkers, int(state["launched"][0]))
        self._counters = Buffer.of(device, np.array(status), np.int32)
        buffers = {
            "status": self._counters,
            "discs": self._discs,
            "lineage": self._lineage,
            "flights": self._walkers,
        }
        self._passes = Passes(device, params, clock.seed, buffers)
        self._passes.enroll(count)
        self._look()

    def step(self, clock: Clock) -> None:
        params, self._survey = self._params, None
        if params.straight:
            self._passes.drop(clock.steps)
            self._most_discs += params.rate
            self._most_extent += params.rate * 1.01
        else:
            walkers = self._most_walkers
            self._passes.walk(clock.steps, walkers)
            self._most_discs += walkers
            self._most_extent += 1.01
            allowed = params.walkers_allowed(self._most_discs)
            self._most_walkers = max(walkers, min(walkers + params.rate, allowed))
        self._unseen += 1

    def finished(self, clock: Clock) -> bool:
        if self._unseen >= STEPS_UNSEEN or (self._unseen and self._may_be_full()):
            self._look()
        return self._may_be_full() and clock.steps >= self._seen.last_arrival

    def check(self) -> None:
        self._passes.catch_up()

    def read(self) -> State:
        status = self._status()
        lineage = self._lineage.read(status.disc_count)
        walkers = self._walkers.read(status.walker_count)
        return {
            "position": self._discs.read(status.disc_count)[:, :2].copy(),
            **{name: lineage[:, index].copy() for index, name in enumerate(LINEAGE)},
            "walker": walkers[:, :2].copy(),
            "heading": walkers[:, 2].copy(),
            "launch": walkers[:, 3].copy().view(np.int32),
            "launched": np.array([status.launched], np.int32),
        }

    def view(self, name: str) -> Column:
        status = self._status()
        if name == "walker":
            return self._walkers.column(0, 2, status.walker_count)
        if name == "position":
            return self._discs.column(0, 2, status.disc_count)
        return self._lineage.column(LINEAGE.index(name), 1, status.disc_count)

    def measure(self, clock: Clock) -> dict[str, float]:
        return measures.measure(self._params, self.read(), clock)

    def survey(self, clock: Clock) -> Survey:
        self._survey = self._survey or self._surveyed(clock)
        return self._survey

    def _surveyed(self, clock: Clock) -> Survey:
        status = self._status()
        count = status.disc_count
        extent_bits, last_row, deepest = self._passes.survey(clock.steps, count, self._flights)
        flights = self._flights.column(rows=count) if status.last_arrival > clock.steps else None
        rows = self._discs.column(2, 1, count)
        return Survey(_as_float(extent_bits), last_row, deepest, rows, flights)

    def _status(self) -> Status:
        return self._look() if self._unseen else self._seen

    def _look(self) -> Status:
        """Read the counters. Until the next look, each step only raises bounds on them."""
        self._passes.catch_up()
        status = Status(*self._counters.read().tolist())
        if status.cut_short:
            raise RunError(f"{self._device.name} gave up on a long flight; use the CPU backend")
        self._seen, self._unseen = status, 0
        self._most_discs, self._most_walkers = self._seen.disc_count, self._seen.walker_count
        self._most_extent = _as_float(self._seen.extent_bits)
        return self._seen

    def _may_be_full(self) -> bool:
        """Exact just after a look."""
        limit = float(np.float32(self._params.limit))
        return self._most_discs >= self._params.max_discs or self._most_extent > limit

    @cached_property
    def _flights(self) -> Buffer:
        return Buffer(self._device, np.float32, self._discs.rows, 2)


def _as_float(bits: int) -> float:
    return float(np.int32(bits).view(np.float32))
