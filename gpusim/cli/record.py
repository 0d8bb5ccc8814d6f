"""`gpusim record`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.printing import progress_bar, tell
from gpusim.errors import GpusimError
from gpusim.look import FRAME_RATE
from gpusim.record import check_destination, checked_fps
from gpusim.record import record as record_frames

DEFAULT_SECONDS = 10
GIF_FPS = 25


def record(
    source: options.Source,
    output: Annotated[
        Path,
        typer.Option(
            "-o", "--output", help="A .mp4, .webm, .gif, .png (the last frame) or folder."
        ),
    ],
    frames: Annotated[int | None, typer.Option(help="Length in frames.")] = None,
    seconds: Annotated[float | None, typer.Option(help="Length in seconds.  [default: 10]")] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="Size in pixels.")] = "1280x720",
    fps: Annotated[
        float | None, typer.Option(help="Frames a second.  [default: 60; GIF 25]")
    ] = None,
    skip: Annotated[int, typer.Option(metavar="STEPS", min=0, help="Steps to take first.")] = 0,
    loop: Annotated[bool, typer.Option("--loop", help="Blend the end into the start.")] = False,
    overwrite: options.Overwrite = False,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Write a video or pictures. It needs no display, and drops no frame."""
    default_fps = GIF_FPS if output.suffix.lower() == ".gif" else FRAME_RATE
    rate = checked_fps(default_fps if fps is None else fps)
    count = _frame_count(frames, seconds, rate)
    pixels = options.parse_size(size)
    check_destination(output, overwrite=overwrite)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # close the file, as Ctrl-C does
    with (
        options.open_simulation(source, settings, seed, backend, device) as sim,
        progress_bar(output.name, count) as progress,
    ):
        record_frames(
            sim,
            output,
            frames=count,
            size=pixels,
            fps=rate,
            loop=loop,
            skip=skip,
            progress=progress,
        )
    tell(f"wrote {output}, computed on {sim.backend.device_name}")


def _frame_count(frames: int | None, seconds: float | None, fps: float) -> int:
    if frames is not None and seconds is not None:
        raise GpusimError("give --frames or --seconds, not both")
    if frames is not None:
        return frames
    seconds = DEFAULT_SECONDS if seconds is None else seconds
    if not 0 < seconds < 1e9:
        raise GpusimError(f"--seconds {seconds:g}: it should be more than 0, and finite")
    return max(round(seconds * fps), 1)
