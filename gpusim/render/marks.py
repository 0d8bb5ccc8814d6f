"""Turning a picture's layers into light: premultiplied color, with coverage in alpha."""

from dataclasses import replace
from typing import Any

import moderngl
import numpy as np

from gpusim.gpu.device import Device
from gpusim.gpu.drawing import Drawing
from gpusim.model.look import Look
from gpusim.model.picture import Cells, Column, Layer, Links, Points
from gpusim.render.camera import Camera
from gpusim.render.palette import PaletteTexture
from gpusim.render.points import ARROW, DENSITY, DISC, SPHERE, PointInputs, inputs_of, on_gpu

MAX_LINKED = 100  # points; the lines between more would be a blur
MAX_SPRITE_SIZE = 24  # pixels; larger discs are quads, since drivers may cap a sprite's size
FEW_POINTS = 2000  # as quads, these cost little at any size
SMALLEST_CUT = 1.0  # pixels; no seam shows through a narrower mark
ARROW_TRAIL = 0.55  # of the arrow's diameter


def linked_points(links: Links, look: Look) -> Points | None:
    """The ends of the lines, if there are any to draw."""
    if not (look.links and 2 <= len(links.points.position) <= MAX_LINKED):
        return None
    return replace(links.points, diameter=links.width, scale=None, brightness=look.links)


class Marks:
    """Draws into the framebuffer in use, under the blending in use."""

    camera: Camera
    look: Look

    def __init__(self, device: Device) -> None:
        self._device = device
        self._palette = PaletteTexture(device)
        self._board: moderngl.Texture | None = None
        self.values: dict[str, Any] = {"gain": 1.0}

    def prepare(self, camera: Camera, look: Look) -> None:
        self.values["palette"] = self._palette.of(look.palette, ink=look.is_light)
        self.camera, self.look = camera, look
        self.values |= camera.uniforms | {"depth_of_field": look.depth_of_field}

    def is_sphere(self, layer: Layer) -> bool:
        """Faint and soft points stay flat, whatever the look."""
        is_solid = isinstance(layer, Points) and not layer.soft and layer.brightness == 1
        return is_solid and self.look.marks == "spheres"

    def draw(self, layer: Layer, *, trail: bool = False, find_nearest: bool = False) -> None:
        if isinstance(layer, Cells):
            self._cells(layer, trail)
        elif isinstance(layer, Links):
            if (ends := linked_points(layer, self.look)) is not None:
                self.links(inputs_of(self._device, ends, self.look), len(ends.position))
        elif len(layer.position) and layer.diameter:
            inputs = inputs_of(self._device, layer, self.look)
            if trail:
                self.trail_discs(layer, inputs)
            elif self.is_sphere(layer):
                inputs.defines["FIND_NEAREST"] = find_nearest
                self._discs(layer, inputs, SPHERE)
            elif self.look.marks == "arrows" and layer.heading is not None and not layer.soft:
                inputs.attributes["heading"] = heading = on_gpu(self._device, layer.heading)
                inputs.defines["HEADING_WIDTH"] = heading.width
                self._discs(layer, inputs, ARROW)
            else:
                self._discs(layer, inputs, DISC)

    def trail_discs(self, points: Points, inputs: PointInputs) -> None:
        is_arrow = self.look.marks == "arrows" and points.heading is not None
        self._discs(points, inputs, DISC, ARROW_TRAIL if is_arrow else 1.0)

    def density(self, points: Points, widening: float) -> None:
        """A bell of height 1 around each point, that many times as wide as it is."""
        self._discs(points, inputs_of(self._device, points, self.look), DENSITY, widening)

    def streaks(self, inputs: PointInputs) -> None:
        """The curve that each point has run along since it was at `earlier`."""
        inputs.defines["STREAKED"] = 1
        self._vertices(inputs, ("render/streak.geom", "render/line.frag"), self._half_torus)

    def links(self, inputs: PointInputs, count: int) -> None:
        """A line between every two within each `count` rows."""
        firsts = np.arange(0, len(inputs.attributes["position"]), count)
        ends = firsts[:, None, None] + np.column_stack(np.triu_indices(count, 1))
        inputs.defines["LINKED"] = 1
        indices = self._device.context.buffer(ends.astype(np.uint32))
        self._vertices(inputs, ("render/link.geom", "render/line.frag"), self._half_torus, indices)

    @property
    def _half_torus(self) -> Any:
        """Half the sides of the torus, which no line between nearest images exceeds."""
        return np.array(self.camera.frame.torus or 0) / 2

    def _discs(
        self, points: Points, inputs: PointInputs, shape: int, widening: float = 1.0
    ) -> None:
        scale = self.camera.pixels_per_unit
        widest = (points.diameter if points.scale is None else points.scale.most) * widening
        widest *= 2 if shape == ARROW or points.soft else 1
        has_depth = self.camera.frame.is_3d or self.look.pitch != 0
        blurred = self.look.depth_of_field > 0 and has_depth and shape != DENSITY
        quads = blurred or len(inputs.attributes["position"]) <= FEW_POINTS
        quads |= (
            points.diameter * widening * scale > MAX_SPRITE_SIZE
            or widest * scale > 4 * MAX_SPRITE_SIZE
        )
        inputs.defines.update(SHAPE=shape, FORMED=blurred or shape in (SPHERE, ARROW))
        inputs.uniforms["widening"] = widening
        reach = widest / 2 + 1 / scale if widest * scale > SMALLEST_CUT else 0
        self._vertices(inputs, (*["render/disc.geom"] * quads, "render/disc.frag"), reach)

    def _cells(self, cells: Cells, trail: bool) -> None:
        context, held = self._device.context, cells.words
        if not isinstance(held, Column):
            words = context.buffer(np.ascontiguousarray(held, np.uint32))
        elif held.offset:  # a texture is filled from the start of a buffer
            words = context.buffer(reserve=held.rows * held.stride)
            context.copy_buffer(words, held.buffer.gl, words.size, held.offset)
        else:
            words = held.buffer.gl
        board, size = self._board, (-(-cells.width // 32), cells.height)
        if board is None or board.size != size:
            board = self._board = context.texture(size, 1, dtype="u4")
            board.filter = moderngl.NEAREST, moderngl.NEAREST
        board.write(words)
        # The next images complete the pixels on the edge of what is shown.
        images, values = self.camera.images(self._half_torus + 1 / self.camera.pixels_per_unit)
        values |= {"board": board, "board_size": (cells.width, cells.height), "trail": trail}
        values["gain"] = self.values["gain"] * cells.brightness
        values |= {"grid": self.look.grid, "supersample": self.look.supersample}
        values["board_corner"] = cells.corner
        values["ink"] = self.look.is_light
        drawing = Drawing(self._device, "render/cells.vert", "render/cells.frag")
        drawing.draw(moderngl.TRIANGLE_STRIP, 4, {}, self.values | values, instances=images)

    def _vertices(
        self,
        inputs: PointInputs,
        stages: tuple[str, ...],
        reach: Any,
        indices: moderngl.Buffer | None = None,
    ) -> None:
        images, region = self.camera.images(reach)
        inputs.defines["WRAPPED"] = self.camera.frame.torus is not None
        drawing = Drawing(self._device, "render/mark.vert", *stages, **inputs.defines)
        values = self.values | region | {"widening": 1.0} | inputs.uniforms
        if indices is None:
            mode, count = moderngl.POINTS, len(inputs.attributes["position"])
        else:
            mode, count = moderngl.LINES, indices.size // 4
        drawing.draw(mode, count, inputs.attributes, values, indices, images)
