"""Running a simulation into pictures."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from gpusim.look import FRAME_RATE
from gpusim.playback import Playback
from gpusim.render.renderer import Renderer
from gpusim.simulation import Simulation


def frames(
    sim: Simulation, count: int, *, size: tuple[int, int] = (1280, 720), fps: float = FRAME_RATE
) -> Iterator[NDArray[np.uint8]]:
    device, playback = sim.backend.drawing_device(), Playback(sim)
    renderer = Renderer(device, size)
    for _ in range(count):
        with device:
            playback.advance(FRAME_RATE / fps, [renderer])
            image = renderer.image(sim.picture(), sim.look)
        yield image
