"""A wide, faint halo: a small copy of the light, blurred down and up a pyramid."""

from itertools import pairwise
from typing import Any

import moderngl

from gpusim.gl.device import Device
from gpusim.gl.drawing import ScreenPass, Target

SHORT_SIDE = 120  # texels at any picture size, so that 4K glows like its preview
LEVELS = 4
LONGEST_SIDE = 2048


class Glow:
    def __init__(self, device: Device, size: tuple[int, int]) -> None:
        self._device = device
        scale = min(SHORT_SIDE / min(size), LONGEST_SIDE / max(size))
        self._levels = [
            Target(device, (round(size[0] * scale / 2**n) or 1, round(size[1] * scale / 2**n) or 1))
            for n in range(LEVELS)
        ]
        self._blur = ScreenPass(device, "render/blur.frag")

    def run(self, light: dict[str, Any], *, trails: bool) -> moderngl.Texture:
        """The halo around `light`, the bindings of `render/light.glsl`."""
        context, first = self._device.context, self._levels[0]
        context.disable(moderngl.BLEND)
        shrink = ScreenPass(self._device, "render/shrink.frag", TRAILS=trails)
        shrink.run(first.framebuffer, pixels=first.size, **light)
        for larger, smaller in pairwise(self._levels):
            self._blur.run(
                smaller.framebuffer, source=larger.texture, pixels=smaller.size, share=1.0
            )
        context.enable(moderngl.BLEND)
        context.blend_equation = moderngl.FUNC_ADD
        context.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        for smaller, larger in pairwise(reversed(self._levels)):
            share = 0.8 if larger is first else 0.6  # of the wider halo, against this level's own
            self._blur.run(
                larger.framebuffer, source=smaller.texture, pixels=larger.size, share=share
            )
        return first.texture
