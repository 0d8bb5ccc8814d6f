"""`gpusim play` and `gpusim demo`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import tell
from gpusim.errors import GpusimError
from gpusim.files.sources import DEFAULT_SOURCE, open_source
from gpusim.gl.context import open_device
from gpusim.render.renderer import checked_size

if TYPE_CHECKING:
    from gpusim.viewer.window import Window

Monitor = Annotated[
    int | None, typer.Option("--monitor", metavar="N", help="The display to use; 0 is the primary.")
]


def play(
    source: options.Source = DEFAULT_SOURCE,
    fullscreen: Annotated[bool, typer.Option("--fullscreen", help="Fill the display.")] = False,
    monitor: Monitor = None,
    size: Annotated[str | None, typer.Option(metavar="WxH", help="The window's size.")] = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Open the window. In it, H lists the keys."""
    params, look = options.parse_settings(settings)
    preset, _ = open_source(source, seed=seed, params=params, look=look)
    pixels = checked_size(options.parse_size(size), preset.look.supersample) if size else None

    from gpusim.viewer.app import Viewer
    from gpusim.viewer.live import LiveSimulation

    with _window(source, pixels, monitor, device) as window:
        first = partial(LiveSimulation, source, seed=seed, look=look, **params)
        Viewer(window, first, backend).run(fullscreen=fullscreen)


def demo(
    monitor: Monitor = None,
    seconds: Annotated[float, typer.Option(help="How long each preset plays.")] = 30,
    light: Annotated[bool, typer.Option("--light", help="Use the look for projectors.")] = False,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Tour the best presets of every model, in fullscreen, until Q is pressed."""
    if not seconds >= 1:
        raise GpusimError(f"--seconds {seconds:g}: it should be at least 1")

    from gpusim.viewer.app import Viewer
    from gpusim.viewer.live import LiveSimulation
    from gpusim.viewer.player import PROJECTOR
    from gpusim.viewer.tour import Tour, tour_stops

    source = tour_stops()[0]
    with _window(source, None, monitor, device) as window:
        first = partial(LiveSimulation, source, look=PROJECTOR if light else None)
        Viewer(window, first, backend, Tour(seconds)).run(fullscreen=True)


@contextmanager
def _window(
    source: str, size: tuple[int, int] | None, monitor: int | None, device: int | None
) -> Iterator["Window"]:
    from gpusim.viewer.window import NoDisplayError, Window

    wanted = None if device is None else open_device(device).name
    try:
        window = Window(size, monitor)
    except NoDisplayError as lack:
        command = shlex.join(["gpusim", "record", source, "-o", "run.mp4"])
        raise GpusimError(f"{lack}; to make a video instead, run: {command}") from None
    if wanted not in (None, window.device.name):
        tell(
            f"note: the window runs on {window.device.name}, not on device {device} ({wanted}): "
            "the system chooses a window's GPU"
        )
    try:
        yield window
    finally:
        window.destroy()
