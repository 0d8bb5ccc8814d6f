"""Long work is a generator that yields between its slices, so its caller decides when it goes on.

A script runs it to the end, and takes Ctrl-C between two slices. The window draws between them.
"""

from collections.abc import Callable, Generator
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeAlias, TypeVar

from gpusim.model import signals

T = TypeVar("T")
Work: TypeAlias = Generator[None, None, T]

SLICE_SECONDS = 0.05  # of work on the CPU


def finish(work: Work[T], between_slices: Callable[[], None] | None = None) -> T:
    """The result of `work`. Deferred signals are handled between its slices."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value
        signals.deliver()
        if between_slices is not None:
            between_slices()


def in_one_slice(function: Callable[[], T]) -> Work[T]:
    yield from ()
    return function()


def in_thread(function: Callable[[], T]) -> Work[T]:
    """Run a function that can't pause in a thread. It must change nothing, as it may go unused."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(function())
        except Exception as error:
            outcome.set_exception(error)

    Thread(target=run, daemon=True).start()  # a daemon, so that quitting needn't wait for it
    while not wait([outcome], SLICE_SECONDS).done:
        yield
    return outcome.result()
