"""Putting off Ctrl-C and other signals until the state is consistent."""

# The functions of `signal` wrap these, and take ten times as long: as long as a small step.
import _signal as signal  # type: ignore[import-not-found]
import threading
from collections.abc import Callable
from contextlib import ExitStack
from types import FrameType
from typing import Any

STOP_SIGNALS: list[int] = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # the last two depend on the system
    if hasattr(signal, name)
]
# Those whose Python handlers commonly raise.
_SIGNALS = STOP_SIGNALS + ([signal.SIGALRM] if hasattr(signal, "SIGALRM") else [])
_MAIN = threading.main_thread

_arrived: list[Callable[[], object]] = []
_replaced: dict[int, Any] = {}  # the handlers from before the outermost block
_depth = 0


class DeferredSignals:
    """Inside this block, which nests, handlers wait for its end or for `deliver`.

    With `fatal_too`, a request to stop also waits if it has no handler, and would end the process.
    Python runs handlers in the main thread only, so other threads have nothing to defer.
    """

    def __init__(self, *, fatal_too: bool = False) -> None:
        self._fatal = STOP_SIGNALS if fatal_too else []

    def __enter__(self) -> None:
        global _depth
        if threading.current_thread() is not _MAIN():
            return
        if not _depth:
            for number in _SIGNALS:
                if callable(handler := signal.getsignal(number)) and handler is not _defer:
                    _replaced[number] = handler
                    signal.signal(number, _defer)
        for number in self._fatal:
            if signal.getsignal(number) == signal.SIG_DFL:
                _replaced[number] = signal.SIG_DFL
                signal.signal(number, _defer)
        _depth += 1

    def __exit__(self, *_: object) -> None:
        global _depth
        if threading.current_thread() is not _MAIN():
            return
        _depth -= 1
        if not _depth:
            for number in list(_replaced):
                if (current := signal.signal(number, _replaced[number])) is not _defer:
                    signal.signal(number, current)  # the block has set a handler of its own
                del _replaced[number]
            deliver()


def deliver() -> None:
    """Run the handlers of the signals that have arrived. If one raises, the others still run."""
    if _arrived and threading.current_thread() is _MAIN():
        with ExitStack() as handlers:
            while _arrived:
                handlers.callback(_arrived.pop())


def _defer(number: int, frame: FrameType | None) -> None:
    handler = _replaced[number] if callable(_replaced[number]) else _end_process
    if _depth:
        _arrived.append(lambda: handler(number, frame))
    else:
        handler(number, frame)


def _end_process(number: int, frame: FrameType | None) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
