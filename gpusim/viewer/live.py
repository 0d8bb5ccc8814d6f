"""A simulation that lets the window live while it works."""

import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import replace
from functools import partial
from threading import Thread
from typing import Any, TypeVar

from gpusim.arrays import State
from gpusim.files.sources import Source
from gpusim.simulation import Simulation

T = TypeVar("T")

SLICE = 0.05  # seconds of stepping between two looks at the window


class LiveSimulation(Simulation):
    """Calls `attend` between slices of work. If that returns true, a batch of steps ends early."""

    attend: Callable[[], bool]
    _slice = 1  # steps
    _timed: object = None  # the parameters under which that many filled a slice

    def __init__(self, source: Source, **arguments: Any) -> None:
        super().__init__(source, **arguments)
        shown = self._preset.name.encode(errors="replace").decode()  # a file's may be any bytes
        self._preset = replace(self._preset, name=shown)

    def step(self, count: int = 1) -> None:
        if self.params != self._timed:
            self._slice, self._timed = 1, self.params
        while count:
            steps, started = min(count, self._slice), time.perf_counter()
            self._attended(partial(super().step, steps))
            self.backend.wait()
            fitting = int(steps * SLICE / (time.perf_counter() - started))
            self._slice = max(min(fitting, 4 * self._slice), 1)
            count -= steps
            if self.attend():
                return

    def measure(self) -> dict[str, float]:
        return self._attended(super().measure)

    def start_from(self, arrays: State) -> None:
        """Replace the arrays that the preset gives to a restart, leaving the run as it is."""
        self._preset = replace(self._preset, state=arrays)

    def _attended(self, work: Callable[[], T]) -> T:
        """A GPU step attends whenever it breathes. The reference can't, so it gets a thread."""
        if self.backend.gpu is not None:
            return work()
        outcome: Future[T] = Future()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)

        Thread(target=run, daemon=True).start()  # a daemon, so that quitting needn't wait for it
        while not wait([outcome], SLICE).done:
            self.attend()
        return outcome.result()
