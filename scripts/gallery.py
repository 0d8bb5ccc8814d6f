"""Make the docs' contact sheet: `python scripts/gallery.py [-o FILE] [PREFIX ...]`.

Each tile is a preset in its own look, after some seconds or once it is fully grown.
"""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import gpusim
from gpusim.look import FRAME_RATE
from gpusim.model import endless
from gpusim.playback import Playback
from gpusim.render.renderer import DEFAULT_SIZE, Renderer

GALLERY = Path(__file__).parent.parent / "docs/images/gallery.jpg"
TILE, COLUMNS, GAP = (480, 270), 4, 4
SECONDS = 8
# Presets that are at their best at another time.
SECONDS_OF = {
    "pps/cells": 12,
    "pps/paper": 40,
    "pps/straight-lines": 4,
    "gravity/cluster": 1,
    "gravity/collision": 22,
    "gravity/million": 22,
    "gravity/random": 3,
    "gravity/solar-system": 25,
    "gravity/symmetric": 4,
    "life/acorn": 30,
    "life/gosper-gun": 14,
    "life/r-pentomino": 20,
    "life/rug": 13,
    "particle-life/ocean": 4,
}
# A software driver would take an hour over this at full size.
REDUCED = {"gravity/million": {"count": 40_000}}


def picture_of(name: str) -> Image.Image:
    with (
        gpusim.Simulation(name, **REDUCED.get(name, {})) as sim,
        sim.backend.drawing_device() as device,
    ):
        if sim.preset.model.finished is not endless:
            sim.step(2**62)
        frames = round(SECONDS_OF.get(name, SECONDS) * FRAME_RATE)
        # Only the frames whose trails still show have to be drawn.
        trailing = min(frames, round(6 / sim.look.fade)) if sim.look.fade else frames
        playback, renderer = Playback(sim), Renderer(device, DEFAULT_SIZE)
        playback.advance(frames - trailing, [])
        for _ in range(trailing):
            playback.advance(1, [renderer])
        return Image.fromarray(renderer.image(sim.picture(), sim.look))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""])
    parser.add_argument("-o", "--output", type=Path, default=GALLERY)
    arguments = parser.parse_args()
    names = [name for name in gpusim.presets() if name.startswith(tuple(arguments.prefixes))]
    columns = min(COLUMNS, round(len(names) ** 0.5))
    pitch = TILE[0] + GAP, TILE[1] + GAP
    sheet = Image.new(
        "RGB", (columns * pitch[0] - GAP, -(-len(names) // columns) * pitch[1] - GAP), "#20242c"
    )
    for index, name in enumerate(names):
        print(name, flush=True)
        tile = picture_of(name).resize(TILE, Image.Resampling.LANCZOS)
        reduced = "".join(f", at {key} {value:,}" for key, value in REDUCED.get(name, {}).items())
        label = {"font": ImageFont.load_default(15), "stroke_width": 2, "stroke_fill": "black"}
        ImageDraw.Draw(tile).text((8, TILE[1] - 24), name + reduced, "white", **label)
        sheet.paste(tile, (index % columns * pitch[0], index // columns * pitch[1]))
    sheet.save(arguments.output, quality=88, subsampling=0)


if __name__ == "__main__":
    main()
