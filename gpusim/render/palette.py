"""A palette as shaders look it up."""

import moderngl
import numpy as np

from gpusim.gpu.device import Device
from gpusim.model.palettes import linear_palette


class PaletteTexture:
    """Holds the texture of the palette that was last asked for."""

    def __init__(self, device: Device) -> None:
        self._context = device.context
        self._held: dict[tuple[str, bool], moderngl.Texture] = {}

    def of(self, name: str, *, ink: bool) -> moderngl.Texture:
        if (name, ink) not in self._held:
            colors = linear_palette(name, ink=ink).astype(np.float32)
            texture = self._context.texture((len(colors), 1), 3, colors, dtype="f4")
            self._held = {(name, ink): texture}
        return self._held[name, ink]
