"""How far the GPU has come with the work that it was sent."""

import time
from collections import deque

from gpusim.gpu.raw import RawFunctions
from gpusim.model.errors import RunError

SYNC_GPU_COMMANDS_COMPLETE, SYNC_FLUSH_COMMANDS_BIT = 0x9117, 1
TIMEOUT_EXPIRED, WAIT_FAILED = 0x911B, 0x911D
WAIT_NANOSECONDS = 10**9
SUBMISSIONS_AHEAD = 2  # enough to keep the GPU busy, and few enough to stop soon when asked to


class Fences:
    """Numbered fences between the commands."""

    def __init__(self, raw: RawFunctions) -> None:
        self._raw = raw
        self._fences: deque[int] = deque()  # those that the GPU was not yet seen to pass
        self._passed = 0
        self._submissions: deque[int] = deque()
        self.unsent_seconds = 0.0  # an estimate of the work since the last submission
        self.waited_seconds = 0.0

    def mark(self) -> int:
        """Put a fence after the commands so far, and send them."""
        self._fences.append(self._raw.glFenceSync(SYNC_GPU_COMMANDS_COMPLETE, 0))
        self._raw.glFlush()
        return self._passed + len(self._fences)

    def has_passed(self, mark: int, nanoseconds: int = 0) -> bool:
        while self._passed < mark:
            fence = self._fences[0]
            outcome = self._raw.glClientWaitSync(fence, SYNC_FLUSH_COMMANDS_BIT, nanoseconds)
            if outcome == TIMEOUT_EXPIRED:
                return False
            if outcome == WAIT_FAILED:
                raise RunError("the graphics driver stopped answering; start gpusim again")
            self._raw.glDeleteSync(self._fences.popleft())
            self._passed += 1
        return True

    def wait_for(self, mark: int) -> None:
        started = time.perf_counter()
        while not self.has_passed(mark, WAIT_NANOSECONDS):
            pass
        self.waited_seconds += time.perf_counter() - started

    def submit(self) -> None:
        """End a submission. This waits for an earlier one if the CPU is too far ahead."""
        self.unsent_seconds = 0.0
        self._submissions.append(self.mark())
        if len(self._submissions) > SUBMISSIONS_AHEAD:
            self.wait_for(self._submissions.popleft())
