"""Aggregation on the GPU. Its cell lists and nearness grids follow from the discs alone."""

import math
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from gpusim.arrays import State
from gpusim.errors import RunError
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.model import Clock, Stepper
from gpusim.models.dla import clearance, luck, measures
from gpusim.models.dla.params import CLAIM_REACH, LAUNCH_GAP, MOST_WALKERS, DlaParams
from gpusim.models.dla.survey import Survey
from gpusim.picture import Column

CLAIM_SIDE = 128  # squares, after which the table of claims repeats
ENROLLED_AT_ONCE = 2**18
STEPS_UNSEEN = 32  # at most, between two looks at the status, each of which ends a submission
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
        self._discs.write(np.pad(state["position"], ((0, 0), (0, 2))))
        self._lineage = Buffer(device, np.int32, self._discs.rows, 4)
        self._lineage.write(np.column_stack([state[name] for name in LINEAGE]))
        room = max(params.walkers_allowed(self._discs.rows), walkers)
        self._walkers = Buffer(device, np.float32, room, 4)
        motion = np.column_stack([state["walker"], state["heading"]]).astype(np.float32)
        self._walkers.write(np.column_stack([motion, state["launch"].view(np.float32)]))
        status = Status(count, 0, walkers, int(state["launched"][0]))
        self._counters = Buffer.of(device, np.array(status), np.int32)
        self._bindings = self._grids() | self._uniforms(clock)

        # Walkers are few, so small groups spread them best. Two passes run as one group.
        small, single = (8, 32) if device.software else (32, 256)
        self._enroll = self._kernel("enroll", small)
        if params.straight:
            self._drop = self._kernel("drop", single)
        else:
            self._move = self._kernel("move", small)
            self._give_way = self._kernel("give_way", small)
            self._settle = self._kernel("settle", single)
        for skipped in range(0, count, ENROLLED_AT_ONCE):
            self._run(self._enroll, min(count - skipped, ENROLLED_AT_ONCE), skipped=skipped)
            device.breathe()
        self._look()

    def step(self, clock: Clock) -> None:
        params = self._params
        self._bindings["now"], self._survey = clock.steps, None
        if params.straight:
            for done in range(0, params.rate, self._drop.group_size):
                launches = min(params.rate - done, self._drop.group_size)
                self._run(self._drop, launches)
                self._run(self._enroll, launches)
            self._most_discs += params.rate
            self._most_extent += params.rate * 1.01
        else:
            walkers = self._most_walkers
            self._run(self._move, walkers)
            self._run(self._give_way, walkers)
            self._run(self._settle, self._settle.group_size)
            self._run(self._enroll, walkers)
            self._most_discs += walkers
            self._most_extent += 1.01
            allowed = params.walkers_allowed(self._most_discs)
            self._most_walkers = max(walkers, min(walkers + params.rate, allowed))
        self._unseen += 1

    def finished(self, clock: Clock) -> bool:
        if self._unseen >= STEPS_UNSEEN or (self._unseen and self._may_be_full()):
            self._look()
        return self._may_be_full() and clock.steps >= self._seen.last_arrival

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
        status, found = self._status(), Buffer(self._device, np.int32, 3)
        kernel, count = self._kernel("survey", 256), status.disc_count
        self._run(kernel, count, now=clock.steps, flights=self._flights, survey=found)
        extent_bits, last_row, deepest = found.read().tolist()
        flights = self._flights.column(rows=count) if status.last_arrival > clock.steps else None
        rows = self._discs.column(2, 1, count)
        return Survey(_as_float(extent_bits), last_row, deepest, rows, flights)

    def _status(self) -> Status:
        return self._look() if self._unseen else self._seen

    def _look(self) -> Status:
        """Read the counters. Until the next look, each step only raises bounds on them."""
        status = Status(*self._counters.read().tolist())
        if status.cut_short:
            raise RunError(f"{self._device.name} gave up on a long flight; use the CPU backend")
        self._seen, self._unseen = status, 0
        self._most_discs, self._most_walkers = self._seen.disc_count, self._seen.walker_count
        self._most_extent = _as_float(self._seen.extent_bits)
        return self._seen

    def _may_be_full(self) -> bool:
        """Exact just after a look."""
        limit = self._bindings["limit"]
        return self._most_discs >= self._params.max_discs or self._most_extent > limit

    @cached_property
    def _flights(self) -> Buffer:
        return Buffer(self._device, np.float32, self._discs.rows, 2)

    def _grids(self) -> dict[str, Any]:
        room = self._walkers.rows
        border = 2 * clearance.SIGHT + 1
        sizes = [
            ((self._params.half_width >> 2 * level) + 2 * border) ** 2
            for level in range(clearance.LEVELS)
        ]
        return {
            "status": self._counters,
            "discs": self._discs,
            "new_discs": self._discs,
            "lineage": self._lineage,
            "walkers": self._walkers,
            "moved": Buffer(self._device, np.float32, room, 4),
            "fates": Buffer(self._device, np.int32, room, 2),
            "trails": Buffer(self._device, np.float32, room * self._params.moves_per_step, 2),
            "claims": Buffer(self._device, np.float32, 4 * room, 4),
            "squares": Buffer(self._device, np.int32, CLAIM_SIDE**2),
            "walker_room": room,
            "lists": Buffer(self._device, np.int32, sizes[0]),
            "next_entries": Buffer(self._device, np.int32, 9 * self._discs.rows),
            "nearness": Buffer(self._device, np.int32, sum(sizes)),
            "level_start": list(accumulate(sizes[:-1], initial=0)),
        }

    def _uniforms(self, clock: Clock) -> dict[str, Any]:
        params = self._params
        return dict(params) | {
            "half_width": params.half_width,
            "limit": float(np.float32(params.limit)),
            "moves": params.moves_per_step,
            "wiggle": math.radians(params.wiggle),
            # Rounded up to a value that a random number can take, which a float holds exactly.
            "stickiness": math.ceil(params.stickiness * luck.LEVELS) / luck.LEVELS,
            "crowding_in_1024ths": params.crowding_in_1024ths,
            "seed": divmod(clock.seed, 2**32),
            "now": clock.steps,
            "skipped": 0,
            "two": 2,
        }

    def _kernel(self, name: str, group_size: int) -> Kernel:
        return Kernel(
            self._device,
            f"dla/{name}",
            GROUP_SIZE=group_size,
            LINE=self._params.line,
            BROWNIAN=self._params.brownian,
            LEVELS=clearance.LEVELS,
            SIGHT=clearance.SIGHT,
            LAUNCH_GAP=LAUNCH_GAP,
            CLAIM_SIDE=CLAIM_SIDE,
            CLAIM_REACH=CLAIM_REACH,
            MOST_WALKERS=MOST_WALKERS,
        )

    def _run(self, kernel: Kernel, threads: int, **values: Any) -> None:
        kernel.run(threads, **(self._bindings | values))


def _as_float(bits: int) -> float:
    return float(np.int32(bits).view(np.float32))
