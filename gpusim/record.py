"""Running a simulation into pictures and videos, frame by frame and with no display."""

import numbers
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gpusim.errors import GpusimError
from gpusim.files.image import FrameFolder, metadata_of, write_png
from gpusim.files.output import check_folder, check_output
from gpusim.files.sources import Source
from gpusim.files.video import ENCODINGS, VideoWriter
from gpusim.look import FRAME_RATE
from gpusim.params import whole_number
from gpusim.playback import Playback
from gpusim.render.renderer import DEFAULT_SIZE, Renderer, checked_size
from gpusim.simulation import Simulation, require_simulation

MOST_FRAMES = 1_000_000
LOOP_BLEND = 1.0  # seconds

Image = NDArray[np.uint8]


def frames(
    sim: Simulation, count: int, *, size: tuple[int, int] = DEFAULT_SIZE, fps: float = FRAME_RATE
) -> Iterator[Image]:
    """Advance `sim` by `count` frames, yielding each with its trails as (height, width, 3)."""
    film = _Film(sim, size, fps)
    return (film.next_image() for _ in range(whole_number("the number of frames", count)))


def record(
    sim: Simulation,
    path: Source,
    *,
    frames: int = 600,
    size: tuple[int, int] = DEFAULT_SIZE,
    fps: float = FRAME_RATE,
    loop: bool = False,
    skip: int = 0,
    progress: Callable[[int], None] = lambda done: None,
) -> None:
    """Advance `sim` by `skip` steps, then write `frames` frames.

    `path` is a `.mp4`, `.webm` or `.gif`, a `.png` for the last frame alone, or a folder for
    numbered PNGs. `loop` runs up to a second longer, and blends that end into the start.
    """
    path, count = Path(path), whole_number("the number of frames", frames, least=1)
    if count > MOST_FRAMES:
        raise GpusimError(f"{count:,} frames are past the limit of {MOST_FRAMES:,}")
    check_destination(path, overwrite=True)
    size, fps = _fitted(path, checked_size(size), checked_fps(fps))
    film = _Film(sim, size, fps)
    sim.step(skip)
    metadata = metadata_of(sim.preset)

    if path.suffix.lower() == ".png" and not path.is_dir():
        for done in range(1, count):
            film.advance()
            progress(done)
        write_png(path, film.next_image(), metadata)
        progress(count)
        return
    images = _looped(film, count) if loop else film.images(count)
    with (
        FrameFolder(path, metadata)
        if _is_folder(path)
        else VideoWriter(path, size, fps, metadata) as out
    ):
        for done, image in enumerate(images, 1):
            out.write(image)
            progress(done)


def check_destination(path: Path, *, overwrite: bool) -> None:
    if not _is_folder(path):
        check_output(path, [*ENCODINGS, ".png"], overwrite=overwrite)
    elif not path.exists():
        check_folder(path.parent)
    else:
        check_folder(path)
        if not overwrite and any(path.iterdir()):
            raise GpusimError(f"{path}: the folder is not empty; --overwrite replaces its frames")


def checked_fps(fps: float) -> float:
    if not isinstance(fps, numbers.Real) or not 1 <= float(fps) <= 1000:
        raise GpusimError(f"fps = {fps!r}: it should be between 1 and 1,000")
    return float(fps)


class _Film:
    def __init__(self, sim: Simulation, size: tuple[int, int], fps: float) -> None:
        require_simulation(sim)
        self.sim, self.fps = sim, checked_fps(fps)
        self.size = checked_size(size, sim.look.supersample)
        self._device = sim.backend.drawing_device()
        self._playback, self._renderer = Playback(sim), Renderer(self._device, self.size)

    def advance(self) -> None:
        with self._device:
            self._playback.advance(FRAME_RATE / self.fps, [self._renderer])

    def next_image(self) -> Image:
        with self._device:
            self.advance()
            return self._renderer.image(self.sim.picture(), self.sim.look)

    def images(self, count: int) -> Iterator[Image]:
        """Each frame is fetched only once the next is submitted, so that the GPU never idles."""
        fetch = None
        for _ in range(count):
            with self._device:
                self.advance()
                earlier, fetch = (
                    fetch,
                    self._renderer.image_later(self.sim.picture(), self.sim.look),
                )
            if earlier is not None:
                yield earlier()
        if fetch is not None:
            yield fetch()


def _looped(film: _Film, count: int) -> Iterator[Image]:
    """The opening frames are left out, and come back at the end, replayed rather than held."""
    overlap = min(round(LOOP_BLEND * film.fps), count // 2)
    with film.sim.copy() as replay:
        for _ in range(overlap):
            film.advance()
        images = film.images(count)
        yield from islice(images, count - overlap)
        opening = _Film(replay, film.size, film.fps).images(overlap)
        for done, (end, start) in enumerate(zip(images, opening, strict=True), 1):
            share = np.float32((1 - np.cos(np.pi * done / overlap)) / 2)
            yield (end * (1 - share) + start * share + 0.5).astype(np.uint8)


def _is_folder(path: Path) -> bool:
    return path.is_dir() or not path.suffix


def _fitted(path: Path, size: tuple[int, int], fps: float) -> tuple[tuple[int, int], float]:
    """The nearest size and rate that the format can hold."""
    encoding = ENCODINGS.get(path.suffix.lower())
    if encoding is None:
        return size, fps
    width, height = (side + -side % encoding.side_multiple for side in size)
    if (width, height) != size:
        warnings.warn(f"{path.suffix} needs even sides, so it is {width} x {height}", stacklevel=3)
    if fps > encoding.highest_fps:
        fps = encoding.highest_fps
        warnings.warn(f"{path.suffix} plays at most {fps} frames a second", stacklevel=3)
    return (width, height), fps
