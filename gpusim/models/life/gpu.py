"""Life on the GPU: 32 cells to a word, stepped from one buffer into another."""

import numpy as np

from gpusim.arrays import State
from gpusim.gl.buffer import Buffer
from gpusim.gl.device import Device
from gpusim.gl.kernel import Kernel
from gpusim.model import Clock, Stepper
from gpusim.models.life.packing import packed, unpacked
from gpusim.models.life.params import LifeParams
from gpusim.models.life.rule import Rule
from gpusim.picture import Column

WORDS_PER_COUNTER = 32  # that one thread of the census adds up


class LifeStepper(Stepper):
    def __init__(self, device: Device, params: LifeParams, state: State, clock: Clock) -> None:
        self._device, self._size = device, params.size
        words, rule = packed(state["cells"]), Rule.parse(params.rule)
        self._board = Buffer.of(device, words.ravel(), np.uint32)
        self._next = Buffer(device, np.uint32, words.size)
        strip = 16 if device.software else 4  # rows for a thread; a GPU wants many threads
        self._threads = words.shape[1] * -(-params.height // strip)
        self._step = Kernel(
            device,
            "life/step",
            STRIP=strip,
            WRAP=params.boundary == "wrap",
            BIRTH=sum(1 << count for count in rule.birth),
            SURVIVAL=sum(1 << count for count in rule.survival),
        )

    def step(self, clock: Clock) -> None:
        self._fill_next()
        self._board, self._next = self._next, self._board

    def read(self) -> State:
        width, height = self._size
        return {"cells": unpacked(self._board.read().reshape(height, -1), width)}

    def view(self, name: str) -> Column:
        return self._board.column()

    def measure(self, clock: Clock) -> dict[str, float]:
        self._fill_next()
        tally, words = Buffer(self._device, np.uint32, 2), self._board.rows
        Kernel(self._device, "life/census").run(
            -(-words // WORDS_PER_COUNTER),
            board=self._board,
            next=self._next,
            words=words,
            tally=tally,
        )
        population, activity = tally.read()
        return {"population": population, "activity": activity}

    def _fill_next(self) -> None:
        self._step.run(self._threads, board=self._board, next=self._next, size=self._size)
