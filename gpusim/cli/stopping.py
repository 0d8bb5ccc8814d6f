"""What commands do when asked to stop: by Ctrl-C, a job queue's SIGTERM, or a closed terminal."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

import typer

from gpusim.model.signals import STOP_SIGNALS

SIGNALED = 128  # a shell reports a signal as this plus its number


def active_stop_signals() -> list[int]:
    """List the stop signals, but for any that are ignored, as `nohup` does with SIGHUP."""
    return [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]


@contextmanager
def handling(numbers: Iterable[int], handler: Callable[[int], None]) -> Iterator[None]:
    """Set a handler for the block.

    Only the main thread runs handlers, so elsewhere this does nothing.
    """
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                # None stands for a handler set outside Python, which could not be put back.
                if (usual := signal.getsignal(number)) is not None:
                    restore.callback(signal.signal, number, usual)
                    signal.signal(number, lambda number, _: handler(number))
        yield


@contextmanager
def interrupting_signals() -> Iterator[None]:
    """Make the other signals act as Ctrl-C, which closes files and frees locks. A second kills."""
    received: list[int] = []

    def interrupt(number: int) -> None:
        received.append(number)
        signal.signal(number, signal.SIG_DFL)
        raise KeyboardInterrupt

    try:
        with handling(set(active_stop_signals()) - {signal.SIGINT}, interrupt):
            yield
    except (SystemExit, KeyboardInterrupt):
        if not received:
            raise
        raise SystemExit(SIGNALED + received[0]) from None


@contextmanager
def noted_signals() -> Iterator[list[int]]:
    """Note a signal without acting on it, so that no step is cut in half, and exit after the block.

    A second one acts at once.
    """
    received: list[int] = []
    usual = {each: signal.getsignal(each) for each in {signal.SIGINT, *active_stop_signals()}}

    def note(number: int) -> None:
        received.append(number)
        signal.signal(number, usual[number])

    with handling(usual, note):
        yield received
    if received:
        raise typer.Exit(SIGNALED + received[0])
