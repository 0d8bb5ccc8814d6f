"""Files saved from the window. They go to the current folder, under names that are new."""

import itertools
from pathlib import Path

import numpy as np

from gpusim.files.image import metadata_of, write_png
from gpusim.files.output import check_output
from gpusim.files.video import VideoWriter
from gpusim.look import FRAME_RATE
from gpusim.render.renderer import Renderer
from gpusim.simulation import Simulation


def new_path(sim: Simulation, suffix: str) -> Path:
    stem = sim.preset.name.replace("/", "-")
    paths = (Path(f"{stem}-{number:03}{suffix}") for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    check_output(path, [suffix])
    return path


def save_picture(renderer: Renderer, sim: Simulation) -> Path:
    path = new_path(sim, ".png")
    write_png(path, renderer.image(sim.picture(), sim.look), metadata_of(sim.preset))
    return path


class Recording:
    """A video of what one renderer draws, less the odd row or column that H.264 can't hold."""

    def __init__(self, renderer: Renderer, sim: Simulation) -> None:
        self.renderer, self.path, self.frames = renderer, new_path(sim, ".mp4"), 0
        self._size = renderer.size[0] // 2 * 2, renderer.size[1] // 2 * 2
        self._writer = VideoWriter(self.path, self._size, FRAME_RATE, metadata_of(sim.preset))
        self.add_frame(sim)

    def add_frame(self, sim: Simulation) -> None:
        (width, height), image = self._size, self.renderer.image(sim.picture(), sim.look)
        self._writer.write(np.ascontiguousarray(image[:height, :width]))
        self.frames += 1

    def close(self) -> None:
        self._writer.close()
