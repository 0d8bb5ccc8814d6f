"""Encoding beside the simulation, in constant memory."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

MAX_WAITING = 3


class WriterThread:
    """Runs jobs in order on one thread. A job's failure is raised by a later call."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._waiting: deque[Future[None]] = deque()

    def submit(self, job: Callable[[], None]) -> None:
        """Waits while the thread is behind, so that no job is dropped and few are held."""
        while len(self._waiting) >= MAX_WAITING:
            self._waiting.popleft().result()
        self._waiting.append(self._thread.submit(job))

    def finish(self) -> None:
        self._thread.shutdown()
        while self._waiting:
            self._waiting.popleft().result()
