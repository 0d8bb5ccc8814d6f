"""Make the README's animation: `python scripts/animation.py`."""

from pathlib import Path

from PIL import Image

import gpusim
from gpusim.model.look import FRAME_RATE

ANIMATION = Path(__file__).parent.parent / "docs/images/tour.webp"
SIZE, FPS, SECONDS = (640, 360), 15, 2
# Each preset, and the second of its run at which the clip begins.
CLIPS = {
    "dla/coral": 20,
    "pps/cells": 8,
    "gravity/galaxy": 6,
    "particle-life/serpents": 8,
    "movers/mandala": 5,
    "life/soup": 4,
}


def clip(name: str, start: float) -> list[Image.Image]:
    with gpusim.Simulation(name, look={"supersample": 2}) as sim:
        lead_in = start if sim.look.fade < 0.05 else 0.5  # seconds in which trails form
        sim.step(round((start - lead_in) * FRAME_RATE * sim.look.steps_per_frame))
        images = gpusim.frames(sim, round((lead_in + SECONDS) * FPS), size=SIZE, fps=FPS)
        return [Image.fromarray(image) for image in images][-SECONDS * FPS :]


if __name__ == "__main__":
    first, *rest = (image for name, start in CLIPS.items() for image in clip(name, start))
    first.save(ANIMATION, append_images=rest, duration=1000 // FPS, loop=0, quality=45, method=6)
