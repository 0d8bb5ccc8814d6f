"""Gravity as planets with trails, or as stars."""

import math

from gpusim.look import Look
from gpusim.model import Clock, Stepper
from gpusim.models.gravity.params import GravityParams
from gpusim.models.point_masses import cycling
from gpusim.picture import Frame, Links, Picture, Points, Scale, Shade, Streak

COLORINGS = ("body", "mass", "speed", "cycle")

# In radii of the view.
SMALLEST_PLANET, LARGEST_PLANET, LARGEST_STAR = 0.018, 0.4, 0.03
TRAIL_WIDTH, LINK_WIDTH = 0.006, 0.003


def picture(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Picture:
    """A body's diameter is the look's size times the root of its mass, within limits."""
    view = params.radius / look.zoom
    if params.starry:
        least, most = 0.0, LARGEST_STAR * params.radius
    else:
        least, most = min(SMALLEST_PLANET * view, look.size), LARGEST_PLANET * params.radius
    points = Points(
        stepper.view("position"),
        look.size,
        _shade(params, look, stepper, clock),
        Scale(stepper.view("mass"), 0.5, least, max(most, look.size)),
        streak=None if params.starry else Streak(TRAIL_WIDTH * view, stepper.view("id")),
        soft=params.starry,
    )
    frame = Frame((0, 0, 0), (params.radius, params.radius), deep=params.starry or look.pitch != 0)
    return Picture(frame, (Links(points, LINK_WIDTH * view), points))


def typical_speed(params: GravityParams) -> float:
    if params.starry:
        return math.sqrt(2 * params.g * params.total_mass / params.radius)
    return params.max_speed


def _shade(params: GravityParams, look: Look, stepper: Stepper, clock: Clock) -> Shade:
    if look.color_by == "mass":
        star = 3 * params.total_mass / max(params.count, 1)
        return Shade(
            stepper.view("mass"), high=star if params.starry else params.max_mass + 1, power=0.5
        )
    if look.color_by == "speed":
        return Shade(stepper.view("velocity"), high=1.5 * typical_speed(params))
    if look.color_by == "cycle":
        return cycling(stepper.view("color"), look, clock)
    return Shade(stepper.view("color"))
