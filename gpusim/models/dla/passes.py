"""The kernels of aggregation, and the tables that they derive from the discs."""

import math
from itertools import accumulate
from typing import Any

import numpy as np

from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.models.dla import clearance, luck
from gpusim.models.dla.params import CLAIM_REACH, LAUNCH_GAP, MOST_WALKERS, DlaParams

CLAIM_SIDE = 128  # squares, after which the table of claims repeats
ENTRIES = 9  # in the cells' lists, for each disc
ENROLLED_AT_ONCE = 2**18

# On a software driver a dispatch costs as much as a step of a few walkers, so one group takes
# many such steps at once: as many as stay within llvmpipe's limit on a thread's loop turns.
FEW_WALKERS = 256
MOST_TURNS, TURNS_TO_MOVE, TURNS_TO_ENROLL = 2**16 - 1, 32, 1024


class Passes:
    """Runs steps on `buffers`. Some may be put off, so `catch_up` comes before any reading."""

    def __init__(
        self, device: Device, params: DlaParams, seed: int, buffers: dict[str, Buffer]
    ) -> None:
        self._device, self._params = device, params
        tables = _tables(device, params, buffers["discs"].rows, buffers["flights"].rows)
        self._bindings = buffers | tables | _uniforms(params, seed)
        self._owed = range(0)  # the numbers of the steps that are put off

        # Walkers are few, so small groups spread them best. Some passes run as a single group.
        small, self._single = (8, 32) if device.software else (32, 256)
        self._enroll = self._kernel("enroll", small)
        if params.straight:
            self._drop = self._kernel("drop", self._single)
        else:
            self._move = self._kernel("move", small)
            self._give_way = self._kernel("give_way", small)
            self._settle = self._kernel("settle", self._single)

    def enroll(self, count: int) -> None:
        """Fill the tables from the first `count` discs."""
        for skipped in range(0, count, ENROLLED_AT_ONCE):
            self._run(self._enroll, min(count - skipped, ENROLLED_AT_ONCE), skipped=skipped)
            self._device.breathe()

    def drop(self, now: int) -> None:
        """Take a step of straight flights."""
        for done in range(0, self._params.rate, self._single):
            launches = min(self._params.rate - done, self._single)
            self._run(self._drop, launches, now=now)
            self._run(self._enroll, launches)

    def walk(self, now: int, walkers: int) -> None:
        """Take a step of at most that many moving walkers."""
        at_once = self._steps_at_once(walkers)
        if len(self._owed) >= at_once:
            self.catch_up()
        if at_once:
            self._owed = range(now - len(self._owed), now + 1)
        else:
            self._run(self._move, walkers, now=now)
            self._run(self._give_way, walkers)
            self._run(self._settle, self._single, now=now)
            self._run(self._enroll, walkers)

    def catch_up(self) -> None:
        owed, self._owed = self._owed, range(0)
        if owed:
            few = self._kernel("few", self._single)
            self._run(few, self._single, now=owed.start, steps=len(owed))

    def survey(self, now: int, count: int, flights: Buffer) -> list[int]:
        """The block `Survey` of `dla/survey.comp`, which also fills `flights`."""
        found = Buffer(self._device, np.int32, 3)
        self._run(self._kernel("survey", 256), count, now=now, flights=flights, survey=found)
        return list(map(int, found.read()))

    def _steps_at_once(self, walkers: int) -> int:
        if walkers > FEW_WALKERS or not self._device.software:
            return 0
        turns = self._params.moves_per_step * TURNS_TO_MOVE + TURNS_TO_ENROLL
        return MOST_TURNS // (turns * max(math.ceil(walkers / self._single), 1))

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


def _tables(device: Device, params: DlaParams, discs: int, walkers: int) -> dict[str, Any]:
    border = 2 * clearance.SIGHT + 1
    cells = [
        ((params.half_width >> 2 * level) + 2 * border) ** 2 for level in range(clearance.LEVELS)
    ]
    return {
        "trails": Buffer(device, np.float32, walkers * params.moves_per_step, 2),
        "claims": Buffer(device, np.int32, CLAIM_SIDE**2 + 4 * walkers),
        "walker_room": walkers,
        "lists": Buffer(device, np.int32, cells[0]),
        "next_entries": Buffer(device, np.int32, ENTRIES * discs),
        "nearness": Buffer(device, np.int32, sum(cells)),
        "level_start": list(accumulate(cells[:-1], initial=0)),
    }


def _uniforms(params: DlaParams, seed: int) -> dict[str, Any]:
    return dict(params) | {
        "half_width": params.half_width,
        "limit": float(np.float32(params.limit)),
        "moves": params.moves_per_step,
        "wiggle": math.radians(params.wiggle),
        # Rounded up to a value that a random number can take, which a float holds exactly.
        "stickiness": math.ceil(params.stickiness * luck.LEVELS) / luck.LEVELS,
        "crowding_in_1024ths": params.crowding_in_1024ths,
        "seed": divmod(seed, 2**32),
        "skipped": 0,
        "two": 2,
    }
