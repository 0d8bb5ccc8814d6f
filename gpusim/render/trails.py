"""Trails: each pixel keeps the brightest mark made on it, fading.

Keeping the brightest rather than the sum makes a trail the same at any frame rate, and hides the
joints of a curve. The target is 32-bit: fewer bits stall on the way down and leave ghosts.
Rather than dim every pixel on every frame, it makes each new mark brighter by the same factor.
"""

from dataclasses import dataclass, replace
from typing import Any

import moderngl
import numpy as np
from numpy.typing import NDArray

from gpusim.gl.device import Device
from gpusim.gl.drawing import ScreenPass, Target
from gpusim.picture import Column, Picture, Points, Values
from gpusim.render.marks import Marks

OPACITY = 0.6  # of a fresh trail, so that what drew it stands out
LEAST_KEPT = 1e-12  # beyond this the pixels are dimmed after all, long before marks would overflow


@dataclass
class Past:
    """Where a layer's points were at the last two stamps, and which rows they were."""

    earlier: Column
    earliest: Column
    keys: NDArray[Any] | None


class Trails:
    def __init__(self, device: Device, size: tuple[int, int], marks: Marks) -> None:
        self._device, self._marks = device, marks
        self._target = Target(device, size)
        self._pasts: dict[int, Past] = {}
        self._kept = 1.0  # the fading that the pixels still owe
        self._fade = ScreenPass(device, "render/fade.frag")

    @property
    def bindings(self) -> dict[str, Any]:
        """Those of `render/light.glsl`."""
        return {"trails": self._target.texture, "trail_scale": OPACITY * self._kept}

    @property
    def glowing(self) -> bool:
        """Streaks glow. The smear behind a disc lies within that disc's own halo."""
        return bool(self._pasts)

    def clear(self) -> None:
        self._target.framebuffer.clear()

    def fade(self, kept: float) -> None:
        self._kept *= kept
        if self._kept > LEAST_KEPT:
            return
        context = self._device.context
        context.enable(moderngl.BLEND)
        context.blend_equation = moderngl.FUNC_ADD
        context.blend_func = moderngl.ZERO, moderngl.SRC_ALPHA
        self._fade.run(self._target.framebuffer, kept=self._kept)
        self._kept = 1.0

    def stamp(self, picture: Picture) -> None:
        self._device.context.enable(moderngl.BLEND)
        self._device.context.blend_equation = moderngl.MAX
        self._target.framebuffer.use()
        self._marks.set_gain(1 / self._kept)
        for index, layer in enumerate(picture.layers):
            if not isinstance(layer, Points) or layer.streak is None:
                self._marks.draw(layer, trail=True)
            elif len(layer.position):
                now = self._copy(self._marks.column(layer.position))
                past = self._matched(self._pasts.get(index), now, layer.streak.key)
                self._marks.streaks(replace(layer, position=now), past.earlier, past.earliest)
                self._pasts[index] = Past(now, past.earlier, past.keys)

    def _copy(self, column: Column) -> Column:
        buffer = self._device.context.buffer(reserve=column.rows * column.stride)
        self._device.context.copy_buffer(buffer, column.buffer, buffer.size)
        return replace(column, buffer=buffer)

    def _matched(self, past: Past | None, now: Column, key: Values | None) -> Past:
        """`past` in today's rows. Only a change in their number needs anything read back."""
        if past is not None and len(past.earlier) == len(now):
            return past
        keys = (key.read() if isinstance(key, Column) else key).ravel() if key is not None else None
        if past is None or past.keys is None or keys is None:
            return Past(now, now, keys)
        _, old_rows, rows = np.intersect1d(past.keys, keys, return_indices=True)
        columns = []
        for column in past.earlier, past.earliest:
            positions = now.read().copy()
            positions[rows] = column.read()[old_rows]
            columns.append(self._marks.column(positions))
        return Past(columns[0], columns[1], keys)
