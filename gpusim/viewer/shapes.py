"""An inspector's lines and circles, drawn over the picture and under the cards."""

from collections.abc import Sequence

import numpy as np
from imgui_bundle import ImVec2, imgui
from numpy.typing import NDArray

from gpusim.interaction import Circle, Line
from gpusim.viewer.canvas import Canvas
from gpusim.viewer.gui import Theme, em, packed

# In font sizes.
THICKNESS = 0.14
OUTLINED = 0.34  # with the outline that sets a line off from particles of its own color
LEAST_RADIUS = 0.25
ARROWHEAD = 0.7

FARTHEST = 1e5  # pixels; a line to a point beyond it would lose its precision


def draw_shapes(shapes: Sequence[Line | Circle], canvas: Canvas, theme: Theme) -> None:
    camera, density = canvas.camera, imgui.get_io().display_framebuffer_scale.x
    placed = []
    for shape in shapes:
        world = shape.points if isinstance(shape, Line) else shape.center[None]
        points = (camera.to_pixels(world) - (canvas.shift, 0)) / density
        if len(points := points[(np.abs(points) < FARTHEST).all(axis=1)]):
            placed.append((shape, points))

    scale, outline = camera.pixels_per_unit / density, packed(theme.card, 0.85)
    inks = {
        "plain": packed(theme.text),
        "first": packed(theme.second),
        "second": packed(theme.accent),
    }
    for shape, points in placed:
        _draw(shape, points, scale, outline, em(OUTLINED))
    for shape, points in placed:
        _draw(shape, points, scale, inks[shape.tone], em(THICKNESS))


def _draw(
    shape: Line | Circle, points: NDArray[np.float64], scale: float, ink: int, thickness: float
) -> None:
    draw = imgui.get_background_draw_list()
    if isinstance(shape, Circle):
        radius = max(shape.radius * scale, em(LEAST_RADIUS))
        draw.add_circle(ImVec2(*points[0]), radius, ink, thickness=thickness)
        return
    draw.add_polyline(points.tolist(), ink, thickness=thickness, flags=0)
    if shape.arrow and len(points) > 1 and (points[-1] != points[-2]).any():
        along = (points[-1] - points[-2]) * em(ARROWHEAD) / np.linalg.norm(points[-1] - points[-2])
        across = np.array([-along[1], along[0]])
        head = points[-1] + 0.4 * np.array([along, across - 1.5 * along, -across - 1.5 * along])
        draw.add_convex_poly_filled(head.tolist(), ink)
