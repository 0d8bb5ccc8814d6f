"""The signals that ask a program to stop: Ctrl-C, a job queue's SIGTERM, a closed terminal."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

from gpusim.model.signals import STOP_SIGNALS


def active_stop_signals() -> list[int]:
    """Leaves out those that the program was told to ignore, as `nohup` does with SIGHUP."""
    return [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Does nothing outside the main thread, which alone runs signal handlers."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                # None stands for a handler set outside Python, which could not be put back.
                if (usual := signal.getsignal(number)) is not None:
                    restore.callback(signal.signal, number, usual)
                    signal.signal(number, lambda number, _: handler(number))
        yield


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Make a request to stop wait for the end of the block, which would leave a file spoiled."""
    received: list[int] = []
    try:
        with handling(active_stop_signals(), received.append):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])
