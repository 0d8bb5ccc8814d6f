"""An inspector's lines and circles, drawn over the picture and under the cards."""

from collections.abc import Sequence

import numpy as np
from imgui_bundle import ImVec2, imgui
from numpy.typing import NDArray

from gpusim.interaction import Circle, Line
from gpusim.render.camera import Camera
from gpusim.viewer.gui import Theme, em, packed

# In font sizes.
THICKNESS = 0.13
LEAST_RADIUS = 0.22
ARROWHEAD = 0.6

FARTHEST = 1e5  # pixels; a line to a point beyond it would lose its precision


def draw_shapes(shapes: Sequence[Line | Circle], camera: Camera, theme: Theme) -> None:
    draw = imgui.get_background_draw_list()
    density = imgui.get_io().display_framebuffer_scale.x
    tones = {"plain": theme.text, "first": theme.second, "second": theme.accent}
    inks = {tone: packed(name) for tone, name in tones.items()}
    for shape in shapes:
        world = shape.points if isinstance(shape, Line) else shape.center[None]
        points = camera.to_pixels(world) / density
        points = points[(np.abs(points) < FARTHEST).all(axis=1)]
        if not len(points):
            continue
        ink = inks[shape.tone]
        if isinstance(shape, Circle):
            radius = max(shape.radius * camera.pixels_per_unit / density, em(LEAST_RADIUS))
            draw.add_circle(ImVec2(*points[0]), radius, ink, thickness=em(THICKNESS))
        else:
            draw.add_polyline(points.tolist(), ink, thickness=em(THICKNESS), flags=0)
            if shape.arrow and len(points) > 1 and (points[-1] != points[-2]).any():
                draw.add_convex_poly_filled(_arrowhead(*points[-2:]).tolist(), ink)


def _arrowhead(tail: NDArray[np.float64], tip: NDArray[np.float64]) -> NDArray[np.float64]:
    along = (tip - tail) * em(ARROWHEAD) / np.linalg.norm(tip - tail)
    across = np.array([-along[1], along[0]])
    return tip + 0.4 * np.array([along, across - 1.5 * along, -across - 1.5 * along])
