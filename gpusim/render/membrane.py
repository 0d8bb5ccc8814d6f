"""A shaded surface around dense groups of particles."""

import math

import moderngl

from gpusim.gpu.device import Device
from gpusim.gpu.drawing import Drawing, Target
from gpusim.model.look import Look
from gpusim.model.picture import Picture, Points
from gpusim.render.camera import Camera
from gpusim.render.marks import Marks

TEXELS_PER_RADIUS = 5  # about, where the picture has that many pixels
MAX_SHRINK = 16
TILE = 16  # pixels
MIN_LEVEL = 1.3  # above a lone particle's density of 1


class Membranes:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._density: Target | None = None

    def draw(self, picture: Picture, marks: Marks, scene: Target) -> None:
        """Draw the membranes, under additive blending."""
        camera, look = marks.camera, marks.look
        layers = (layer for layer in picture.layers if isinstance(layer, Points) and not layer.soft)
        if (points := next(layers, None)) is None or not len(points.position):
            return
        radius = look.membrane_radius * points.diameter
        pixels = radius * camera.pixels_per_unit
        shrink = min(max(round(pixels / TEXELS_PER_RADIUS), 1), MAX_SHRINK)
        size = max(camera.size[0] // shrink, 1), max(camera.size[1] // shrink, 1)
        if self._density is None or self._density.size != size:
            self._density = Target(self._device, size)
        self._density.framebuffer.use()
        self._density.framebuffer.clear()
        marks.prepare(camera.with_size(size), look)
        marks.values["gain"] = 1.0
        marks.density(points, 2 * look.membrane_radius)
        marks.prepare(camera, look)

        values = {
            "density": self._density.texture,
            "pixels": camera.size,
            "level": _level(points, radius, camera, look),
            "radius": pixels,
            "opacity": look.membrane,
        }
        scene.framebuffer.use()
        tiles = math.prod(math.ceil(side / TILE) for side in camera.size)
        drawing = Drawing(self._device, "render/membrane.vert", "render/membrane.frag", TILE=TILE)
        drawing.draw(moderngl.POINTS, tiles, {}, values)


def _level(points: Points, radius: float, camera: Camera, look: Look) -> float:
    """Choose the density at which a membrane lies.

    Each particle adds (1 - d^2 / radius^2)^2, whose integral is pi radius^2 / 3.
    """
    area = 4 * math.prod(camera.frame.half_size)
    even = len(points.position) * math.pi * radius**2 / 3 / area
    return max(look.membrane_level * even, MIN_LEVEL)
