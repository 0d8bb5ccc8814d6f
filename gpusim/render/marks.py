"""Turning a picture's layers into light: premultiplied color, with coverage in alpha."""

from dataclasses import replace
from typing import Any

import moderngl
import numpy as np

from gpusim.gl.device import Device
from gpusim.gl.drawing import Drawing
from gpusim.look import Look
from gpusim.palettes import linear_light, srgb_palette
from gpusim.picture import Cells, Column, Layer, Links, Points, Values
from gpusim.render.camera import Camera

MOST_LINKED = 100  # points; the lines between more would be a blur
LARGEST_SPRITE = 24  # pixels; larger discs are quads, which drivers neither cap nor clip early
FEW_POINTS = 2000  # as quads, these cost little at any size


class Marks:
    """Draws into the framebuffer in use, under the blending in use."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._palette_name = ""
        self._palette: moderngl.Texture | None = None
        self._values: dict[str, Any] = {}
        self._links = 0.0

    def prepare(self, camera: Camera, look: Look) -> None:
        if look.palette != self._palette_name:
            colors = linear_light(srgb_palette(look.palette)).astype(np.float32)
            self._palette = self._device.context.texture((len(colors), 1), 3, colors, dtype="f4")
            self._palette_name = look.palette
        self._values = camera.uniforms | {"palette": self._palette}
        self._links = look.links

    def set_gain(self, gain: float) -> None:
        self._values["gain"] = gain

    def column(self, values: Values) -> Column:
        """`values` on the GPU, uploaded if the CPU backend holds them."""
        if isinstance(values, Column):
            return values
        data = np.ascontiguousarray(values, np.float32)
        width = data.shape[1] if data.ndim == 2 else 1
        return Column(self._device.context.buffer(data), data.dtype, len(data), width, 0, 4 * width)

    def draw(self, layer: Layer, *, trail: bool = False) -> None:
        match layer:
            case Points():
                self._discs(layer)
            case Links():
                self._lines(layer)
            case Cells():
                self._cells(layer, trail)

    def streaks(self, points: Points, earlier: Column, earliest: Column) -> None:
        """The curve that each point has run along since it was at `earlier`."""
        assert points.streak is not None
        self._vertices(
            replace(points, diameter=points.streak.width, scale=None),
            ("render/streak.geom", "render/line.frag"),
            extra={"earlier": earlier, "earliest": earliest},
            longest=points.streak.longest,
        )

    def _discs(self, points: Points) -> None:
        pixels = points.diameter * self._values["pixels_per_unit"]
        quads = pixels > LARGEST_SPRITE or len(points.position) <= FEW_POINTS
        if points.scale is not None:
            quads |= points.scale.most * self._values["pixels_per_unit"] > 2 * LARGEST_SPRITE
        self._vertices(points, (*["render/disc.geom"] * quads, "render/disc.frag"))

    def _lines(self, links: Links) -> None:
        count = len(links.points.position)
        if self._links > 0 and 2 <= count <= MOST_LINKED:
            ends = np.column_stack(np.triu_indices(count, 1)).astype(np.uint32)
            self._vertices(
                replace(links.points, diameter=links.width, scale=None, brightness=self._links),
                ("render/link.geom", "render/line.frag"),
                indices=self._device.context.buffer(ends),
            )

    def _cells(self, cells: Cells, trail: bool) -> None:
        if isinstance(cells.words, Column):
            words = cells.words.buffer
        else:
            words = self._device.context.buffer(np.ascontiguousarray(cells.words, np.uint32))
        board = self._device.context.texture((-(-cells.width // 32), cells.height), 1, dtype="u4")
        board.filter = moderngl.NEAREST, moderngl.NEAREST
        board.write(words)
        values = {"board": board, "board_size": (cells.width, cells.height), "trail": trail}
        drawing = Drawing(self._device, "render/cells.vert", "render/cells.frag")
        drawing.draw(moderngl.TRIANGLE_STRIP, 4, {}, self._values | values)

    def _vertices(
        self,
        points: Points,
        stages: tuple[str, ...],
        *,
        extra: dict[str, Column] | None = None,
        indices: moderngl.Buffer | None = None,
        **values: Any,
    ) -> None:
        if not len(points.position):
            return
        shade, scale, only = points.shade, points.scale, points.only
        arrays: dict[str, Values] = {"position": points.position, **(extra or {})}
        values |= {
            "diameter": points.diameter,
            "brightness": points.brightness,
            "shade": (shade.low, (shade.high - shade.low) or 1.0, shade.power, shade.shift),
            "cyclic": shade.cyclic,
        }
        if shade.values is not None:
            arrays["shade_value"] = shade.values
        if scale is not None:
            arrays["scale_value"], values["scale"] = (
                scale.values,
                (scale.power, scale.least, scale.most),
            )
        if only is not None:
            arrays["only_value"], values["only"] = only.values, (only.low, only.high)
        attributes = {name: self.column(array) for name, array in arrays.items()}
        drawing = Drawing(
            self._device,
            "render/mark.vert",
            *stages,
            SHADE_WIDTH=attributes["shade_value"].width if shade.values is not None else 0,
            SCALED=scale is not None,
            FILTERED=only is not None,
            STREAKED=extra is not None,
            SOFT=points.soft,
        )
        if indices is None:
            drawing.draw(moderngl.POINTS, len(points.position), attributes, self._values | values)
        else:
            drawing.draw(
                moderngl.LINES, indices.size // 4, attributes, self._values | values, indices
            )
