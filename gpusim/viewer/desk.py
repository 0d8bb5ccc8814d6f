"""What the user has asked for, and what the window has to say."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from gpusim.errors import GpusimError


class Message(NamedTuple):
    text: str
    alarm: bool
    until: float


class Desk:
    """Keys and widgets only make requests, because they also work in the middle of a slow step."""

    def __init__(self) -> None:
        self.message = Message("", False, 0)
        self._requests: deque[tuple[Callable[[], object], bool]] = deque()

    @property
    def waiting(self) -> bool:
        return bool(self._requests)

    def ask(self, action: Callable[[], object], *, anytime: bool = False) -> None:
        """`anytime` says that the action leaves the run's state alone, and so needn't wait."""
        self._requests.append((action, anytime))

    def serve(self, *, mid_step: bool = False) -> None:
        """Carry out the requests in order, as far as they may be now."""
        while self._requests and (self._requests[0][1] or not mid_step):
            with self.reporting():
                self._requests.popleft()[0]()

    def tell(self, text: str, *, alarm: bool = False) -> None:
        reading = 3 + len(text) / 15  # seconds
        self.message = Message(text, alarm, time.perf_counter() + reading)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """A refusal inside the block becomes a message, and the window goes on."""
        try:
            yield
        except GpusimError as error:
            self.tell(str(error), alarm=True)
        except MemoryError:
            self.tell("Out of memory; lower the count or the size", alarm=True)
