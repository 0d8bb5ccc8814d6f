"""`gpusim record`."""

import math
from typing import Annotated

import typer

from gpusim.cli import options
from gpusim.cli.options import real_option, whole_option
from gpusim.cli.printing import progress_bar, tell
from gpusim.files.video import ENCODINGS
from gpusim.jobs.recording import (
    MAX_FPS,
    checked_fps,
    destination,
    frames_to_end,
    last_step,
    output_kind,
)
from gpusim.jobs.recording import record as record_frames
from gpusim.model.errors import GpusimError
from gpusim.model.look import FRAME_RATE
from gpusim.run.simulation import Simulation

DEFAULT_SECONDS = 10
GIF_FPS = 25


def record(
    source: options.Source,
    output: Annotated[
        str,
        typer.Option(
            "-o",
            "--output",
            metavar="PATH",
            help="A .mp4, .webm, .mov, .gif, .png (the last frame) or folder.",
        ),
    ],
    frames: Annotated[int | None, whole_option("--frames", "Length in frames.")] = None,
    seconds: Annotated[
        float | None, real_option("--seconds", "Length in seconds.  [default: 10]", metavar="S")
    ] = None,
    size: Annotated[str, typer.Option(metavar="WxH", help="Size in pixels.")] = "1280x720",
    fps: Annotated[
        float | None,
        real_option("--fps", "Frames a second.  [default: 60; GIF 25]"),
    ] = None,
    skip: Annotated[
        int, whole_option("--skip", "Steps to take first.", least=0, metavar="STEPS")
    ] = 0,
    from_step: Annotated[
        int | None,
        whole_option(
            "--from",
            "Replay a snapshot's history from this step, by default to its end.",
            least=0,
            metavar="STEP",
        ),
    ] = None,
    loop: Annotated[bool, typer.Option("--loop", help="Blend the end into the start.")] = False,
    twin: options.Twin = None,
    embed: options.Embed = False,
    overwrite: options.Overwrite = False,
    state: options.StateFile = None,
    model: options.ModelFile = None,
    settings: options.Settings = None,
    seed: options.Seed = None,
    backend: options.BackendName = "auto",
    device: options.DeviceIndex = None,
) -> None:
    """Write a video or pictures. It needs no display, and drops no frame."""
    is_gif = output_kind(output) == ".gif"
    rate = checked_fps((GIF_FPS if is_gif else FRAME_RATE) if fps is None else fps)
    count = _frame_count(frames, seconds, rate)
    if is_gif and frames is None:
        count, rate = _fill_exactly(DEFAULT_SECONDS if seconds is None else seconds, count, rate)
    pixels = options.parse_size(size)
    with (
        destination(output, overwrite=overwrite) as path,
        options.open_simulation(source, settings, seed, backend, device, model, state) as sim,
    ):
        to_end = False
        if from_step is not None:
            to_end = frames is None and seconds is None and from_step + skip < last_step(sim)
            if to_end:
                _refuse_late_parameters(sim, settings)
                count = frames_to_end(sim, from_step + skip, rate)
        with progress_bar(path.name, count) as progress:
            record_frames(
                sim,
                output,
                frames=None if to_end else count,
                size=pixels,
                fps=rate,
                loop=loop,
                skip=skip,
                progress=progress,
                from_step=from_step,
                twin=twin,
                embed=embed,
            )
        device_name = "numpy" if sim.run.on_cpu else sim.run.backend.device_name
    tell(f"wrote {output}, computed on {device_name}")


def _refuse_late_parameters(sim: Simulation, settings: list[str] | None) -> None:
    """A snapshot's parameters change from its own step on, which a replay to there never passes."""
    if sim.steps >= last_step(sim) and (params := options.parse_settings(settings)[0]):
        raise GpusimError(
            f"{', '.join(params)} would change only at step {sim.steps:,}, where the snapshot was "
            "saved and this replay ends; open its preset to change the run from the start"
        )


def _frame_count(frames: int | None, seconds: float | None, fps: float) -> int:
    if frames is not None and seconds is not None:
        raise GpusimError("give --frames or --seconds, not both")
    if frames is not None:
        return frames
    seconds = DEFAULT_SECONDS if seconds is None else seconds
    if not 0 < seconds < 1e9:
        raise GpusimError(f"--seconds {seconds:g}: it should be more than 0, and finite")
    return max(round(seconds * fps), 1)


def _fill_exactly(seconds: float, count: int, fps: float) -> tuple[int, float]:
    """A count and a rate near these that take `seconds`. A GIF has no fixed rate to keep to."""
    most = math.floor(seconds * max(fps, ENCODINGS[".gif"].max_fps) + 1e-9)
    count = max(min(count, most), math.ceil(seconds))
    return count, min(round(count / seconds, 12), MAX_FPS)
