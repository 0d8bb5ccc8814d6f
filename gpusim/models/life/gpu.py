"""Life on the GPU: 32 cells to a word, stepped from one buffer into another."""

import numpy as np

from gpusim.arrays import State
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.model import Clock, Stepper
from gpusim.models.life.packing import BLOCK, packed, padded_width, unpacked
from gpusim.models.life.params import LifeParams
from gpusim.models.life.rule import Rule
from gpusim.picture import Column

CENSUS_BLOCKS = 16  # that one thread adds up


class LifeStepper(Stepper):
    def __init__(self, device: Device, params: LifeParams, state: State, clock: Clock) -> None:
        self._device, self._width = device, params.width
        self._board = Buffer.of(device, packed(state["cells"]), np.uint32)
        self._next = Buffer(device, np.uint32, self._board.rows, 4)
        rule, columns = Rule.parse(params.rule), padded_width(params.width) // BLOCK
        strip = 32 if device.software else 2  # rows for a thread; a GPU wants many threads
        self._threads = columns * -(-params.height // strip)
        self._step = Kernel(
            device,
            "life/step",
            GROUP_SIZE=64,
            STRIP=strip,
            WRAP=params.boundary == "wrap",
            BIRTH=sum(1 << count for count in rule.birth),
            SURVIVAL=sum(1 << count for count in rule.survival),
        )
        last_bit = (params.width - 1) % BLOCK
        self._layout = {
            "columns": columns,
            "rows": params.height,
            "edge_cell": _words(1 << last_bit),
            "edge_inside": _words((2 << last_bit) - 1),
        }

    def step(self, clock: Clock) -> None:
        self._fill_next()
        self._board, self._next = self._next, self._board

    def read(self) -> State:
        return {"cells": unpacked(self._board.read(), self._width)}

    def view(self, name: str) -> Column:
        return self._board.column()

    def measure(self, clock: Clock) -> dict[str, float]:
        self._fill_next()
        tally, blocks = Buffer(self._device, np.uint32, 2), self._board.rows
        Kernel(self._device, "life/census").run(
            -(-blocks // CENSUS_BLOCKS),
            board=self._board,
            next=self._next,
            blocks=blocks,
            tally=tally,
        )
        population, activity = tally.read()
        return {"population": population, "activity": activity}

    def _fill_next(self) -> None:
        self._step.run(self._threads, board=self._board, next=self._next, **self._layout)


def _words(block: int) -> tuple[int, ...]:
    return tuple(block >> shift & 0xFFFFFFFF for shift in range(0, BLOCK, 32))
