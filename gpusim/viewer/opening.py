"""Opening the window, for the command line and for `gpusim.play`."""

import reprlib
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from gpusim.files.sources import Source
from gpusim.gpu import nvidia
from gpusim.gpu.context import open_device
from gpusim.model.errors import GpusimError, warn
from gpusim.render.renderer import checked_size
from gpusim.run.backend import Backend
from gpusim.run.simulation import Simulation
from gpusim.viewer.app import Viewer
from gpusim.viewer.opener import Opener
from gpusim.viewer.window import NoDisplayError, Window


def play_in_window(
    source: Source | Simulation,
    each_frame: Callable[[Simulation], object] | None,
    size: tuple[int, int] | None,
    fullscreen: bool,
    arguments: dict[str, Any],
) -> None:
    if each_frame is not None and not callable(each_frame):
        raise GpusimError(f"each_frame should be a function, not {reprlib.repr(each_frame)}")
    pixels, backend = size and checked_size(size), arguments.pop("backend", None)
    with ExitStack() as opened:
        if isinstance(source, Simulation):
            if arguments or backend:
                name = next(iter(arguments), "backend")
                raise GpusimError(f"{name} can't be given for a run that is open; use sim.set")
            source.step(0)
            home, backend = source.run.backend, source.run.backend.name
            window = opened.enter_context(window_for(source.run.preset.name, pixels))
            source.run.move_to(replace(Backend.choose(backend, None), threaded=True))
            opened.callback(source.run.move_to, replace(home, threaded=False))
            first: Callable[[Opener], Simulation] = lambda opener: source  # noqa: E731
        else:
            device = arguments.pop("device", None)
            window = opened.enter_context(window_for(source, pixels, None, device))
            first = lambda opener: opener.open(source, None, **arguments)  # noqa: E731
        viewer = Viewer(window, first, backend or "auto", each_frame=each_frame)
        viewer.run(lambda: False, fullscreen=fullscreen)


@contextmanager
def window_for(
    source: object,
    size: tuple[int, int] | None,
    monitor: int | None = None,
    device: int | None = None,
) -> Iterator[Window]:
    wanted = None if device is None else open_device(device).name
    try:
        window = Window(size, monitor)
    except NoDisplayError as lack:
        command = shlex.join(["gpusim", "record", str(source), "-o", "run.mp4"])
        raise GpusimError(f"{lack}; to make a video instead, run: {command}") from None
    try:
        if wanted not in (None, window.device.name):
            warn(
                f"the window runs on {window.device.name}, not on device {device} ({wanted}): "
                "the system chooses a window's GPU"
            )
        elif window.device.profile.kind == "software" and nvidia.why_unused():
            warn(f"the window runs on the slow {window.device.name}, not on the NVIDIA card")
        yield window
    finally:
        window.destroy()
