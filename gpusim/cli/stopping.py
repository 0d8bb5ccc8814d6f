"""What commands do when a signal asks them to stop."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from gpusim.files.signals import active_stop_signals, handling

SIGNALED = 128  # a shell reports a signal as this plus its number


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
    """Only notes a signal, so that no step is cut in half, and exits after the block.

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
